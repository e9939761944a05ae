// A policy that is long while the price is above its running average.
#include <envrack/envrack.hpp>

// Threads share this object, so its stages are const. All that changes lives in signals.
class Policy {
 public:
  static constexpr envrack::About about{.kind = envrack::Kind::policy,
                                        .name = "@name@",
                                        .version = "1.0.0",
                                        .summary = "Long above a running average.",
                                        .schema = R"({"properties": {
        "speed": {"type": "number", "exclusiveMinimum": 0, "maximum": 1, "default": 0.1,
                  "description": "How far the average moves towards each price."}
      }})"};

  explicit Policy(envrack::Setup& setup)
      : speed_(setup.parameter("speed").number()),
        price_(setup.input<double>("price")),
        average_(setup.state<double>("average")),
        action_(setup.edit<std::int64_t>("action")) {}

  // Runs before the first `act` of each episode.
  void reset(const envrack::Lanes& lanes) const {
    for (const std::size_t i : lanes) lanes[average_][i] = lanes[price_][i];
  }

  // Runs before each step. The manifest's levels are [0, 1], so choice 1 is long.
  void act(const envrack::Lanes& lanes) const {
    for (const std::size_t i : lanes) {
      const double price = lanes[price_][i];
      double& average = lanes[average_][i];
      lanes[action_][i] = price > average ? 1 : 0;
      average += speed_ * (price - average);
    }
  }

 private:
  double speed_;
  envrack::Input<double> price_;
  envrack::Output<double> average_;
  envrack::Output<std::int64_t> action_;
};

ENVRACK_PLUGIN(Policy)
