#include "layout/time_columns.hpp"

#include <algorithm>
#include <envrack/error.hpp>
#include <set>
#include <tuple>

#include "layout/chosen_column.hpp"
#include "layout/column_names.hpp"
#include "times/date_format.hpp"
#include "wording.hpp"

namespace envrack::files {
namespace {

using kit::concat;
using kit::day;
using kit::second;

constexpr std::array<std::pair<std::string_view, std::int64_t>, 4> epoch_units{
    {{"s", second}, {"ms", 1'000'000}, {"us", 1000}, {"ns", 1}}};

std::int64_t unit_named(std::string_view name) {
  for (const auto& [written, unit] : epoch_units) {
    if (written == name) return unit;
  }
  return 0;
}

/// Judges a column by its cells alone.
TimeColumn form_of(const RowReader& rows, const ColumnSurvey& survey, const ReadOptions& options,
                   std::size_t column) {
  const CellCounts& profile = survey[column];
  TimeColumn time{.column = column, .order = options.date_order};
  // "Time" may count seconds since midnight, which look just like a spreadsheet's days.
  const std::string name = plain_name(rows.header.names[column]);
  const bool may_be_days = name != "time" && name != "seconds" && name != "t";
  if (profile.mostly(profile.formatted)) {
    time = {.column = column, .form = TimeForm::formatted, .format = options.date_format};
  } else if (profile.mostly(profile.dates)) {
    time.form = TimeForm::written;
    time.order = survey.date_order(column);
  } else if (profile.mostly(profile.calendar_counts) &&
             10 * profile.calendar_counts >= 9 * profile.recent_counts) {
    time.form = TimeForm::calendar;
  } else if (profile.mostly(profile.serial_counts) && may_be_days) {
    time.form = TimeForm::serial;
  } else if (profile.mostly(profile.counts) && profile.largest_count >= 100'000'000) {
    time.form = TimeForm::epoch;
    time.mixed_units = profile.recent_counts == profile.counts;
    time.unit = second;
    for (std::int64_t size = profile.largest_count; size >= 9'000'000'000 && time.unit > 1;
         size /= 1000) {
      time.unit /= 1000;
    }
  }
  return time;
}

/// As form_of, but what the user says of the stamps comes first.
TimeColumn stamp_form(const RowReader& rows, const ColumnSurvey& survey, const ReadOptions& options,
                      std::size_t column) {
  TimeColumn time = form_of(rows, survey, options, column);
  const CellCounts& profile = survey[column];
  const bool counts = profile.mostly(profile.counts);
  const std::int64_t unit = unit_named(options.time_unit);
  const envrack_column* typed = rows.typed(column);
  if (!options.date_format.empty() && (typed == nullptr || typed->type != ENVRACK_TIME)) {
    if (time.form != TimeForm::formatted) time.form = TimeForm::none;
  } else if (profile.mostly(profile.quarters)) {
    time = {column, TimeForm::quarter};
  } else if (options.date && (counts || profile.mostly(profile.clocks))) {
    time = {column, TimeForm::time_of_day, {}, unit != 0 ? unit : second, false, *options.date};
  } else if (counts && !options.time_unit.empty()) {
    time = {column, unit != 0 ? TimeForm::epoch : TimeForm::serial, {}, unit};
  }
  return time;
}

bool has_clock(const TimeColumn& time, const CellCounts& profile) {
  if (time.form == TimeForm::written) return profile.with_clock > 0;
  if (time.form == TimeForm::calendar) return profile.largest_count >= 100'000'000;
  if (time.form == TimeForm::formatted) return profile.formatted_clock;
  return time.form != TimeForm::serial;
}

/// Whether its cells could be nothing but times, whatever its name.
bool is_plainly_time(const TimeColumn& time, const CellCounts& profile) {
  return time.form == TimeForm::written || time.form == TimeForm::quarter ||
         (time.form == TimeForm::formatted && profile.numbers == 0);
}

/// Finds the column with the time of day for a column of dates.
class ClockFinder {
 public:
  ClockFinder(const RowReader& rows, const ColumnSurvey& survey)
      : names_(rows.header.names), survey_(survey) {
    // Of those that are not beside the date only the first can win, unless it is the date itself.
    for (std::size_t column = 0; column < names_.size() && far_.size() < 2; ++column) {
      if (rank(column, names_.size() + 1) > 0) far_.push_back(column);
    }
  }

  std::size_t find(std::size_t date) const {
    std::set<std::size_t> candidates{date - 1, date + 1};
    candidates.insert(far_.begin(), far_.end());
    std::size_t best = no_column;
    int best_rank = 0;
    for (const std::size_t column : candidates) {
      const int fit = column < names_.size() && column != date ? rank(column, date) : 0;
      if (fit > best_rank) std::tie(best, best_rank) = std::tie(column, fit);
    }
    return best;
  }

 private:
  int rank(std::size_t column, std::size_t date) const {
    const CellCounts& profile = survey_[column];
    const bool beside = column == date + 1 || column + 1 == date;
    const bool hours = beside && plain_name(names_[column]) == "hour" && profile.largest_count > 0;
    const TimeRank named = hours ? plain_time : time_rank(names_[column]);
    const bool digits = profile.mostly(profile.digit_clocks) &&
                        (named >= plain_time || (column == date + 1 && profile.leading_zero));
    if (named == other_time || !(digits || profile.mostly(profile.clocks))) return 0;
    return (named >= plain_time ? 2 : 0) + (beside ? 1 : 0);
  }

  const std::vector<std::string>& names_;
  const ColumnSurvey& survey_;
  std::vector<std::size_t> far_;
};

[[noreturn]] void refuse_no_time(const RowReader& rows, const ColumnSurvey& survey,
                                 const ReadOptions& options, std::size_t suspect) {
  const std::vector<std::string>& names = rows.header.names;
  for (std::size_t i = 0; i < names.size() && suspect == no_column; ++i) {
    if (time_rank(names[i]) >= plain_time) suspect = i;
  }
  if (!options.date_format.empty()) {
    throw Refusal(
        "date_format",
        concat(rows.origin.name, ": ", in_quotes(options.date_format),
               suspect == no_column ? " fits no column of times among " + quoted_list(names)
                                    : " does not fit the cells of " + rows.describe(suspect),
               "; correct it, or name the column in `columns.timestamp`"));
  }
  if (suspect == no_column) {
    throw Refusal(
        concat(rows.origin.name, ": found no column of dates or times among ", quoted_list(names),
               "; name it in `columns.timestamp`, and set `date` if it has only times of day",
               options.advice_on_no_times()));
  }
  const CellCounts& profile = survey[suspect];
  if (profile.mostly(profile.numbers) || profile.mostly(profile.clocks)) {
    throw Refusal(concat(
        rows.origin.name, ": ", rows.describe(suspect),
        " does not tell the date. If it is a time of day, set `date`; if it counts "
        "from 1970 or is a spreadsheet's day number, set `time_unit`; if its "
        "digits are a date, set `date_order` or `date_format`; or else set `columns.timestamp`"));
  }
  throw Refusal(concat(rows.origin.at(std::max(profile.first_word_line, rows.header.data_line)),
                       ": ", in_quotes(profile.first_word), " in ", rows.describe(suspect),
                       " is not a time; write it like 2020-03-12 or 2020-03-12T14:30:00Z, set "
                       "`date_format`, or name "
                       "another column in `columns.timestamp`"));
}

/// The best by name, and then the most exact.
TimeColumn best_stamps(const RowReader& rows, const ColumnSurvey& survey,
                       const ReadOptions& options) {
  const Header& header = rows.header;
  const ClockFinder clocks(rows, survey);
  TimeColumn best;
  std::tuple<int, bool, bool> best_rank;
  std::size_t rival = no_column;
  for (std::size_t column = 0; column < header.names.size(); ++column) {
    const CellCounts& profile = survey[column];
    const TimeColumn time = stamp_form(rows, survey, options, column);
    const TimeRank named = time_rank(header.names[column]);
    if (time.form == TimeForm::none) continue;
    // A number needs a time's name, or else the first place and no name that says otherwise.
    const bool leads = column == (header.written ? 0 : header.anchor);
    const bool unnamed = !header.written || header.names[column].empty();
    const bool plain =
        time.form == TimeForm::calendar || time.form == TimeForm::formatted || time.mixed_units;
    if (!is_plainly_time(time, profile) && named < end_time &&
        !(leads && (unnamed || (plain && !is_known_name(header.names[column]))))) {
      continue;
    }
    // An epoch from before 1989 may be some other number, so a date beside it comes first.
    const bool doubtful =
        time.form == TimeForm::epoch && !time.mixed_units && options.time_unit.empty();
    const bool exact = !doubtful && (has_clock(time, profile) || clocks.find(column) != no_column);
    // A quarter only labels a row that has any other time.
    const int fit = time.form == TimeForm::quarter        ? -1
                    : is_index_name(header.names[column]) ? int{some_time}
                                                          : int{named};
    // A date with no time of day, such as a contract's start, does not win by that name alone.
    const bool zoned = !doubtful && (time.form == TimeForm::epoch || profile.with_zone > 0);
    const bool timed = exact || plain_name(header.names[column]).find("time") != std::string::npos;
    const std::tuple rank(fit == start_time && !timed ? int{plain_time} : fit, exact, zoned);
    if (best.form == TimeForm::none || rank > best_rank) {
      std::tie(best, best_rank) = std::tie(time, rank);
      rival = no_column;
    } else if (rank == best_rank && fit < plain_time && profile.hash != survey[best.column].hash) {
      rival = column;
    }
    if (!header.written && time.form != TimeForm::quarter) break;
  }
  if (best.form == TimeForm::none) refuse_no_time(rows, survey, options, no_column);
  if (rival != no_column) {
    throw Refusal(concat(rows.origin.name, ": both ", rows.describe(best.column), " and ",
                         rows.describe(rival),
                         " could be a row's time; name the one at which it "
                         "became known in `columns.timestamp`"));
  }
  return best;
}

bool read_count(TimeColumn& time, std::string_view cell, WallTime& moment) {
  TimeNumber count;
  if (!scan_time_number(cell, count)) return false;
  std::optional<std::int64_t> wall;
  if (time.form == TimeForm::calendar) {
    wall = count.as_calendar(time.order);
  } else if (time.form == TimeForm::serial) {
    wall = count.as_serial();
  } else {
    if (time.mixed_units) {
      // Near 1970 a count does not tell its unit, so the last one holds from there on.
      const std::int64_t unit = count.recent_unit();
      time.mixed_units = unit != 0;
      if (unit != 0) time.unit = unit;
    }
    wall = count.as_epoch(time.unit);
  }
  if (!wall) return false;
  if (time.form == TimeForm::time_of_day && (*wall < 0 || *wall > day)) return false;
  moment.wall = *wall + time.date;
  moment.clock.given = time.form == TimeForm::epoch || *wall % day != 0;
  if (time.form == TimeForm::epoch) moment.clock.offset = 0;
  return true;
}

bool read_date(TimeColumn& time, RowReader& rows, WallTime& moment) {
  if (const envrack_column* typed = rows.typed(time.column); typed && typed->type == ENVRACK_TIME) {
    moment.wall = static_cast<const std::int64_t*>(typed->values)[rows.line - 1];
    moment.clock.given = !rows.local_times || moment.wall % day != 0;  // Or it is a plain date.
    if (!rows.local_times) moment.clock.offset = 0;
    return moment.wall > -9'100'000'000 * second && moment.wall < 9'100'000'000 * second;
  }
  const std::string_view cell = rows.text(time.column);
  if (time.form == TimeForm::time_of_day && scan_clock(cell, moment.clock)) {
    moment.wall = time.date + moment.clock.since_midnight;
    return true;
  }
  if (time.form == TimeForm::formatted || time.form == TimeForm::quarter) {
    const auto date = time.form == TimeForm::quarter ? scan_quarter(cell)
                                                     : scan_format(cell, time.format, moment.clock);
    moment.wall = date.value_or(0) + moment.clock.since_midnight;
    return date.has_value();
  }
  if (time.form != TimeForm::written) return read_count(time, cell, moment);
  WrittenTime written;
  const auto date = scan_time(cell, written) ? written.date(time.order) : std::nullopt;
  moment = {date.value_or(0) + written.clock.since_midnight, written.clock};
  return date.has_value();
}

}  // namespace

bool TimeColumn::read(RowReader& rows, WallTime& moment) {
  moment = {};
  if (!read_date(*this, rows, moment)) return false;
  if (clock == no_column) return true;
  const std::string_view cell = rows.text(clock);
  if (!scan_clock(cell, moment.clock)) {
    const auto digits = digit_clock(cell, clock_digits);
    if (!digits) return false;
    moment.clock = {true, *digits};
  }
  moment.wall = kit::floor_divide(moment.wall, day) * day + moment.clock.since_midnight;
  return true;
}

std::string TimeColumn::describe(const RowReader& rows) const {
  std::string how = order == DateOrder::dmy   ? "day first"
                    : order == DateOrder::mdy ? "month first"
                    : order == DateOrder::ymd ? "year first"
                                              : "";
  if (form == TimeForm::serial) how = "a spreadsheet's day numbers";
  if (form == TimeForm::formatted) how = concat("as ", in_quotes(format));
  if (form == TimeForm::quarter) how = "quarters";
  if (form == TimeForm::time_of_day) how = "times of day";
  for (const auto& [written, length] : epoch_units) {
    if (form == TimeForm::epoch && length == unit) how = concat(written, " since 1970");
  }
  return concat(rows.describe(column), how.empty() ? "" : concat(" (", how, ")"),
                clock == no_column ? "" : " with " + rows.describe(clock));
}

TimeColumn find_stamps(const RowReader& rows, const ColumnSurvey& survey,
                       const ReadOptions& options) {
  std::vector<std::size_t> chosen;
  if (const auto given = options.columns.find("timestamp"); given != options.columns.end()) {
    for (const ColumnChoice& choice : given->second) {
      chosen.push_back(chosen_column(rows, rows.header.names, choice));
    }
  }
  TimeColumn time;
  if (!chosen.empty()) time = stamp_form(rows, survey, options, chosen[0]);
  if (chosen.size() == 1 && time.form == TimeForm::none &&
      survey[chosen[0]].mostly(survey[chosen[0]].clocks)) {
    time = best_stamps(rows, survey, options);
    chosen.insert(chosen.begin(), time.column);
  }
  if (chosen.empty()) time = best_stamps(rows, survey, options);
  if (time.form == TimeForm::none) refuse_no_time(rows, survey, options, chosen[0]);

  if (chosen.size() > 1) {
    time.clock = chosen[1];
  } else if (!has_clock(time, survey[time.column])) {
    time.clock = ClockFinder(rows, survey).find(time.column);
  }
  if (time.clock != no_column) time.clock_digits = survey[time.clock].clock_digits;
  return time;
}

std::optional<TimeColumn> as_times(const RowReader& rows, const ColumnSurvey& survey,
                                   const ReadOptions& options, std::size_t column) {
  const CellCounts& profile = survey[column];
  const TimeColumn time = form_of(rows, survey, options, column);
  const std::size_t fitting = time.form == TimeForm::written     ? profile.dates
                              : time.form == TimeForm::formatted ? profile.formatted
                              : time.form == TimeForm::calendar  ? profile.calendar_counts
                              : time.form == TimeForm::serial    ? profile.serial_counts
                                                                 : profile.recent_counts;
  const bool named =
      is_plainly_time(time, profile) || time_rank(rows.header.names[column]) != no_time;
  if (time.form == TimeForm::none || fitting < profile.filled || !named) return {};
  return time;
}

}  // namespace envrack::files
