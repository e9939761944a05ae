// Tables between NumPy and the ABI. In Python a column is (name, type, values, has_gaps, labels,
// categories), and a table is (columns, rows, stamps, known_at, period, flags).
#pragma once

#include <string>
#include <vector>

#include "python/interpreter.hpp"
#include "runtime/columns/shared_table.hpp"

namespace envrack::host::python {

/// A checked copy.
TablePtr to_table(nb::handle table);
/// With copies of its arrays.
nb::object from_table(const envrack_table& table);

std::vector<std::string> to_names(nb::handle names);
nb::list from_names(const char* const* names);

}  // namespace envrack::host::python
