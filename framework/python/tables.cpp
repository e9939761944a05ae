#include "python/tables.hpp"

#include <deque>

#include <nanobind/stl/string.h>

#include "python/arrays.hpp"
#include "runtime/columns/signal_info.hpp"

namespace envrack::host::python {

std::vector<std::string> to_names(nb::handle names) {
  std::vector<std::string> all;
  for (const nb::handle name : names) all.push_back(nb::cast<std::string>(name));
  return all;
}

nb::list from_names(const char* const* names) {
  nb::list all;
  for (const std::string& name : kit::names_of(names)) all.append(to_str(name));
  return all;
}

TablePtr to_table(nb::handle table) {
  const auto parts = nb::cast<nb::tuple>(table);
  if (parts.size() != 6) throw InputError("a table has six parts");
  const auto rows = nb::cast<std::size_t>(parts[1]);
  std::deque<std::vector<std::string>> texts;
  std::deque<kit::NameList> lists;
  const auto keep = [&](nb::handle names) {
    return lists.emplace_back(texts.emplace_back(to_names(names))).get();
  };
  std::deque<envrack_column> columns;
  std::vector<const envrack_column*> list;
  for (const nb::handle item : nb::cast<nb::tuple>(parts[0])) {
    const auto column = nb::cast<nb::tuple>(item);
    if (column.size() != 6) throw InputError("a column has six parts");
    const auto type = nb::cast<envrack_type>(column[1]);
    const auto values = view_array(column[2], type);
    if (!values || values->shape.empty() || values->shape.size() > 2 || values->shape[0] != rows ||
        (values->shape.size() == 2 && (values->shape[1] == 0 || values->shape[1] > UINT32_MAX))) {
      throw InputError(kit::concat("column '", nb::cast<std::string>(column[0]), "' must have ",
                                   rows, " rows, each a value or a list of them"));
    }
    list.push_back(&columns.emplace_back(
        envrack_column{sizeof(envrack_column), type, *keep(nb::make_tuple(column[0])),
                       nb::cast<bool>(column[3]) ? std::uint32_t{ENVRACK_COLUMN_HAS_GAPS} : 0,
                       static_cast<std::uint32_t>(values->shape.size() == 2 ? values->shape[1] : 1),
                       values->data, keep(column[4]), keep(column[5])}));
  }
  list.push_back(nullptr);
  const auto times = [&](nb::handle array) -> const std::int64_t* {
    if (array.is_none()) return nullptr;
    return reinterpret_cast<const std::int64_t*>(elements_of(array, ENVRACK_TIME, rows));
  };
  return std::make_shared<SharedTable>(
      envrack_table{sizeof(envrack_table), nb::cast<std::uint32_t>(parts[5]), rows, times(parts[2]),
                    times(parts[3]), nb::cast<std::int64_t>(parts[4]), list.data()});
}

nb::object from_table(const envrack_table& table) {
  const std::size_t rows = table.rows;
  nb::list columns;
  for (const auto* const* at = table.columns; *at != nullptr; ++at) {
    const envrack_column& column = **at;
    const std::array<std::size_t, 2> shape{rows, column.width};
    columns.append(nb::make_tuple(
        to_str(column.name), column.type,
        copied_array(column.type, Shape(shape).first(column.width > 1 ? 2 : 1), column.values),
        (column.flags & ENVRACK_COLUMN_HAS_GAPS) != 0, from_names(column.labels),
        from_names(column.categories)));
  }
  const auto times = [&](const std::int64_t* values) {
    return values != nullptr ? copied_array(ENVRACK_TIME, {&rows, 1}, values) : nb::none();
  };
  return nb::make_tuple(nb::tuple(columns), rows, times(table.stamps), times(table.known_at),
                        table.period, table.flags);
}

}  // namespace envrack::host::python
