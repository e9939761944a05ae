#include "sides.hpp"

#include <algorithm>
#include <envrack/kit/growing_array.hpp>
#include <envrack/kit/precompute.hpp>
#include <envrack/trading/bars.hpp>
#include <envrack/trading/corporate_actions.hpp>
#include <envrack/trading/find_zone.hpp>
#include <envrack/trading/orders.hpp>

namespace envrack::policies {
namespace {

using Actions = std::vector<trading::CorporateAction>;

struct RecentCloses {
  kit::Series recent;  // The closes that later rows will need.
  double factor = 1;   // Takes the jumps of splits and dividends out of them.
};

/// As far as they have been computed.
struct SidesSoFar {
  std::size_t rows = 0;
  Actions actions;
  std::vector<RecentCloses> tracks;
  kit::GrowingArray<Stance> stances;
  std::size_t first_warm = SIZE_MAX;
};

/// `added` holds the rows from `so_far.rows` on.
void extend_symbol(SidesSoFar& so_far, const Table& bars, std::size_t asset, const SideRule& rule,
                   Stance* added) {
  const std::size_t assets = so_far.tracks.size();
  const auto close = bars.values("close");
  const auto traded =
      bars.find_column("traded") != nullptr ? bars.values<Flag>("traded") : std::span<const Flag>();
  auto action =
      std::partition_point(so_far.actions.begin(), so_far.actions.end(), [&](const auto& one) {
        return std::pair(one.asset, one.row) < std::pair(asset, so_far.rows);
      });
  const auto trades = [&](std::size_t row) {
    return traded.empty() || traded[row * assets + asset] != 0;
  };
  auto& [closes, factor] = so_far.tracks[asset];
  std::size_t next = closes.size();
  for (std::size_t row = so_far.rows; row < bars.rows(); ++row) {
    for (; action != so_far.actions.end() && action->asset == asset && action->row <= row;
         ++action) {
      factor *= action->split / (1 - action->dividend * action->split / action->last_close);
    }
    if (trades(row)) closes.push_back(close[row * assets + asset] * factor);
  }
  const std::vector<Stance> sides = rule.sides(closes);
  for (std::size_t row = so_far.rows; row < bars.rows(); ++row) {
    Stance& stance = added[(row - so_far.rows) * assets + asset];
    stance = trades(row) ? Stance::flat : Stance::keep;
    if (!trades(row) || ++next < rule.bars) continue;
    stance = sides[next - 1];
    so_far.first_warm = std::min(so_far.first_warm, row);
  }
  closes = kit::Series(
      closes.end() - static_cast<std::ptrdiff_t>(std::min(closes.size(), rule.bars)), closes.end());
}

}  // namespace

const Stance* sides_of(Setup& setup, const SideRule& rule) {
  const std::vector<std::string> ignored{"exposure", "short"};
  const Table bars = trading::execution_bars(setup);
  const std::vector<std::string> symbols = trading::symbols_of(setup);
  if (bars.column("close").width != symbols.size()) {
    throw Refusal("the env's bars do not have a close for each symbol; the fault is the env's");
  }
  if (setup.find_signal("split_ratio") != nullptr &&
      !setup.parameter("corporate_actions").exists()) {
    setup.notice(
        "the exchange books splits, which this policy takes for falls in price; give it the same "
        "`corporate_actions`");
  }
  const kit::Zone zone = trading::env_zone(setup);
  const auto& listed =
      kit::precompute<trading::CorporateActions>(setup, "actions", ignored, [&](auto& so_far) {
        so_far.update(setup, bars, symbols, zone);
        return true;
      });
  const auto& sides = kit::precompute<SidesSoFar>(setup, "sides", ignored, [&](SidesSoFar& so_far) {
    if (listed.before(so_far.rows) != so_far.actions) return false;
    so_far.actions = listed.before(bars.rows());
    so_far.tracks.resize(symbols.size());
    so_far.stances.append((bars.rows() - so_far.rows) * symbols.size(), [&](Stance* added) {
      for (std::size_t asset = 0; asset < symbols.size(); ++asset) {
        extend_symbol(so_far, bars, asset, rule, added);
      }
    });
    so_far.rows = bars.rows();
    return true;
  });
  setup.warm_at(sides.first_warm < bars.rows() ? bars.known_at()[sides.first_warm] : INT64_MAX);
  return sides.stances.data();
}

}  // namespace envrack::policies
