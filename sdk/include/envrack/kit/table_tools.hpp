// Lists the tables, finds a column in any letter case, and publishes a table again.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "../setup.hpp"

namespace envrack::kit {

/// The names of the tables that have been published so far.
inline std::vector<std::string> table_names(const Setup& setup) {
  std::vector<std::string> names;
  const envrack_host& host = setup.host();
  for (std::uint32_t i = 0; const char* name = host.table_name_at(&host, i); ++i) {
    names.emplace_back(name);
  }
  return names;
}

/// The first of `names` that the table has, or null. Letter case counts only where two columns
/// differ in nothing else.
inline const envrack_column* find_any_column(const Table& table,
                                             std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    if (const envrack_column* exact = table.find_column(name)) return exact;
    for (const std::string& other : table.column_names()) {
      if (lower_case(other) == lower_case(name)) return table.find_column(other);
    }
  }
  return nullptr;
}

/// The size in bytes of one value of a column.
inline std::size_t bytes_of(envrack_type type) {
  if (type == ENVRACK_I32 || type == ENVRACK_F32) return 4;
  return type == ENVRACK_FLAG || type == ENVRACK_U8 || type == ENVRACK_BYTES ? 1 : 8;
}

/// Describes a whole table for Setup::publish, borrowing its arrays.
inline NewTable to_publish(const Table& table) {
  NewTable result{table.rows(), table.stamps().data(), table.known_at().data(), table.period(),
                  table.flags()};
  for (const std::string& name : table.column_names()) {
    const envrack_column& column = table.column(name);
    result.columns.push_back({name, column.type, column.values, column.width, column.flags,
                              names_of(column.labels), names_of(column.categories)});
  }
  return result;
}

}  // namespace envrack::kit
