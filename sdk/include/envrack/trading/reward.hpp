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
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <new>
#include <string>
#include <type_traits>

#include "../plugin.hpp"

namespace envrack::trading {

template <class Rule>
class Reward;

/// One lane's signals at the end of a step. Nothing is read until it is asked for. Asking for what
/// the environment does not publish is an error, never a zero.
class Info {
 public:
  std::int64_t filled_orders() const {
    return static_cast<std::int64_t>((*this)[need(inputs_->filled_orders, "filled_orders")]);
  }
  double unrealized_pnl() const { return (*this)[need(inputs_->unrealized_pnl, "unrealized_pnl")]; }
  double position_value() const { return (*this)[need(inputs_->position_value, "position_value")]; }
  /// Nanoseconds since 1970.
  std::int64_t time() const { return (*this)[need(inputs_->time, "time")]; }
  double initial_equity() const { return (*this)[inputs_->initial_equity]; }
  /// 1 in an episode's first step.
  std::int64_t step() const { return lanes_.step()[lane_]; }

  /// Any other scalar, by a handle that the constructor kept: `setup.number("position")`.
  double operator[](NumberInput input) const { return lanes_.number(input, lane_); }
  template <class T>
  Stored<T> operator[](Input<T> input) const {
    return lanes_[input][lane_];
  }

 private:
  template <class Rule>
  friend class Reward;

  struct Inputs {
    explicit Inputs(Setup& setup) : initial_equity(setup.initial<double>("equity")) {
      const auto scalar_type = [&](const char* name) -> envrack_type {
        const envrack_signal* signal = setup.find_signal(name);
        return signal != nullptr && count_of(*signal) == 1 ? signal->type
                                                           : envrack_type{ENVRACK_BYTES};
      };
      const auto if_published = [&](const char* name) {
        return is_numeric(scalar_type(name)) ? setup.number(name) : NumberInput{};
      };
      filled_orders = if_published("filled_orders");
      unrealized_pnl = if_published("unrealized_pnl");
      position_value = if_published("position_value");
      if (scalar_type("time") == ENVRACK_TIME) time = setup.input<Time>("time");
    }

    Input<double> initial_equity;
    NumberInput filled_orders;
    NumberInput unrealized_pnl;
    NumberInput position_value;
    Input<Time> time;
  };

  Info(const Inputs& inputs, const Lanes& lanes, std::size_t lane)
      : inputs_(&inputs), lanes_(lanes), lane_(lane) {}

  template <class Handle>
  static Handle need(Handle handle, const char* name) {
    if (!handle) refuse_missing(name);
    return handle;
  }

  [[noreturn, gnu::noinline]] static void refuse_missing(const char* name) {
    throw Refusal(envrack::kit::concat("it reads the scalar signal '", name,
                                       "', which no component publishes; point \"inputs\" at "
                                       "one that stands for it, or choose another reward"));
  }

  const Inputs* inputs_;
  Lanes lanes_;
  std::size_t lane_;
};

template <class Rule>
class Reward {
  static_assert(std::is_trivially_copyable_v<Rule>,
                "a reward is copied as bytes: use numbers and std::array, not strings or vectors");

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
      clear_padding(*new (fresh_.data()) Rule(setup));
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
      lanes.for_each([=, rules = lanes[rules_], inputs = inputs_](std::size_t i) {
        reward[i] = rules[i].compute(previous[i], equity[i], Info(inputs, lanes, i));
        clear_padding(rules[i]);
      });
    } else {
      const Rule& fresh = *std::launder(reinterpret_cast<const Rule*>(fresh_.data()));
      lanes.for_each([=, rule = fresh, inputs = inputs_](std::size_t i) {
        reward[i] = rule.compute(previous[i], equity[i], Info(inputs, lanes, i));
      });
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
  Output<Rule> rules_;
};

}  // namespace envrack::trading
