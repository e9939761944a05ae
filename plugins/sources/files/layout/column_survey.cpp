#include "layout/column_survey.hpp"

#include <algorithm>
#include <envrack/kit/time.hpp>
#include <functional>

#include "cells/numbers.hpp"
#include "times/date_format.hpp"

namespace envrack::files {
namespace {

constexpr std::size_t least_rows = 200;

void add_one(std::size_t& count, bool holds) { count += holds ? 1 : 0; }

bool add_date(std::string_view cell, CellCounts& profile) {
  WrittenTime time;
  if (!scan_time(cell, time)) return false;
  const auto day_first = time.date(DateOrder::dmy);
  const auto month_first = time.date(DateOrder::mdy);
  const auto year_first = time.date(DateOrder::ymd);
  if (!day_first && !month_first && !year_first) return false;
  add_one(profile.with_clock, time.clock.since_midnight != 0);
  add_one(profile.with_zone, time.clock.offset || !time.clock.zone.empty());
  add_one(profile.either_order, !time.date(DateOrder::unknown));
  add_one(profile.day_first, day_first && !month_first);
  add_one(profile.month_first, month_first && !day_first);
  if (!time.certain) {
    add_one(profile.not_year_first, !year_first);
    add_one(profile.first_changes, time.fields[0] != profile.last_fields[0]);
    add_one(profile.last_changes, time.fields[2] != profile.last_fields[2]);
    profile.last_fields = time.fields;
  }
  ++profile.dates;
  return true;
}

void add_count(std::string_view cell, DateOrder order, CellCounts& profile) {
  TimeNumber count;
  if (!scan_time_number(cell, count) || count.whole == no_stamp) return;
  ++profile.counts;
  profile.largest_count = std::max(profile.largest_count, std::abs(count.whole));
  add_one(profile.calendar_counts, count.as_calendar(order).has_value());
  add_one(profile.recent_counts, count.recent_unit() != 0);
  if (count.whole >= 10000 && count.whole < 80000) {
    count.decimals = 0;
    add_one(profile.serial_counts, count.as_serial().value_or(1) % kit::minute == 0);
  }
  if (digit_clock(cell, 6)) {
    ++profile.digit_clocks;
    profile.clock_digits = std::max(profile.clock_digits, cell.size());
    profile.leading_zero = profile.leading_zero || (cell.size() > 3 && cell[0] == '0');
  }
}

bool add_number(std::string_view cell, CellCounts& profile) {
  double pointed = 0;
  double comma = 0;
  const bool by_point = parse_number(cell, '.', pointed);
  const bool by_comma = parse_number(cell, ',', comma);
  add_one(profile.point_only, by_point && !by_comma);
  add_one(profile.comma_only, by_comma && !by_point);
  if (by_point && by_comma && pointed != comma) {
    (cell.find('.') != cell.npos ? profile.either_point : profile.either_comma) = true;
  }
  if (cell.size() > 3 && std::all_of(cell.begin(), cell.end(), is_digit)) profile.ungrouped = true;
  add_one(profile.codes, by_point && is_letter(cell.back()) &&
                             cell.find_first_not_of("0123456789") + 1 == cell.size());
  return by_point || by_comma;
}

/// 24/01/31 is a date with the year first and with the year last.
bool may_start_with_year(const CellCounts& profile) {
  return profile.not_year_first == 0 && profile.last_changes > 0 &&
         profile.last_changes >= profile.first_changes;
}

}  // namespace

ColumnSurvey::ColumnSurvey(RowReader& rows, const ReadOptions& options, std::size_t least_line)
    : options_(options), separator_(rows.separator), profiles_(rows.header.names.size()) {
  const Header& header = rows.header;
  rows.rewind();
  while (rows.next()) {
    // Footers and damaged rows say nothing of how the rest is written.
    if (rows.record.cells.size() < header.least_cells) continue;
    if (header.anchor != no_column && !has_digit(rows.text(header.anchor))) continue;
    for (std::size_t column = 0; column < profiles_.size(); ++column) add(rows, column);
    last_line_ = rows.line;
    if (++rows_ % least_rows == 0 && rows.line >= least_line && judge()) return;
  }
  last_line_ = no_column;
  // Those who write decimal commas seldom separate with commas.
  const auto doubtful = [](const CellCounts& profile) { return profile.either_comma; };
  const auto pointed = [](const CellCounts& profile) {
    return profile.either_point || profile.comma_only > 0;
  };
  guessed_mark_ = !judge() && mark_ == 0 && options.decimal == 0 && separator_ == ',' &&
                  std::any_of(profiles_.begin(), profiles_.end(), doubtful) &&
                  std::none_of(profiles_.begin(), profiles_.end(), pointed);
  if (guessed_mark_) mark_ = '.';
}

void ColumnSurvey::add(RowReader& rows, std::size_t column) {
  const std::string_view cell = rows.text(column);
  CellCounts& profile = profiles_[column];
  profile.hash = profile.hash * 31 + std::hash<std::string_view>()(cell);
  if (is_missing(cell) || is_failed_value(cell)) return;
  ++profile.filled;
  WrittenClock clock;
  if (!options_.date_format.empty() && scan_format(cell, options_.date_format, clock)) {
    ++profile.formatted;
    add_one(profile.with_zone, clock.offset || !clock.zone.empty());
    profile.formatted_clock = profile.formatted_clock || clock.since_midnight != 0;
  }
  const envrack_column* typed = rows.typed(column);
  if (typed != nullptr ? typed->type != ENVRACK_TIME : add_number(cell, profile)) {
    ++profile.numbers;
    add_count(cell, options_.date_order, profile);
    return;
  }
  if (profile.first_word_line == 0) {
    profile.first_word_line = rows.line;
    profile.first_word = cell;
  }
  add_one(profile.quarters, scan_quarter(cell).has_value());
  if (!add_date(cell, profile)) add_one(profile.clocks, scan_clock(cell, clock));
}

/// Returns whether every cell so far can be read in one way only.
bool ColumnSurvey::judge() {
  CellCounts all;
  for (const CellCounts& profile : profiles_) {
    if (profile.mostly(profile.numbers)) {
      add_one(all.point_only, profile.point_only > profile.comma_only);
      add_one(all.comma_only, profile.comma_only > profile.point_only);
      all.either_point = all.either_point || profile.either_point;
      all.either_comma = all.either_comma || profile.either_comma;
      // A date in digits is never grouped, whatever the other numbers are.
      all.ungrouped = all.ungrouped || (profile.ungrouped && profile.calendar_counts == 0 &&
                                        profile.recent_counts == 0 && !profile.leading_zero);
    }
    if (profile.mostly(profile.dates)) {
      add_one(all.day_first, profile.day_first > profile.month_first);
      add_one(all.month_first, profile.month_first > profile.day_first);
    }
  }
  mark_ = 0;
  if ((all.point_only > 0) != (all.comma_only > 0)) {
    mark_ = all.point_only > 0 ? '.' : ',';
  } else if (all.point_only == 0 && all.either_point != all.either_comma) {
    // Those who group with points separate with semicolons; and who groups, groups every number.
    if (all.either_point && (separator_ != ';' || all.ungrouped)) mark_ = '.';
    if (all.either_comma && separator_ != ',' && all.ungrouped) mark_ = ',';
  }
  order_ = DateOrder::unknown;
  if ((all.day_first > 0) != (all.month_first > 0)) {
    order_ = all.day_first > 0 ? DateOrder::dmy : DateOrder::mdy;
  }
  for (std::size_t column = 0; column < profiles_.size(); ++column) {
    const CellCounts& profile = profiles_[column];
    const bool either_mark = profile.either_point || profile.either_comma;
    if (profile.mostly(profile.numbers) && either_mark && decimal_mark(column) == 0) return false;
    if (profile.mostly(profile.dates) && profile.either_order > 0 &&
        date_order(column) == DateOrder::unknown) {
      return false;
    }
  }
  return true;
}

char ColumnSurvey::decimal_mark(std::size_t column) const {
  const CellCounts& profile = profiles_[column];
  if (options_.decimal != 0) return options_.decimal;
  if (profile.point_only == profile.comma_only) return mark_;
  return profile.point_only > profile.comma_only ? '.' : ',';
}

DateOrder ColumnSurvey::date_order(std::size_t column) const {
  const CellCounts& profile = profiles_[column];
  if (options_.date_order != DateOrder::unknown) return options_.date_order;
  if (may_start_with_year(profile)) return DateOrder::unknown;
  if (profile.day_first == 0 && profile.month_first == 0) return order_;
  return profile.day_first >= profile.month_first ? DateOrder::dmy : DateOrder::mdy;
}

}  // namespace envrack::files
