// A whole environment in one class: a price that reverts to 100, and a position of -1, 0 or 1.
// It needs no data, action or exchange. Since it publishes `equity`, the usual rewards work on it.
#include <envrack/envrack.hpp>

namespace flags = envrack::flags;

class TinyMarket {
 public:
  static constexpr envrack::About about{.kind = envrack::Kind::env,
                                        .name = "tiny_market",
                                        .summary = "One price and one position.",
                                        .schema = R"({"properties": {
        "steps": {"type": "integer", "minimum": 1, "default": 100, "description": "In an episode."},
        "fee": {"type": "number", "minimum": 0, "default": 0.05, "x-meaning": "none",
                "description": "A unit traded."}
      }})"};

  explicit TinyMarket(envrack::Setup& setup)
      : steps_(setup.parameter("steps").integer()),
        fee_(setup.parameter("fee").number()),
        action_(setup.declare<std::int64_t>(
            {.name = "action", .flags = flags::action, .categories = {"short", "flat", "long"}})),
        price_(setup.declare<double>({.name = "price", .flags = flags::observed})),
        position_(setup.declare<double>(
            {.name = "position", .flags = flags::observed, .low = -1, .high = 1})),
        equity_(setup.declare<double>({.name = "equity", .flags = flags::result})),
        timeout_(setup.declare<envrack::Flag>({.name = "timeout", .flags = flags::truncates})) {
    setup.publish_constant(ENVRACK_DEFAULT_REWARD, "pnl");
  }

  // The host has zeroed every signal.
  void reset(const envrack::Lanes& lanes) const {
    for (const std::size_t i : lanes) {
      lanes[price_][i] = 100;
      lanes[equity_][i] = 1000;
    }
  }

  void step(const envrack::Lanes& lanes) const {
    for (const std::size_t i : lanes) {
      const auto position = static_cast<double>(lanes[action_][i] - 1);
      const double move = 0.1 * (100 - lanes[price_][i]) + lanes.random(i).normal();
      lanes[equity_][i] += position * move - fee_ * std::abs(position - lanes[position_][i]);
      lanes[position_][i] = position;
      lanes[price_][i] += move;
      lanes[timeout_][i] = lanes.step()[i] >= steps_;
    }
  }

 private:
  std::int64_t steps_;
  double fee_;
  envrack::Output<std::int64_t> action_;
  envrack::Output<double> price_;
  envrack::Output<double> position_;
  envrack::Output<double> equity_;
  envrack::Output<envrack::Flag> timeout_;
};

ENVRACK_PLUGIN(TinyMarket)
