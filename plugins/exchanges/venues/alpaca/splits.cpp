#include "splits.hpp"

#include <algorithm>
#include <cmath>
#include <envrack/kit/text.hpp>

#include "actions.hpp"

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

std::vector<Split> listed_splits(Api& api, const Site& site, const std::string& symbol,
                                 std::int64_t from, std::int64_t to) {
  std::vector<Split> splits;
  try {
    for (const Json& split :
         corporate_actions(api, site, symbol, {"forward_split", "reverse_split"}, from, to)) {
      splits.push_back({midnight_of(split["ex_date"].text()), split["new_rate"].number(),
                        split["old_rate"].number()});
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
