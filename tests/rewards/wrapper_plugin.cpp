// Rewards written with the one-lane wrapper, and an env that has nothing but `capital`.
// It is built twice, as REVISION 0 and 1.
#include <cmath>
#include <envrack/trading/orders.hpp>
#include <envrack/trading/reward.hpp>
#include <numeric>
#include <span>
#include <string>

namespace {

using envrack::About;
using envrack::Setup;
using envrack::trading::Info;
using envrack::trading::LaneArray;
using envrack::trading::Reward;

/// Has state, a parameter and padding.
struct Counter {
  static constexpr About about{.name = "counter",
                               .schema = R"({"properties": {
    "stride": {"type": "number", "default": 1, "x-harmless": true}}})",
                               .state_revision = REVISION};

  bool started = false;
  double stride;
  double total = 0;

  explicit Counter(Setup& setup) : stride(setup.parameter("stride").number()) {}
  void reset() { total += 100; }
  double compute(double /*previous*/, double /*equity*/, const Info& /*info*/) {
    started = true;
    return total += stride;
  }
};

struct Echo {
  static constexpr About about{.name = "echo",
                               .schema = R"({"properties": {"field": {"type": "integer"}}})"};

  std::int64_t field;
  envrack::NumberInput chosen;

  explicit Echo(Setup& setup) : field(setup.parameter("field").integer()) {
    if (field == 6) chosen = setup.number("position");
  }
  double compute(double /*previous*/, double /*equity*/, const Info& info) const {
    switch (field) {
      case 0: return static_cast<double>(info.filled_orders());
      case 1: return info.unrealized_pnl();
      case 2: return info.position_value();
      case 3: return static_cast<double>(info.time()) / 1e9;
      case 4: return info.initial_equity();
      case 5: return static_cast<double>(info.step());
      default: return info[chosen];
    }
  }
};

/// The last symbol's change in position, or with `as_one` the position read as a scalar.
struct LastTrade {
  static constexpr About about{.name = "last_trade", .schema = R"({"properties": {
    "as_one": {"type": "boolean", "default": false}}})"};

  bool as_one;
  envrack::Input<double> position, before;

  explicit LastTrade(Setup& setup) : as_one(setup.parameter("as_one").boolean()) {
    const std::size_t symbols = envrack::trading::symbols_of(setup).size();
    position = setup.input<double>("position", symbols);
    before = setup.previous<double>("position", symbols);
  }
  double compute(double /*previous*/, double /*equity*/, const Info& info) const {
    return as_one ? info[position] : info.values(position).back() - info.values(before).back();
  }
};

/// The sum of the latest `window` changes in equity, each times `scale`.
struct Latest {
  static constexpr About about{.name = "latest",
                               .schema = R"({"properties": {
    "window": {"type": "integer", "minimum": 1}, "scale": {"type": "number", "default": 1}}})",
                               .state_revision = REVISION};

#if REVISION == 0
  LaneArray<double> changes;
  std::uint64_t seen = 0;
  double scale;

  explicit Latest(Setup& setup)
      : changes(setup, "changes", static_cast<std::size_t>(setup.parameter("window").integer())),
        scale(setup.parameter("scale").number()) {}

  double compute(double previous, double equity, const Info& info) {
    const std::span<double> ring = info[changes];
    ring[seen++ % ring.size()] = equity - previous;
    return scale * std::accumulate(ring.begin(), ring.end(), 0.0);
  }
#else
  // The same rewards from other state: a slot in place of a count, and changes that are scaled.
  double scale;
  std::size_t slot = 0;
  LaneArray<double> scaled;

  explicit Latest(Setup& setup)
      : scale(setup.parameter("scale").number()),
        scaled(setup, "scaled", static_cast<std::size_t>(setup.parameter("window").integer())) {}

  double compute(double previous, double equity, const Info& info) {
    const std::span<double> ring = info[scaled];
    ring[slot] = scale * (equity - previous);
    slot = (slot + 1) % ring.size();
    return std::accumulate(ring.begin(), ring.end(), 0.0);
  }

  void migrate(const envrack::trading::OldLane& old, const Info& info) {
    struct First {
      LaneArray<double> changes;
      std::uint64_t seen;
      double scale;
    };
    const std::span<double> ring = info[scaled];
    const std::span<const double> changes = old.array<double>("changes", ring.size());
    for (std::size_t i = 0; i < ring.size(); ++i) ring[i] = scale * changes[i];
    slot = old.rule<First>().seen % ring.size();
  }
#endif
};

/// The action is the next capital, or NaN from 1000 on.
class Purse {
 public:
  static constexpr About about{.kind = envrack::Kind::env, .name = "purse"};

  explicit Purse(Setup& setup)
      : action_(setup.declare<double>(
            {.name = "action", .flags = envrack::flags::action, .low = -1000, .high = 1000})),
        capital_(setup.declare<double>({.name = "capital"})),
        seen_(setup.declare<float>({.name = "seen", .flags = envrack::flags::observed})) {}

  void reset(const envrack::Lanes& lanes) const {
    for (const std::size_t i : lanes) lanes[capital_][i] = 100;
  }
  void step(const envrack::Lanes& lanes) const {
    for (const std::size_t i : lanes) {
      lanes[capital_][i] = lanes[action_][i] < 1000 ? lanes[action_][i] : std::nan("");
    }
  }

 private:
  envrack::Output<double> action_;
  envrack::Output<double> capital_;
  envrack::Output<float> seen_;
};

}  // namespace

ENVRACK_PLUGIN(Reward<Counter>, Reward<Echo>, Reward<LastTrade>, Reward<Latest>, Purse)
