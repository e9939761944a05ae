#include "runtime/toys.hpp"

#include <envrack/envrack.hpp>

#include "runtime/random_policy.hpp"

namespace envrack::host::test {
namespace {

class Walk {
 public:
  static constexpr About about{.kind = Kind::env, .name = "walk", .schema = R"({"properties": {
    "goal": {"type": "number", "default": 1000}, "limit": {"type": "integer", "default": 1000},
    "repeat": {"type": "integer", "default": 1}, "noisy": {"type": "boolean", "default": false}}})"};

  explicit Walk(Setup& setup)
      : goal_(setup.parameter("goal").number()),
        limit_(setup.parameter("limit").integer()),
        noisy_(setup.parameter("noisy").boolean()),
        action_(setup.declare<std::int64_t>(
            {.name = "action", .flags = flags::action, .categories = {"back", "stay", "on"}})),
        place_(setup.declare<double>({.name = "place", .flags = flags::observed})),
        origin_(setup.declare<double>(
            {.name = "origin", .flags = flags::setting, .low = -9, .high = 9})),
        resets_(setup.declare<std::int64_t>({.name = "resets", .flags = flags::kept})),
        passes_(setup.declare<std::int64_t>({.name = "passes", .flags = flags::zeroed})),
        arrived_(setup.declare<Flag>({.name = "arrived", .flags = flags::terminates})),
        tired_(setup.declare<Flag>({.name = "tired", .flags = flags::truncates})),
        moving_(setup.declare<Flag>({.name = "moving", .flags = flags::pending})) {
    setup.allow_passes(static_cast<std::size_t>(setup.parameter("repeat").integer()));
    setup.publish_constant(ENVRACK_DEFAULT_REWARD, "moved");
  }

  void reset(const Lanes& lanes) const {
    for (const std::size_t i : lanes) {
      lanes[place_][i] += lanes[origin_][i];
      ++lanes[resets_][i];
    }
  }

  void validate(const Lanes& lanes) const {
    for (const std::size_t i : lanes) {
      if (lanes[place_][i] == 7 && lanes[action_][i] == 2) throw Refusal(i, "a wall is in the way");
    }
  }

  void step(const Lanes& lanes) const {
    for (const std::size_t i : lanes) {
      const std::int64_t move = lanes[action_][i] - 1;
      lanes[place_][i] += static_cast<double>(move) + (noisy_ ? lanes.random(i).uniform() : 0);
      ++lanes[passes_][i];
      lanes[moving_][i] = move != 0 ? 1 : 0;
      lanes[arrived_][i] = lanes[place_][i] >= goal_ ? 1 : 0;
      lanes[tired_][i] = lanes.step()[i] >= limit_ ? 1 : 0;
      if (lanes.recording()) lanes.emit(i, "moved", kit::concat("{\"pass\":", lanes.pass(), "}"));
    }
  }

 private:
  double goal_;
  std::int64_t limit_;
  bool noisy_;
  envrack::Output<std::int64_t> action_;
  envrack::Output<double> place_, origin_;
  envrack::Output<std::int64_t> resets_, passes_;
  envrack::Output<Flag> arrived_, tired_, moving_;
};

class Echo {
 public:
  static constexpr About about{.kind = Kind::feature, .name = "echo", .schema = R"({"properties": {
    "size": {"type": "integer", "default": 1},
    "scale": {"type": "number", "default": 1, "x-harmless": true}}})"};

  explicit Echo(Setup& setup)
      : size_(static_cast<std::size_t>(setup.parameter("size").integer())),
        scale_(setup.parameter("scale").number()),
        input_(setup.number("place")),
        output_(setup.observation({.shape = {size_}})) {}

  void observe(const Lanes& lanes) const {
    for (const std::size_t i : lanes) {
      std::fill_n(lanes[output_] + i * size_, size_, lanes.number(input_, i) * scale_);
    }
  }

 private:
  std::size_t size_;
  double scale_;
  NumberInput input_;
  envrack::Output<float> output_;
};

class Total {
 public:
  static constexpr About about{
      .kind = Kind::reward, .name = "total", .version = "1.2.3", .schema = R"({"properties": {
    "trap": {"type": "number", "default": -1000},
    "factor": {"type": "number", "default": 1, "x-harmless": true}}})"};

  explicit Total(Setup& setup)
      : trap_(setup.parameter("trap").number()),
        factor_(setup.parameter("factor").number()),
        place_(setup.number("place")),
        sum_(setup.state<double>("sum")),
        reward_(setup.reward()) {}

  void reset(const Lanes& lanes) const { avoid_trap(lanes); }

  void step(const Lanes& lanes) const {
    avoid_trap(lanes);
    for (const std::size_t i : lanes) {
      lanes[reward_][i] = (lanes[sum_][i] += lanes.number(place_, i)) * factor_;
    }
  }

 private:
  void avoid_trap(const Lanes& lanes) const {
    for (const std::size_t i : lanes) {
      if (lanes.number(place_, i) == trap_) throw std::runtime_error(kit::concat("trapped ", i));
    }
  }

  double trap_, factor_;
  NumberInput place_;
  envrack::Output<double> sum_, reward_;
};

class Moved {
 public:
  static constexpr About about{.kind = Kind::reward, .name = "moved"};

  explicit Moved(Setup& setup)
      : place_(setup.input<double>("place")),
        previous_(setup.input<double>("prev_place")),
        initial_(setup.initial<double>("place")),
        gain_(setup.declare<double>({.name = "gain"})),
        reward_(setup.reward()) {}

  void step(const Lanes& lanes) const {
    for (const std::size_t i : lanes) {
      lanes[reward_][i] = lanes[place_][i] - lanes[previous_][i];
      lanes[gain_][i] = lanes[place_][i] - lanes[initial_][i];
    }
  }

 private:
  Input<double> place_, previous_, initial_;
  envrack::Output<double> gain_, reward_;
};

const auto diaries = std::make_shared<int>();

class Diary {
 public:
  static constexpr About about{.kind = Kind::reward, .name = "diary"};

  struct Pages {
    std::shared_ptr<int> counted = diaries;
    std::string text{};
    std::string save() const { return text; }
    void load(std::string_view saved) { text = saved; }
  };

  explicit Diary(Setup& setup) : reward_(setup.reward()) {}

  Pages open_lane(const Lanes& /*lanes*/) const { return {}; }

  void step(const Lanes& lanes) const {
    for (const std::size_t i : lanes) {
      lanes[reward_][i] = static_cast<double>((lanes.object<Pages>(i).text += '.').size());
    }
  }

 private:
  envrack::Output<double> reward_;
};

std::shared_ptr<const Registry> shipped_plugins() {
  static const auto registry = Registry::discover({});
  return registry;
}

}  // namespace

CompositionPtr compose_toys(const std::string& members, const envrack_component* extra) {
  ComposeOptions options{
      .components = {adopt_component(component_of<Walk>), adopt_component(component_of<Echo>),
                     adopt_component(component_of<Total>), adopt_component(component_of<Moved>),
                     adopt_component(component_of<Diary>)}};
  if (extra != nullptr) options.components.push_back(adopt_component(*extra));
  return compose(Manifest::from_text(R"({"envrack": 1, )" + members + "}"), options,
                 shipped_plugins());
}

CompositionPtr compose_market(const std::vector<std::string>& assignments) {
  Manifest manifest = Manifest::from_text(R"({
    "envrack": 1,
    "data": {"bars": {"type": "synthetic", "rows": 600, "seed": 3}},
    "env": {"type": "trading", "episode": {"start": "random", "steps": 40}},
    "action": {"type": "levels", "levels": [-1, 0, 0.5, 1]},
    "exchange": {"type": "simulated", "fee": 0.0004, "leverage": 2},
    "features": {"market": {"type": "window", "length": 8}, "account": {"type": "account"}},
    "reward": {"type": "sharpe", "window": 50}})");
  for (const std::string& text : assignments) manifest.overrides.push_back(Edit::parse(text));
  return compose(manifest, {}, shipped_plugins());
}

int open_diaries() { return static_cast<int>(diaries.use_count()) - 1; }

void play(Rack& rack, const std::vector<std::int64_t>& actions, Mask mask, const Outputs& outputs) {
  std::copy(actions.begin(), actions.end(),
            rack.action_buffer<std::int64_t>(rack.composition().actions[0]));
  rack.step(mask, outputs);
}

std::vector<double> numbers(const Rack& rack, const std::string& signal) {
  const SignalId id = rack.composition().signal(signal, "test");
  const SignalInfo& info = rack.composition().signals[id];
  std::vector<double> values(rack.lanes() * info.count);
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] = number_at(rack.column(id), info.type, i);
  return values;
}

std::string lane_bytes(const Rack& rack, std::size_t lane) {
  std::string bytes;
  for (SignalId id = 0; id < rack.composition().signals.size(); ++id) {
    const SignalInfo& signal = rack.composition().signals[id];
    if (signal.is_public()) bytes.append(rack.column<char>(id) + lane * signal.bytes, signal.bytes);
  }
  return bytes;
}

std::vector<std::string> random_trace(Rack& rack, std::size_t steps) {
  std::vector<std::string> traces(rack.lanes());
  for (std::size_t step = 0; step < steps; ++step) {
    draw_random_actions(rack);
    rack.step();
    for (std::size_t lane = 0; lane < rack.lanes(); ++lane) traces[lane] += lane_bytes(rack, lane);
  }
  return traces;
}

}  // namespace envrack::host::test
