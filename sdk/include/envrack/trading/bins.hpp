// Cuts time into the bins of a coarser timeframe.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "../kit/zone.hpp"
#include "session.hpp"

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

/// The start and end of the bin that holds `time`, counted from the last open or close and cut at
/// the next. `period` is at most a day.
inline std::pair<std::int64_t, std::int64_t> session_bin(const trading::Session& session,
                                                         std::int64_t period, std::int64_t time) {
  std::int64_t date = session.date_of(time);
  if (session.closing(date) <= time) date += kit::day;  // In an hour that the clocks repeat.
  const std::int64_t open = session.opening(date);
  const std::int64_t from = time < open ? session.closing(date - kit::day) : open;
  const std::int64_t until = time < open ? open : session.closing(date);
  if (period == kit::day) return {from, until};
  const std::int64_t start = from + kit::floor_divide(time - from, period) * period;
  return {start, std::min(start + period, until)};
}

}  // namespace envrack::detail

namespace envrack::trading {

/// The bins that hold a row. Bin b holds rows first_row[b] <= row < first_row[b + 1].
struct Bins {
  std::vector<std::int64_t> stamps;
  std::vector<std::int64_t> known_at;
  std::vector<std::size_t> first_row;
  std::int64_t last_end = 0;  // Of the last bin.
};

/// Whether the bins are the same wherever the data begin.
constexpr bool bins_are_fixed(std::int64_t period) {
  return kit::day % period == 0 || period == kit::week;
}

/// Where bins are counted from: midnight in the zone, or else the session's open.
struct BinClock {
  kit::Zone zone;
  std::optional<Session> session{};
};

/// A row belongs to the bin of its stamp. A bin is known once it has ended and all its rows are
/// known. Empty bins are left out. Bins are counted on the zone's clock from the midnight before
/// the first row, or for whole weeks from the Monday before it. With a session, its open stands for
/// midnight, and bins of up to a day start anew at each open and each close. `period` is above 0.
inline Bins bin_rows(std::span<const std::int64_t> stamps, std::span<const std::int64_t> known_at,
                     std::int64_t period, const BinClock& clock = {}) {
  Bins bins;
  const std::optional<Session>& session = clock.session;
  const detail::BinGrid grid(period, stamps.empty() ? 0 : stamps.front(),
                             session ? session->zone : clock.zone,
                             session ? session->opens_after() : 0);
  for (std::size_t row = 0; row < stamps.size();) {
    const auto [start, end] = session && period <= kit::day
                                  ? detail::session_bin(*session, period, stamps[row])
                                  : std::pair(grid.start(stamps[row]), grid.end(stamps[row]));
    bins.stamps.push_back(row == 0 ? start : std::max(start, bins.last_end));
    bins.first_row.push_back(row);
    bins.last_end = end;
    ++row;
    while (row < stamps.size() && stamps[row] < bins.last_end) ++row;
    bins.known_at.push_back(std::max(bins.last_end, known_at[row - 1]));
  }
  bins.first_row.push_back(stamps.size());
  return bins;
}

}  // namespace envrack::trading
