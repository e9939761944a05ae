// Turns a struct that rewards one lane into a component.
//
//   struct Calm {
//     static constexpr envrack::About about{.name = "calm", .schema = ...};
//     double penalty;
//     double peak = 0;
//
//     explicit Calm(envrack::Setup& setup) : penalty(setup.parameter("penalty").number()) {}
//     void reset() { peak = 0; }
//     double compute(double prev_equity, double equity, const envrack::trading::Info& info) {
//       peak = std::max({peak, prev_equity, equity});
//       return (equity - prev_equity - penalty * (peak - equity)) / info.initial_equity();
//     }
//   };
//   ENVRACK_PLUGIN(envrack::trading::Reward<Calm>)
//
// The struct is constructed once. Each lane starts each episode with a fresh copy, on which `reset`
// is then called, so both the constructor and `reset` may be left out. Copies go into snapshots:
// keep the struct flat, with no pointers. If `compute` is const, no copies are kept.
//
// State whose size is a parameter goes in a LaneArray. To open snapshots of an earlier
// `state_revision`, add `void migrate(const OldLane&, const Info&)`. It is called on a copy that
// has just been reset. A LaneArray whose name, type and size are unchanged has kept its values.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <new>
#include <string>
#include <type_traits>
#include <vector>

#include "../plugin.hpp"
#include "reward_lane.hpp"

namespace envrack::trading {

template <class Rule>
class Reward {
  static_assert(std::is_trivially_copyable_v<Rule>,
                "a reward is copied as bytes: use numbers and std::array, not strings or vectors");
  static constexpr bool migrates = requires(Rule & rule, const OldLane& old, const Info& info) {
    rule.migrate(old, info);
  };

 public:
  static constexpr About about = [] {
    About described = Rule::about;
    described.kind = Kind::reward;
    return described;
  }();

  explicit Reward(Setup& setup)
      : reward_(setup.reward()),
        equity_(setup.input<double>("equity")),
        previous_(setup.previous<double>("equity")),
        inputs_(setup) {
    // GCC may drop the zeroing of memory that a constructor is about to use, which would leave a
    // member with no initialiser to chance. It cannot drop volatile writes.
    for (volatile unsigned char& byte : fresh_) byte = 0;
    if constexpr (std::is_constructible_v<Rule, Setup&>) {
      const detail::CountingHost host(setup.host(), wide_);
      Setup counting(host.services());
      clear_padding(*new (fresh_.data()) Rule(counting));
    } else {
      clear_padding(*new (fresh_.data()) Rule());
    }
    // A lane's copy holds parameters and handles too. Naming the state after the fresh copy keeps
    // the host from carrying old ones over a swap. Snapshots hold this name, so an input that this
    // wrapper gains must be asked for after the rule's own.
    if constexpr (stateful) rules_ = setup.state<Rule>("rule_" + std::to_string(fingerprint()));
  }

  void reset(const Lanes& lanes) const {
    if constexpr (stateful) {
      Rule* rules = lanes[rules_];
      for (const std::size_t i : lanes) {
        std::memcpy(static_cast<void*>(rules + i), fresh_.data(), sizeof(Rule));
        if constexpr (requires { &Rule::reset; }) rules[i].reset();
        clear_padding(rules[i]);
      }
    }
  }

  void step(const Lanes& lanes) const {
    double* reward = lanes[reward_];
    const double* equity = lanes[equity_];
    const double* previous = lanes[previous_];
    if constexpr (stateful) {
      lanes.for_each([=, rules = lanes[rules_], inputs = inputs()](std::size_t i) {
        reward[i] = rules[i].compute(previous[i], equity[i], Info(inputs, lanes, i));
        clear_padding(rules[i]);
      });
    } else {
      lanes.for_each([=, rule = fresh(), inputs = inputs()](std::size_t i) {
        reward[i] = rule.compute(previous[i], equity[i], Info(inputs, lanes, i));
      });
    }
  }

  void migrate(const Lanes& lanes, const OldState& old) const requires(migrates) {
    reset(lanes);
    for (const std::size_t i : lanes) {
      if constexpr (stateful) {
        lanes[rules_][i].migrate(OldLane(old, i), Info(inputs(), lanes, i));
        clear_padding(lanes[rules_][i]);
      } else {
        fresh().migrate(OldLane(old, i), Info(inputs(), lanes, i));
      }
    }
  }

 private:
  static constexpr bool stateful = !requires(const Rule& rule, const Info& info) {
    rule.compute(0.0, 0.0, info);
  };

  /// Equal states must have equal bytes. Without the builtin, padding is as `fresh_` was zeroed.
  static void clear_padding([[maybe_unused]] Rule& rule) {
#ifdef __has_builtin
#if __has_builtin(__builtin_clear_padding)
    __builtin_clear_padding(&rule);
#endif
#endif
  }

  Info::Inputs inputs() const {
    Info::Inputs all = inputs_;
    all.wide = wide_;
    return all;
  }

  const Rule& fresh() const { return *std::launder(reinterpret_cast<const Rule*>(fresh_.data())); }

  std::uint64_t fingerprint() const {
    std::uint64_t hash = 0;
    for (const unsigned char byte : fresh_) hash = envrack_mix(hash, byte);
    return hash;
  }

  alignas(Rule) std::array<unsigned char, sizeof(Rule)> fresh_;
  Output<double> reward_;
  Input<double> equity_;
  Input<double> previous_;
  Info::Inputs inputs_;
  std::vector<detail::WideInput> wide_;
  Output<Rule> rules_;
};

}  // namespace envrack::trading
