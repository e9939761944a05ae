// Holds a source to the rule that a table only grows at its end.
#pragma once

#include <string>

#include "runtime/columns/shared_table.hpp"

namespace envrack::host {

inline bool is_open(const SharedTable& table) {
  return (table.view().flags & ENVRACK_TABLE_OPEN) != 0;
}

struct LongerTable {
  TablePtr table;        // The old one itself, if nothing was added and it is still open.
  std::string revision;  // What was changed and not applied, if anything.
};

/// The rows of `before`, and then those of `offered` that come after them. Throws a Failure if the
/// two differ in their columns or their period.
LongerTable lengthen(const TablePtr& before, const TablePtr& offered);

/// The rows of `before`, and then all those of `added`. Throws as `lengthen` does.
TablePtr with_rows_added(const TablePtr& before, const TablePtr& added);

}  // namespace envrack::host
