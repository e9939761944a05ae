#include "bars/session_fit.hpp"

#include <algorithm>
#include <set>

namespace envrack::files {
namespace {

using kit::day;
using trading::Hours;
using trading::Session;

class SessionFit {
 public:
  SessionFit(SessionCalendar& calendar, const BarTiming& timing, ParsedRows& bars,
             std::span<std::int64_t> ends, ReadReport& report)
      : calendar_(calendar),
        session_(calendar.session),
        every_day_(calendar.every_day()),
        timing_(timing),
        bars_(bars),
        starts_(bars.stamps),
        ends_(ends),
        report_(report) {}

  void compare() {
    for (std::size_t row = 0; row < starts_.size(); ++row) {
      timing_.period.is_whole_days() ? compare_days(row) : compare_hours(row);
    }
    for (const std::int64_t date : unforeseen_) {
      const Hours& usual = session_.usual;
      const std::int64_t next_open = day + session_.hours(date + day).open;
      session_.special_days[date] = {usual.open, std::max(usual.close, std::min(day, next_open))};
    }
    today_ = {};
    const bool for_days = starts_.back() / 2 - starts_.front() / 2 > day / 2;
    if (!calendar_.name.empty() && !timing_.period.is_whole_days() && !meets_bell_ && for_days) {
      report_.notice(kit::concat("no bar lies in the last hour of a session of ", calendar_.name,
                                 "; if the stamps are in its local time, set `timezone` to ",
                                 session_.zone.name()));
    }
  }

  void fit(const SymbolRange& rows) {
    std::int64_t last_end = kit::Zone::dawn;
    for (std::size_t row = rows.first, stop = row + rows.size; row < stop; ++row) {
      if (timing_.period.is_whole_days()) {
        fit_days(row);
      } else if (timing_.stamps_are_ends) {
        if (starts_[row] != last_end) start_at_open(row);
      } else {
        end_at_bell(row, row + 1 < stop && starts_[row + 1] == ends_[row]);
      }
      starts_[row] = std::max(starts_[row], last_end);
      last_end = ends_[row] = std::max(ends_[row], kit::saturating_add(starts_[row], 1));
    }
  }

 private:
  /// The dates that a bar of whole days covers.
  struct Dates {
    std::int64_t first;
    std::int64_t last;
    bool has_exact_end;
  };

  /// One session in UTC, for the times from `from` until it closes.
  struct SessionDay {
    std::int64_t date = 0;
    std::int64_t from = 0;
    Hours at{0, 0};
  };

  std::int64_t civil_date(std::int64_t time) const {
    return kit::floor_divide(session_.zone.to_local(time), day) * day;
  }

  /// The date that a time belongs to, whether or not the calendar has a session on it.
  std::int64_t nominal_date(std::int64_t time) const {
    const bool by_day = session_.states_open && session_.usual.open >= 0;
    return by_day ? civil_date(time) : every_day_.date_of(time);
  }

  /// The session that is in progress or next to come. Rows mostly share it with the one before.
  const SessionDay& day_at(std::int64_t time) {
    if (time >= today_.from && time < today_.at.close) return today_;
    const std::int64_t date = session_.date_of(time);
    const Hours hours = session_.hours(date);
    const auto utc = [&](std::int64_t since) { return session_.zone.to_utc(date + since); };
    return today_ = {
               date,
               time,
               {utc(hours.open), utc(hours.close), utc(hours.break_start), utc(hours.break_end)}};
  }

  Dates dates_of(std::size_t row) const {
    const std::int64_t start = starts_[row];
    const std::int64_t further =
        (std::max<std::int64_t>((ends_[row] - start + day / 2) / day, 1) - 1) * day;
    const std::int64_t in_file = timing_.zone.to_local(start);
    const std::int64_t written = in_file % day == 0 ? in_file : start;
    if (written % day == 0) return {written, written + further, false};
    if (!timing_.stamps_are_ends)
      return {nominal_date(start), nominal_date(start) + further, false};
    return {civil_date(ends_[row] - 1) - further, civil_date(ends_[row] - 1), true};
  }

  void remark(std::size_t row, std::string_view what) {
    report_.remark(what, bars_.source_of(row).origin, bars_.line_of(row));
  }

  /// Whether the calendar has a session from `first` to `last`. If not, `last` is to get one.
  bool foresees(std::size_t row, std::int64_t first, std::int64_t last) {
    if (last < calendar_.first_date || last > calendar_.last_date) {
      remark(row, "lay outside the years that the calendar knows, so no bell ends them");
    } else if (session_.on_or_after(first) > last) {
      remark(row, "fell on a day when the session is closed, so no bell ends them");
    } else {
      return true;
    }
    unforeseen_.insert(last);
    return false;
  }

  void compare_days(std::size_t row) {
    const Dates dates = dates_of(row);
    foresees(row, dates.first, dates.last);
  }

  void compare_hours(std::size_t row) {
    const std::int64_t start = starts_[row];
    const SessionDay& today = day_at(start);
    if (ends_[row] > today.at.open) {
      const bool known = today.date >= calendar_.first_date && today.date <= calendar_.last_date;
      if (!known) foresees(row, today.date, today.date);
      meets_bell_ = meets_bell_ || !known || ends_[row] > today.at.close - kit::hour;
      if (start < today.at.break_start || start >= today.at.break_end) return;
      busy_breaks_.insert(today.date);
      if (ends_[row] <= today.at.break_end) {
        remark(row, "fell in the session's break, which on those days cuts no bar");
      }
      return;
    }
    const std::int64_t date = nominal_date(start);
    if (foresees(row, date, date) && start >= session_.closing(date) &&
        start < every_day_.closing(date)) {
      overruns_.insert(date);
      remark(row, "came after an early close, which on those days cuts no bar");
    }
  }

  void fit_days(std::size_t row) {
    const Dates dates = dates_of(row);
    if (!dates.has_exact_end) ends_[row] = session_.closing(session_.on_or_before(dates.last));
    if (session_.states_open) starts_[row] = session_.opening(session_.on_or_after(dates.first));
  }

  /// Cuts a bar at the break or the bell, unless the file goes on trading across it.
  void end_at_bell(std::size_t row, bool runs_on) {
    const SessionDay& today = day_at(starts_[row]);
    std::int64_t& end = ends_[row];
    if (starts_[row] < today.at.break_start && end > today.at.break_start &&
        end <= today.at.break_end && !busy_breaks_.contains(today.date)) {
      end = today.at.break_start;
    }
    if (!runs_on && !overruns_.contains(today.date)) end = std::min(end, today.at.close);
  }

  void start_at_open(std::size_t row) {
    const SessionDay& today = day_at(starts_[row]);
    std::int64_t& start = starts_[row];
    if (session_.states_open && today.at.open < ends_[row]) start = std::max(start, today.at.open);
    if (start >= today.at.break_start && today.at.has_break() && today.at.break_end < ends_[row]) {
      start = std::max(start, today.at.break_end);
    }
  }

  const SessionCalendar& calendar_;
  Session& session_;
  const Session every_day_;
  const BarTiming& timing_;
  const ParsedRows& bars_;
  std::span<std::int64_t> starts_;
  std::span<std::int64_t> ends_;
  ReadReport& report_;

  SessionDay today_;
  bool meets_bell_ = false;
  // Dates with bars where the calendar has no session, after an early close, and in a break.
  std::set<std::int64_t> unforeseen_;
  std::set<std::int64_t> overruns_;
  std::set<std::int64_t> busy_breaks_;
};

}  // namespace

void fit_to_session(SessionCalendar& calendar, const BarTiming& timing, ParsedRows& bars,
                    std::span<std::int64_t> ends, const std::vector<SymbolRange>& series,
                    bool only_compare, ReadReport& report) {
  SessionFit fit(calendar, timing, bars, ends, report);
  fit.compare();
  if (only_compare) return;
  for (const SymbolRange& rows : series) fit.fit(rows);
}

}  // namespace envrack::files
