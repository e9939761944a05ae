// Groups rows into the bins of a coarser timeframe. resample.hpp then joins their values.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "../kit/zone.hpp"
#include "detail/bin_grid.hpp"
#include "session.hpp"

namespace envrack::trading {

/// The bins that are not empty. Bin b holds rows first_row[b] <= row < first_row[b + 1].
struct Bins {
  std::vector<std::int64_t> stamps;  // Their starts.
  std::vector<std::int64_t> known_at;
  std::vector<std::size_t> first_row;
  std::int64_t last_end = 0;  // The end of the last bin.
};

/// Whether the bins are the same wherever the data begin.
constexpr bool bins_are_fixed(std::int64_t period) {
  return kit::day % period == 0 || period == kit::week;
}

/// Whether bins of this length end at the close, when they are counted from a session's open.
constexpr bool bins_follow_session(std::int64_t period) {
  return period < kit::day || period % kit::day == 0;
}

/// Where bins are counted from: midnight in the zone, or else the session's open.
struct BinClock {
  kit::Zone zone;
  std::optional<Session> session{};
  /// The stamp of the table's first row. Give it when only later rows are being binned.
  std::optional<std::int64_t> first{};
};

/// A row belongs to the bin of its stamp. A bin is known once it has ended and all its rows are
/// known. The stamps never decrease, and `period` is above 0.
///
/// With no session, bins are counted on the zone's clock from the midnight before the first row.
/// Whole weeks are counted from the Monday before it. With a session:
/// - Bins of under a day start anew at each open, break and close.
/// - Bins of whole days run from their first open to their last close.
/// - For any other length, the open stands for midnight.
inline Bins bin_rows(std::span<const std::int64_t> stamps, std::span<const std::int64_t> known_at,
                     std::int64_t period, const BinClock& clock = {}) {
  Bins bins;
  const std::optional<Session>& session = clock.session;
  const std::int64_t first = clock.first.value_or(stamps.empty() ? 0 : stamps.front());
  const detail::BinGrid grid(period, first, session ? session->zone : clock.zone,
                             session ? session->usual.open : 0);
  std::optional<detail::SessionBins> by_session;
  if (session && bins_follow_session(period)) by_session.emplace(*session, period, first);
  for (std::size_t row = 0; row < stamps.size();) {
    const auto [start, end] = by_session
                                  ? by_session->around(stamps[row])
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
