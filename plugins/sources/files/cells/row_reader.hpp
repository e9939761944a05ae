// Rows of cells under a header. A file and a frame look the same from here on.
#pragma once

#include <envrack/table.h>

#include <cstddef>
#include <cstdint>
#include <envrack/kit/csv.hpp>
#include <limits>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "bytes/inputs.hpp"
#include "options.hpp"
#include "report.hpp"

namespace envrack::files {

inline constexpr std::size_t no_column = std::numeric_limits<std::size_t>::max();
inline constexpr std::int64_t no_stamp = std::numeric_limits<std::int64_t>::min();

struct Header {
  /// As written. With no header they are column_1, column_2 and so on.
  std::vector<std::string> names;
  /// Empty, or each column's symbol, from a second header row.
  std::vector<std::string> groups;
  bool written = true;
  std::size_t line = 0;
  std::size_t data_line = 1;
  std::size_t least_cells = 0;  // A row with fewer is cut short.
  std::size_t anchor = 0;       // A column that has digits in every row of data.
  bool timed = true;
};

/// One of a file's first rows.
struct SampleRow {
  std::size_t line;
  std::vector<std::string> cells;
};

/// Without the apostrophe that keeps a spreadsheet from running text like '@ES as a formula.
inline std::string_view unguarded(std::string_view cell) {
  const bool guarded =
      cell.size() > 1 && cell[0] == '\'' && std::string_view("=+-@").find(cell[1]) != cell.npos;
  return cell.substr(guarded ? 1 : 0);
}

class RowReader {
 public:
  RowReader() = default;
  RowReader(const RowReader&) = delete;
  RowReader& operator=(const RowReader&) = delete;
  virtual ~RowReader() = default;

  /// Goes to before the first row of data.
  virtual void rewind() = 0;
  /// Goes to the next row that is not blank.
  virtual bool next() = 0;
  /// The current row's cell. A frame's value is written out so that it reads back exactly.
  virtual std::string_view text(std::size_t column) {
    return column < record.cells.size() ? record.cells[column] : std::string_view();
  }

  /// Null for a column of text.
  const envrack_column* typed(std::size_t column) const {
    return typed_columns.empty() ? nullptr : typed_columns[column];
  }
  bool is_frame() const { return !typed_columns.empty(); }
  /// "column 'Close'", or "column 5" where it has no name.
  std::string describe(std::size_t column) const;
  /// Puts the parameter `names`, if it is given, in place of the header's.
  void apply_names(const ReadOptions& options);

  Origin origin;
  Header header;
  char separator = ',';
  std::vector<const envrack_column*> typed_columns;
  bool local_times = false;  // A typed time is a wall clock's.

  kit::CsvRecord record;
  std::size_t line = 0;  // From 1. In a frame, the row.
};

std::unique_ptr<RowReader> open_text(const InputFile& input, const ReadOptions& options,
                                     ReadReport& report);
std::unique_ptr<RowReader> open_frame(const Setup& setup, const ReadOptions& options);
/// Each column has one value a row, and must outlive the reader.
std::unique_ptr<RowReader> open_columns(const std::string& name,
                                        std::vector<const envrack_column*> columns,
                                        std::size_t rows, bool local_times,
                                        const ReadOptions& options);

}  // namespace envrack::files
