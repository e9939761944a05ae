// Dates and times as they are written in a cell.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace envrack::files {

enum class DateOrder : std::uint8_t { unknown, dmy, mdy, ymd };

/// A time of day, and what the cell says of its zone.
struct WrittenClock {
  bool given = false;
  std::int64_t since_midnight = 0;
  std::optional<std::int64_t> offset{};
  std::string_view zone{};  // A name such as EST or US/Eastern, where there is no offset.
};

struct WrittenTime {
  std::array<int, 3> fields{};
  bool certain = false;     // The fields are year, month and day. If not, they are as written.
  bool short_year = false;  // No field has four digits.
  WrittenClock clock{};

  /// Its midnight, if there is such a date. With no order, both day first and month first must give
  /// the same one.
  std::optional<std::int64_t> date(DateOrder order) const;
};

/// Reads a date with any time of day. A bare number is not read here.
bool scan_time(std::string_view cell, WrittenTime& time);
/// Reads a time of day with colons or AM or PM.
bool scan_clock(std::string_view cell, WrittenClock& clock);
/// Reads HH, HHMM or HHMMSS, by the `length` of the longest, as leading zeros may have been
/// dropped.
std::optional<std::int64_t> digit_clock(std::string_view cell, std::size_t length);
/// From 1, the month that an English name, or its first three letters or more, stands for; or 0.
int month_of(std::string_view word);
bool is_weekday(std::string_view word);
/// The offset of an abbreviation that has only one common meaning.
std::optional<std::int64_t> abbreviation_offset(std::string_view zone);

/// A bare number that may count time, kept exact.
struct TimeNumber {
  std::int64_t whole = 0;
  std::int64_t billionths = 0;
  int decimals = 0;

  /// As YYYYMMDD[HH[MM[SS[mmm]]]], or in six or eight digits in another `order` that the user gave.
  std::optional<std::int64_t> as_calendar(DateOrder order) const;
  /// As a spreadsheet's days since 1899-12-30.
  std::optional<std::int64_t> as_serial() const;
  std::optional<std::int64_t> as_epoch(std::int64_t unit) const;
  /// The unit in which it is a time from 1989 to 2103, or 0.
  std::int64_t recent_unit() const;
};

bool scan_time_number(std::string_view cell, TimeNumber& count);

}  // namespace envrack::files
