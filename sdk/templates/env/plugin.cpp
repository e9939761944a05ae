// An env: walk along a corridor to the goal at 0.
#include <envrack/envrack.hpp>

namespace flags = envrack::flags;

// Threads share this object, so its stages are const. All that changes lives in signals.
class Env {
 public:
  static constexpr envrack::About about{.kind = envrack::Kind::env,
                                        .name = "@name@",
                                        .version = "1.0.0",
                                        .summary = "A corridor with a goal at one end.",
                                        .schema = R"({"properties": {
        "length": {"type": "integer", "minimum": 1, "default": 8, "description": "Of the corridor."},
        "steps": {"type": "integer", "minimum": 1, "default": 100, "description": "The time limit."}
      }})"};

  explicit Env(envrack::Setup& setup)
      : length_(setup.parameter("length").integer()), steps_(setup.parameter("steps").integer()) {
    action_ = setup.declare<std::int64_t>(
        {.name = "action", .flags = flags::action, .categories = {"left", "right"}});
    distance_ = setup.declare<double>({.name = "distance",
                                       .description = "Steps from the goal.",
                                       .flags = flags::observed,
                                       .low = 0,
                                       .high = static_cast<double>(length_)});
    arrived_ = setup.declare<envrack::Flag>({.name = "arrived", .flags = flags::terminates});
    timeout_ = setup.declare<envrack::Flag>({.name = "timeout", .flags = flags::truncates});
  }

  void reset(const envrack::Lanes& lanes) const {
    for (const std::size_t i : lanes) {
      lanes[distance_][i] = static_cast<double>(1 + lanes.random(i).below(length_));
    }
  }

  void step(const envrack::Lanes& lanes) const {
    for (const std::size_t i : lanes) {
      double& distance = lanes[distance_][i];
      distance += lanes[action_][i] == 0 ? -1 : 1;
      distance = std::min(distance, static_cast<double>(length_));
      lanes[arrived_][i] = distance == 0;
      lanes[timeout_][i] = distance != 0 && lanes.step()[i] >= steps_;
    }
  }

 private:
  std::int64_t length_;
  std::int64_t steps_;
  envrack::Output<std::int64_t> action_;
  envrack::Output<double> distance_;
  envrack::Output<envrack::Flag> arrived_;
  envrack::Output<envrack::Flag> timeout_;
};

ENVRACK_PLUGIN(Env)
