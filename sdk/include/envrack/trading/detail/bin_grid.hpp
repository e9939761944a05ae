// The bin around one moment: on a zone's clock, or by a market's hours.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "../../kit/zone.hpp"
#include "../session.hpp"

namespace envrack::detail {

/// Boundaries on the local clock, counted from the midnight before `first`, or for whole weeks from
/// the Monday before it. `day_starts` moves each midnight.
class BinGrid {
 public:
  BinGrid(std::int64_t period, std::int64_t first, const kit::Zone& zone,
          std::int64_t day_starts = 0)
      : period_(period), day_starts_(day_starts), zone_(zone) {
    constexpr std::int64_t a_monday = 4 * kit::day;
    const std::int64_t unit = period % kit::week == 0 ? kit::week : kit::day;
    origin_ = kit::floor_divide(first + offset_at(first) - a_monday, unit) * unit + a_monday;
  }

  std::int64_t start(std::int64_t time) const {
    return std::min(time, across_clock_change(time, time - into_bin(time)));
  }

  std::int64_t end(std::int64_t time) const {
    const std::int64_t guess = kit::saturating_add(time - into_bin(time), period_);
    const std::int64_t moved = across_clock_change(time, guess);
    // A boundary that the clocks jump over falls at the jump.
    return moved > time && offset_at(moved) == offset_at(guess) ? moved : guess;
  }

 private:
  std::int64_t offset_at(std::int64_t time) const { return zone_.offset_at(time) - day_starts_; }

  std::int64_t into_bin(std::int64_t time) const {
    const std::int64_t rest = (time + offset_at(time) - origin_) % period_;
    return rest < 0 ? rest + period_ : rest;
  }

  /// Corrects a boundary that was reckoned with the offset in force at `time`.
  std::int64_t across_clock_change(std::int64_t time, std::int64_t boundary) const {
    const std::int64_t change = offset_at(time) - offset_at(boundary);
    return change % period_ == 0 ? boundary : kit::saturating_add(boundary, change);
  }

  std::int64_t period_;
  std::int64_t day_starts_;
  std::int64_t origin_ = 0;
  const kit::Zone& zone_;
};

/// The start and the end of a bin.
using BinSpan = std::pair<std::int64_t, std::int64_t>;

/// Bins that follow a market's hours. Whatever lies outside those has bins of its own, so that a
/// session's last bin closes with the price at the bell.
class SessionBins {
 public:
  /// `period` is under a day, or whole days.
  SessionBins(const trading::Session& session, std::int64_t period, std::int64_t first)
      : session_(session), period_(period), dates_(period, session.date_of(first), utc_) {}

  BinSpan around(std::int64_t time) const {
    std::int64_t date = session_.date_of(time);
    // In an hour that the clocks repeat.
    if (session_.closing(date) <= time) date = session_.on_or_after(date + kit::day);
    if (period_ >= kit::day) {
      const std::int64_t first = session_.on_or_after(dates_.start(date));
      if (time < session_.opening(first)) return gap_before(first);
      return {session_.opening(first),
              session_.closing(session_.on_or_before(dates_.end(date) - kit::day))};
    }
    const auto [from, until] = stretch_around(time, date);
    const std::int64_t start = from + kit::floor_divide(time - from, period_) * period_;
    return {start, std::min(start + period_, until)};
  }

 private:
  BinSpan gap_before(std::int64_t date) const {
    return {session_.closing(session_.on_or_before(date - kit::day)), session_.opening(date)};
  }

  /// From the last open, close or end of a break, to the next.
  BinSpan stretch_around(std::int64_t time, std::int64_t date) const {
    const std::int64_t open = session_.opening(date);
    const std::int64_t close = session_.closing(date);
    if (time < open) return gap_before(date);
    const trading::Hours hours = session_.hours(date);
    if (!hours.has_break()) return {open, close};
    const std::int64_t stop = session_.zone.to_utc(date + hours.break_start);
    const std::int64_t resume = session_.zone.to_utc(date + hours.break_end);
    return time < stop     ? BinSpan(open, stop)
           : time < resume ? BinSpan(stop, resume)
                           : BinSpan(resume, close);
  }

  const trading::Session& session_;
  std::int64_t period_;
  kit::Zone utc_;
  BinGrid dates_;
};

}  // namespace envrack::detail
