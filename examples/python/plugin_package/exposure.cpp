#include <envrack/trading/reward.hpp>

struct Exposure {
  static constexpr envrack::About about{.name = "exposure",
                                        .version = "1.0.0",
                                        .summary = "Minus the share of equity that is at risk."};

  double compute(double /*prev_equity*/, double equity, const envrack::trading::Info& info) const {
    return equity > 0 ? -info.position_value() / equity : 0;
  }
};

ENVRACK_PLUGIN(envrack::trading::Reward<Exposure>)
