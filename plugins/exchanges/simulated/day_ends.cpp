#include "day_ends.hpp"

#include "precomputed.hpp"

namespace envrack::simulated {

DayEnds bells_of(Setup& setup, const Market& market, const trading::Session& session) {
  // A bar before the open takes the next bar's bell, so that after Friday's comes Monday's.
  const auto waits = [&](std::size_t row) {
    return market.closes_at(row) <= session.opening(session.date_of(market.starts[row]));
  };
  return precompute<DayEnds>(setup, "bells", [&](DayEnds& all) {
    std::size_t first = all.size();
    while (first > 0 && waits(first - 1)) --first;
    std::vector<std::int64_t> bells(market.bars.rows() - first);
    for (std::size_t i = bells.size(); i-- > 0;) {
      bells[i] = i + 1 < bells.size() && waits(first + i)
                     ? bells[i + 1]
                     : session.closing(session.date_of(market.starts[first + i]));
    }
    all = all.first(first);
    all.append(bells);
    return true;
  });
}

DayEnds midnights_of(Setup& setup, const Market& market, std::int64_t day_starts) {
  return precompute<DayEnds>(setup, "midnights", [&](DayEnds& all) {
    const auto starts = market.bars.stamps().subspan(all.size());
    std::int64_t end = all.empty() ? INT64_MIN : all.back();
    all.append(starts.size(), [&](std::int64_t* next) {
      for (const std::int64_t start : starts) {
        if (start >= end) {
          const std::int64_t today =
              kit::floor_divide(market.zone.to_local(start) - day_starts, kit::day);
          end = market.zone.to_utc((today + 1) * kit::day + day_starts);
        }
        *next++ = end;
      }
    });
    return true;
  });
}

}  // namespace envrack::simulated
