// A reward that pays the change in equity.
#include <envrack/trading/reward.hpp>

// Each lane has its own copy of this struct, so members can hold an episode's state.
struct Rule {
  static constexpr envrack::About about{.name = "@name@",
                                        .version = "1.0.0",
                                        .summary = "The change in equity.",
                                        .schema = R"({"properties": {
        "scale": {"type": "number", "default": 1, "description": "Multiplies the reward."}
      }})"};

  double scale;

  explicit Rule(envrack::Setup& setup) : scale(setup.parameter("scale").number()) {}

  // Runs at the start of each episode.
  void reset() {}

  // Runs after each step. `info` has filled_orders(), unrealized_pnl(), time() and more.
  double compute(double prev_equity, double equity,
                 [[maybe_unused]] const envrack::trading::Info& info) {
    return scale * (equity - prev_equity);
  }
};

ENVRACK_PLUGIN(envrack::trading::Reward<Rule>)
