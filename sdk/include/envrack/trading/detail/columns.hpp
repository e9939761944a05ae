// Finds a side table's columns by the names that vendors give them.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

#include "../../table.hpp"

namespace envrack::detail {

/// The first of `names` that the table has, or null. Letter case counts only where two columns
/// differ in nothing else.
inline const envrack_column* find_any_column(const Table& table,
                                             std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    if (const envrack_column* exact = table.find_column(name)) return exact;
    for (const std::string& other : table.column_names()) {
      if (kit::lower_case(other) == kit::lower_case(name)) return table.find_column(other);
    }
  }
  return nullptr;
}

/// The sizes in a table of trades, or null.
inline const envrack_column* find_amount_column(const Table& trades) {
  return find_any_column(trades, {"amount", "size", "qty", "quantity", "volume"});
}

/// The text that names each row's symbol, or null. Refuses numbers, blaming `parameter`, since
/// passing over them would take all the rows for one symbol's.
inline const envrack_column* find_symbol_column(const Table& table, const std::string& parameter) {
  const envrack_column* column = find_any_column(table, {"symbol", "ticker", "tic"});
  if (column == nullptr || table.rows() == 0) return column;
  if (column->type == ENVRACK_I32 && column->categories != nullptr) return column;
  throw Refusal(parameter,
                kit::concat("column '", column->name, "' of table '", table.name(),
                            "' holds numbers, so its rows cannot be told apart by symbol; "
                            "write the symbols as text, or rename the column"));
}

}  // namespace envrack::detail
