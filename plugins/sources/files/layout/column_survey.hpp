// What each column holds and how it is written, judged from as many rows as it takes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "cells/row_reader.hpp"

namespace envrack::files {

/// Counts of a column's cells, by what each could be.
struct CellCounts {
  std::size_t filled = 0;
  std::uint64_t hash = 0;

  std::size_t numbers = 0;     // Under either decimal mark.
  std::size_t point_only = 0;  // Numbers only if the mark is a point.
  std::size_t comma_only = 0;
  bool either_point = false;  // A cell like 1.234 was seen.
  bool either_comma = false;
  bool ungrouped = false;  // A cell like 1234 was seen.
  std::size_t codes = 0;   // Like 3M, which may be three million or three months.
  std::size_t first_word_line = 0;
  std::string first_word;

  std::size_t dates = 0;
  std::size_t with_clock = 0;  // Dates with a time of day other than midnight.
  std::size_t with_zone = 0;
  std::size_t either_order = 0;
  std::size_t day_first = 0;  // Dates only if the day is first.
  std::size_t month_first = 0;
  /// Where no field has four digits, the one that changes least is likely the year.
  std::size_t first_changes = 0;
  std::size_t last_changes = 0;
  std::size_t not_year_first = 0;
  std::array<int, 3> last_fields{};

  std::size_t formatted = 0;  // Those that fit `date_format`.
  bool formatted_clock = false;
  std::size_t quarters = 0;

  std::size_t clocks = 0;
  std::size_t digit_clocks = 0;  // Like 0930 or 93000.
  std::size_t clock_digits = 0;
  bool leading_zero = false;

  std::size_t calendar_counts = 0;  // Like 20200312.
  std::size_t serial_counts = 0;    // Like 43902.5, to the minute.
  std::size_t recent_counts = 0;    // Epochs that tell their own unit.
  std::size_t counts = 0;
  std::int64_t largest_count = 0;

  bool mostly(std::size_t count) const { return 2 * count > filled; }
};

class ColumnSurvey {
 public:
  /// Reads up to `least_line`, and on until the decimal mark and the order of dates are settled.
  ColumnSurvey(RowReader& rows, const ReadOptions& options, std::size_t least_line);

  const CellCounts& operator[](std::size_t column) const { return profiles_[column]; }
  std::size_t rows() const { return rows_; }
  /// Whether a longer survey could read this line differently.
  bool covers(std::size_t line) const { return line <= last_line_; }

  /// 0 if it is not known. A column's own cells decide, and then the rest of the file.
  char decimal_mark(std::size_t column) const;
  DateOrder date_order(std::size_t column) const;
  /// Whether 1,234 is read as a thousand though no number in the file proves it.
  bool guessed_mark() const { return guessed_mark_; }

 private:
  void add(RowReader& rows, std::size_t column);
  bool judge();

  const ReadOptions& options_;
  char separator_;
  std::vector<CellCounts> profiles_;
  std::size_t rows_ = 0;
  std::size_t last_line_ = 0;
  char mark_ = 0;
  bool guessed_mark_ = false;
  DateOrder order_ = DateOrder::unknown;
};

}  // namespace envrack::files
