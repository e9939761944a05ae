// Reward `excess_return`: the account's return, less a benchmark's over the same step.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <envrack/kit/logarithm.hpp>
#include <envrack/kit/parameters.hpp>
#include <envrack/plugin.hpp>
#include <envrack/trading/bars.hpp>
#include <envrack/trading/corporate_actions.hpp>
#include <span>

#include "benchmark.hpp"

namespace envrack::rewards {
namespace {

constexpr auto schema = kit::join_schema(R"json({"properties": {
  "table": {"type": "string",
    "description": "The table that holds the benchmark. With neither this nor `symbol`, it is the env's symbols, bought in equal amounts at the reset and held."},
  "symbol": {"type": "string", "description": "The benchmark's symbol, traded or not."},
  "column": {"type": "string", "default": "close", "description": "The column of its price or level."},
  "delay": {"type": ["string", "integer"],
    "description": "How long after a row is complete it counts. Default: 0, but a table stamped only with dates needs it."},
  "measure": {"enum": ["log", "simple"], "default": "log",
    "description": "An episode sums to the difference of the two log returns, or of the two simple ones."},
  "floor": {"type": "number", "minimum": 1e-300, "exclusiveMaximum": 1, "default": 1e-8, "x-harmless": true,
    "description": "With `log`, the least ratio of equity to previous equity that is used, so that ruin pays ln(floor)."},)json",
                                         trading::corporate_actions_parameter, "}}");

class ExcessReturn {
 public:
  static constexpr About about{
      .kind = Kind::reward,
      .name = "excess_return",
      .summary = "The return less that of a benchmark: an index, a symbol, or buying and holding.",
      .schema = schema.data()};

  explicit ExcessReturn(Setup& setup)
      : benchmark_(read_benchmark(setup)),
        logarithmic_(setup.parameter("measure").text() == "log"),
        floor_(setup.parameter("floor").number()),
        bar_(setup.input<std::int64_t>("bar")),
        equity_(setup.input<double>("equity")),
        previous_(setup.previous<double>("equity")),
        reward_(setup.reward()),
        growth_(setup.declare<double>(
            {"benchmark", "What 1 in the benchmark has become since the reset", flags::result})),
        stake_(setup.state<double>("stake")),
        shares_(setup.state<double>("shares", benchmark_.members)) {}

  void reset(const Lanes& lanes) const {
    for (const std::size_t lane : lanes) {
      lanes[stake_][lane] = lanes[equity_][lane];
      lanes[growth_][lane] = 1;
      buy(lanes, lane);
    }
  }

  void step(const Lanes& lanes) const {
    double* reward = lanes[reward_];
    for (const std::size_t lane : lanes) reward[lane] = value_of_shares(lanes, lane);
    const double* equity = lanes[equity_];
    const double* previous = lanes[previous_];
    const double* stake = lanes[stake_];
    double* growth = lanes[growth_];
    // Multiplying by 0 lets no guard hide from the host an equity that is not finite.
    if (logarithmic_) {
      lanes.for_each([=, floor = floor_](std::size_t i) {
        const double ratio = equity[i] / previous[i];
        const double own = kit::natural_log(ratio < floor ? floor : ratio);
        const double now = reward[i];
        reward[i] =
            (previous[i] > 0 ? own : 0.0) - kit::natural_log(now / growth[i]) + equity[i] * 0;
        growth[i] = now;
      });
    } else {
      lanes.for_each([=](std::size_t i) {
        const double own = (equity[i] - previous[i]) / stake[i];
        const double now = reward[i];
        reward[i] = (stake[i] > 0 ? own : 0.0) - (now - growth[i]) + equity[i] * 0;
        growth[i] = now;
      });
    }
  }

 private:
  std::span<const double> levels(const Lanes& lanes, std::size_t lane) const {
    const std::size_t row = trading::bar_row(lanes, bar_, lane, benchmark_.bars);
    return {benchmark_.levels.data() + row * benchmark_.members, benchmark_.members};
  }

  /// Spreads 1 evenly over the members that have a value.
  void buy(const Lanes& lanes, std::size_t lane) const {
    const std::span<const double> prices = levels(lanes, lane);
    const auto listed = static_cast<double>(std::ssize(prices) - std::ranges::count(prices, 0.0));
    double* shares = lanes[shares_] + lane * prices.size();
    for (std::size_t k = 0; k < prices.size(); ++k) {
      shares[k] = prices[k] > 0 ? 1 / (listed * prices[k]) : 0;
    }
  }

  double value_of_shares(const Lanes& lanes, std::size_t lane) const {
    const std::span<const double> prices = levels(lanes, lane);
    const double* shares = lanes[shares_] + lane * prices.size();
    double total = 0;
    for (std::size_t k = 0; k < prices.size(); ++k) total += shares[k] * prices[k];
    if (total > 0) return total;
    buy(lanes, lane);  // A swap brought this reward in before the benchmark began.
    return 1;
  }

  Benchmark benchmark_;
  bool logarithmic_;
  double floor_;
  Input<std::int64_t> bar_;
  Input<double> equity_, previous_;
  Output<double> reward_, growth_;
  Output<double> stake_;  // The equity at the reset, or at the swap that brought this reward in.
  Output<double> shares_;
};

}  // namespace
}  // namespace envrack::rewards

ENVRACK_PLUGIN(envrack::rewards::ExcessReturn)
