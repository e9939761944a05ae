// What the struct of a trading::Reward sees of its lane. Include reward.hpp, which has an example.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "../lanes.hpp"
#include "../old_state.hpp"
#include "../setup.hpp"
#include "detail/input_counts.hpp"

namespace envrack::trading {

template <class Rule>
class Reward;

/// State whose size the manifest chooses: `size` values a lane, which start each episode as zeros.
/// Keep it as a member, and reach a lane's values by `info[member]`. Snapshots know it by `name`.
template <class T>
class LaneArray {
 public:
  LaneArray(Setup& setup, const std::string& name, std::size_t size)
      : values_(setup.state<T>(name, size)), size_(size) {}

 private:
  friend class Info;

  Output<T> values_;
  std::size_t size_;
};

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
  std::int64_t time() const { return lanes_[need(inputs_->time, "time")][lane_]; }
  double initial_equity() const { return lanes_[inputs_->initial_equity][lane_]; }
  /// 1 in an episode's first step.
  std::int64_t step() const { return lanes_.step()[lane_]; }

  /// Any other scalar, by a handle that the constructor kept: `setup.number("position")`.
  double operator[](NumberInput input) const { return lanes_.number(input, lane_); }
  /// Refuses an input that has several values a lane.
  template <class T>
  Stored<T> operator[](Input<T> input) const {
    const std::span<const Stored<T>> own = values(input);
    if (own.size() != 1) refuse_several(find_wide(input.handle)->name, own.size());
    return own[0];
  }
  /// All of the lane's values, such as one for each symbol: `setup.input<double>("position", n)`.
  template <class T>
  std::span<const Stored<T>> values(Input<T> input) const {
    const detail::WideInput* wide = find_wide(input.handle);
    const std::size_t count =
        wide != nullptr ? wide->count / (type_of<T> == ENVRACK_BYTES ? sizeof(Stored<T>) : 1) : 1;
    return {lanes_[input] + lane_ * count, count};
  }
  template <class T>
  std::span<Stored<T>> operator[](const LaneArray<T>& array) const {
    return {lanes_[array.values_] + lane_ * array.size_, array.size_};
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
    std::span<const detail::WideInput> wide;  // Among the rule's own.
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

  const detail::WideInput* find_wide(envrack_handle handle) const {
    for (const detail::WideInput& input : inputs_->wide) {
      if (input.handle == handle) return &input;
    }
    return nullptr;
  }

  [[noreturn, gnu::noinline]] static void refuse_several(const std::string& name,
                                                         std::size_t count) {
    throw Refusal(envrack::kit::concat("it reads '", name, "' as one value, but each lane has ",
                                       count, "; in its code, use info.values(...) for info[...]"));
  }

  const Inputs* inputs_;
  Lanes lanes_;
  std::size_t lane_;
};

/// One lane in a snapshot of an earlier `state_revision`. What is not there is refused.
class OldLane {
 public:
  std::uint32_t revision() const { return old_.revision(); }

  /// The lane's copy of the struct. `OldRule` has the members that it had then, in their order.
  template <class OldRule>
  const OldRule& rule() const {
    return old_.column<OldRule>("rule_*")[lane_];
  }

  /// The values of a LaneArray, by the name and size that it had then.
  template <class T>
  std::span<const Stored<T>> array(const std::string& name, std::size_t size) const {
    return {old_.column<T>(name, size) + lane_ * size, size};
  }

 private:
  template <class Rule>
  friend class Reward;

  OldLane(const OldState& old, std::size_t lane) : old_(old), lane_(lane) {}

  OldState old_;
  std::size_t lane_;
};

}  // namespace envrack::trading
