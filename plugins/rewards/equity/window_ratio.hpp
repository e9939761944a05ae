// The step-to-step change in a Sharpe or Sortino ratio over the last `window` returns.
//
// A step costs the same for any window, and no return is ever subtracted from a running sum, so
// nothing drifts. Returns arrive in blocks of `window`. The window is the current block so far plus
// the rest of the block before, whose sums from each slot onward were taken when it filled.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <envrack/plugin.hpp>
#include <utility>

#include "arithmetic.hpp"

namespace rewards {

inline constexpr const char* window_ratio_schema = R"({"properties": {
  "window": {"type": "integer", "minimum": 2, "maximum": 100000, "default": 50,
    "description": "How many of the latest returns the ratio covers."},
  "clip": {"type": "number", "exclusiveMinimum": 0, "default": 10, "x-harmless": true,
    "description": "The ratio is held between -clip and clip."},
  "deviation_floor": {"type": "number", "minimum": 1e-100, "default": 1e-8, "x-harmless": true,
    "description": "The mean return is never divided by a deviation smaller than this."},
  "warm_up": {"type": "integer", "minimum": 0, "default": 1,
    "description": "For this many first steps the ratio counts as 0."}}})";

enum class Risk { deviation, downside };

template <Risk risk>
class WindowRatio {
 public:
  static constexpr envrack::About about{
      .kind = envrack::Kind::reward,
      .name = risk == Risk::deviation ? "sharpe" : "sortino",
      .summary = risk == Risk::deviation ? "The change in the Sharpe ratio of the latest returns."
                                         : "The change in the Sortino ratio of the latest returns.",
      .schema = window_ratio_schema};

  explicit WindowRatio(envrack::Setup& setup)
      : window_(static_cast<std::size_t>(setup.parameter("window").integer())),
        cap_(setup.parameter("clip").number()),
        floor_(setup.parameter("deviation_floor").number()),
        warm_up_(setup.parameter("warm_up").number()),
        equity_(setup.input<double>("equity")),
        previous_(setup.previous<double>("equity")),
        reward_(setup.reward()),
        slots_(setup.state<Sums>("slots", window_)),
        block_(setup.state<Block>("block")),
        totals_(setup.state<Sums>("totals")),
        samples_(setup.state<double>("samples")),
        ratio_(setup.state<double>("ratio")) {}

  void step(const envrack::Lanes& lanes) const {
    slide(lanes);
    const double* equity = lanes[equity_];
    const Sums* totals = lanes[totals_];
    double* samples = lanes[samples_];
    double* last_ratio = lanes[ratio_];
    double* reward = lanes[reward_];
    lanes.for_each([=, window = static_cast<double>(window_), cap = cap_, floor = floor_,
                    warm_up = warm_up_](std::size_t i) {
      const double seen = samples[i] + 1;
      const double n = smaller(seen, window);
      // The mean and the deviation are both taken times n, which saves two divisions.
      const double sum = totals[i].returns;
      const double spread = n * totals[i].squares - (risk == Risk::deviation ? sum * sum : 0.0);
      const double warm = capped(sum / larger(std::sqrt(larger(spread, 0)), n * floor), cap);
      const double ratio = seen > warm_up ? warm : 0.0;
      reward[i] = ratio - last_ratio[i] + nan_unless_finite(equity[i]);
      last_ratio[i] = ratio;
      samples[i] = seen;
    });
  }

 private:
  struct Sums {
    double returns;
    double squares;
    Sums operator+(Sums other) const { return {returns + other.returns, squares + other.squares}; }
  };
  struct Block {
    Sums sums;
    std::uint64_t filled;
  };

  /// Slots below `filled` hold this block's returns. Each of the others holds the sums of what came
  /// after it in the block before.
  void slide(const envrack::Lanes& lanes) const {
    const double* equity = lanes[equity_];
    const double* previous = lanes[previous_];
    Sums* all_slots = lanes[slots_];
    Block* blocks = lanes[block_];
    Sums* totals = lanes[totals_];
    const std::size_t window = window_;
    for (const std::size_t i : lanes) {
      const double change = simple_return(previous[i], equity[i]);
      // Losses come at random, so a branch on the sign would be mispredicted half the time.
      const double risky = risk == Risk::downside ? 0.5 * (change - std::abs(change)) : change;
      const Sums newest{change, risky * risky};
      Sums* slots = all_slots + i * window;
      Block& block = blocks[i];
      Sums& slot = slots[block.filled < window ? block.filled : 0];
      block.sums = block.sums + newest;
      totals[i] = block.sums + slot;
      slot = newest;
      if (++block.filled < window) continue;
      Sums later{};
      for (std::size_t at = window; at-- > 0;) later = later + std::exchange(slots[at], later);
      block = {};
    }
  }

  std::size_t window_;
  double cap_;
  double floor_;
  double warm_up_;
  envrack::Input<double> equity_;
  envrack::Input<double> previous_;
  envrack::Output<double> reward_;
  envrack::Output<Sums> slots_;
  envrack::Output<Block> block_;
  envrack::Output<Sums> totals_;
  envrack::Output<double> samples_;
  envrack::Output<double> ratio_;
};

using Sharpe = WindowRatio<Risk::deviation>;
using Sortino = WindowRatio<Risk::downside>;

}  // namespace rewards
