#include "cells/row_reader.hpp"

#include <algorithm>
#include <envrack/error.hpp>

#include "wording.hpp"

namespace envrack::files {

using kit::concat;

std::string RowReader::describe(std::size_t column) const {
  const std::string& name = header.names[column];
  if (!header.written || name.empty()) return concat("column ", column + 1);
  const bool grouped = !header.groups.empty() && !header.groups[column].empty();
  return concat("column ", in_quotes(name),
                grouped ? " of " + in_quotes(header.groups[column]) : "");
}

void RowReader::apply_names(const ReadOptions& options) {
  if (options.names.empty()) return;
  if (options.names.size() < header.least_cells || options.names.size() > header.names.size()) {
    throw Refusal("names", concat(origin.name, " has ", count_of(header.least_cells, "column"),
                                  ", but ", options.names.size(), " are named here"));
  }
  std::copy(options.names.begin(), options.names.end(), header.names.begin());
  header.written = true;
}

}  // namespace envrack::files
