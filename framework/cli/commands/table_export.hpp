// Writes a table as CSV.
#pragma once

#include <string>
#include <vector>

#include "core/files.hpp"
#include "runtime/columns/shared_table.hpp"

namespace envrack::host::cli {

/// What the source asks for; envrack/ext/data_report.h explains each. Any may be empty.
struct ExportLayout {
  std::vector<std::string> columns;
  std::string label;
  std::string present;
};

/// Numbers read back exactly, a missing value is blank, and text is inert in a spreadsheet.
void export_table(const SharedTable& table, const ExportLayout& layout, OutputFile& out);

}  // namespace envrack::host::cli
