#include "splits.hpp"

#include <algorithm>
#include <cmath>
#include <envrack/kit/text.hpp>

namespace envrack::live::alpaca {
namespace {

using kit::concat;

/// A little less than a split of 3 for 2.
constexpr double least_unlisted_ratio = 1.45;

struct Split {
  std::int64_t time = 0;  // When its ex-date begins.
  double new_shares = 0;
  double old_shares = 0;
};

std::string date_at(std::int64_t time) {
  return kit::format_time(new_york().to_local(time)).substr(0, 10);
}

std::vector<Split> listed_splits(Api& api, const Site& site, const std::string& symbol,
                                 std::int64_t from, std::int64_t to) {
  // The span counts the day on which Alpaca dealt with a split, which may not be its ex-date.
  const Query query{{"symbols", symbol},
                    {"types", "forward_split,reverse_split"},
                    {"start", date_at(from - kit::week)},
                    {"end", date_at(to + kit::week)}};
  std::vector<Split> splits;
  try {
    const Json actions = api.get(site, "/v1/corporate-actions", query)["corporate_actions"];
    for (const char* kind : {"forward_splits", "reverse_splits"}) {
      if (!actions.has(kind)) continue;
      for (const Json& split : actions[kind].items()) {
        splits.push_back({new_york().to_utc(time_of(split["ex_date"].text() + "T00:00:00Z")),
                          split["new_rate"].number(), split["old_rate"].number()});
      }
    }
  } catch (const Trouble&) {
    return {};  // A notice is not worth a halt, and the prices still tell of most splits.
  } catch (const Halt&) {
    return {};
  }
  return splits;
}

double distance(double ratio, double other) { return std::abs(std::log(ratio / other)); }

}  // namespace

std::vector<std::string> splits_in(Api& api, const Site& site, const std::string& symbol,
                                   const std::vector<Bar>& bars, std::int64_t period) {
  if (bars.empty() || date_at(bars.front().stamp) == date_at(bars.back().stamp)) return {};
  const std::vector<Split> listed =
      listed_splits(api, site, symbol, bars.front().stamp, bars.back().stamp + period);
  constexpr const char* advice =
      ", which features and a simulated account take for a real move. For history, set "
      "`adjustment` to split. A live run must start again with that";
  std::vector<std::string> notices;
  for (std::size_t row = 1; row < bars.size(); ++row) {
    const Bar& before = bars[row - 1];
    const Bar& bar = bars[row];
    const auto split = std::ranges::find_if(listed, [&](const Split& one) {
      return before.stamp + period <= one.time && one.time < bar.stamp + period;
    });
    const double move = before.close / bar.close;
    if (split != listed.end() &&
        distance(move, split->new_shares / split->old_shares) < distance(move, 1)) {
      notices.push_back(concat(symbol, " split ", split->new_shares, " for ", split->old_shares,
                               " on ", date_at(split->time), ": its price goes from ", before.close,
                               " to ", bar.close, advice));
    } else if (distance(before.close / bar.open, 1) > std::log(least_unlisted_ratio) &&
               date_at(before.stamp) != date_at(bar.stamp)) {
      notices.push_back(concat(symbol, " may have split on ", date_at(bar.stamp),
                               ": overnight its price goes from ", before.close, " to ", bar.open,
                               advice));
    }
  }
  return notices;
}

}  // namespace envrack::live::alpaca
