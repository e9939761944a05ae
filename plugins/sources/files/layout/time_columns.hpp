// Which columns hold a row's time, and how to read them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "layout/column_survey.hpp"

namespace envrack::files {

/// A time as a row gives it, before any zone is applied.
struct WallTime {
  std::int64_t wall = 0;
  WrittenClock clock{};  // Its time of day is already in `wall`.
};

enum class TimeForm : std::uint8_t {
  none,
  written,
  calendar,
  serial,
  epoch,
  time_of_day,
  formatted,
  quarter
};

struct TimeColumn {
  std::size_t column = no_column;
  TimeForm form = TimeForm::none;
  DateOrder order = DateOrder::unknown;
  std::int64_t unit = 0;
  bool mixed_units = false;       // Each recent epoch may have a unit of its own.
  std::int64_t date = 0;          // For times of day.
  std::size_t clock = no_column;  // The time of day, where it has a column of its own.
  std::size_t clock_digits = 0;
  std::string_view format{};

  /// False if the current row holds no time here.
  bool read(RowReader& rows, WallTime& moment);
  /// "column 'Date' (day first) with column 'Time'"
  std::string describe(const RowReader& rows) const;
};

/// The column that stamps the rows. Refuses a file with none, or with two that could.
TimeColumn find_stamps(const RowReader& rows, const ColumnSurvey& survey,
                       const ReadOptions& options);

/// Any other column, if it holds times. A number must be named like a time to be one.
std::optional<TimeColumn> as_times(const RowReader& rows, const ColumnSurvey& survey,
                                   const ReadOptions& options, std::size_t column);

}  // namespace envrack::files
