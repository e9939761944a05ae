// What the trading actions share.
#pragma once

#include <envrack/envrack.hpp>
#include <envrack/kit/parameters.hpp>
#include <envrack/trading/action_meaning.hpp>
#include <envrack/trading/order_pack.hpp>
#include <envrack/trading/rounding.hpp>

/// The property that every action's schema ends with.
#define REPEAT_PROPERTY                                                              \
  R"("repeat": {"type": "integer", "minimum": 1, "maximum": 1000000, "default": 1,)" \
  R"("x-harmless": true, "description": )"                                           \
  R"("A step lasts this many bars, and the choice is acted on at each of them."})"

namespace envrack::trading {

using envrack::kit::concat;

/// Decides on which passes of a step an action sends orders.
class Cadence {
 public:
  explicit Cadence(Setup& setup)
      : repeat_(static_cast<std::size_t>(setup.parameter("repeat").integer())) {
    if (repeat_ == 1) return;
    if (setup.constant(ENVRACK_TRADING_ONE_STEP).exists()) {
      throw Refusal("repeat",
                    "with episode.one_step a decision is made once; remove one of the two");
    }
    setup.allow_passes(repeat_);
    again_ = setup.declare<Flag>({.name = "repeating", .flags = flags::pending | flags::private_});
  }

  bool repeats() const { return repeat_ > 1; }
  std::int64_t bars() const { return static_cast<std::int64_t>(repeat_); }

  /// Whether to send orders on this pass. If not, it clears them.
  bool due(const Lanes& lanes, const Orders& orders) const {
    const std::size_t pass = lanes.pass();
    if (pass + 1 < repeat_) std::fill_n(lanes[again_] + lanes.first(), lanes.size(), 1);
    if (pass >= repeat_) std::fill_n(lanes[orders.counts] + lanes.first(), lanes.size(), 0);
    return pass < repeat_;
  }

 private:
  std::size_t repeat_;
  Output<Flag> again_;
};

/// The position, for an action that trades one asset.
inline Input<double> single_position(Setup& setup) {
  const std::size_t assets = symbols_of(setup).size();
  if (assets > 1) {
    throw Refusal(concat("this action trades one asset, and the env has ", assets,
                         "; name one in env.symbols, or use the action \"weights\" or \"order\""));
  }
  return setup.input<double>("position");
}

/// The parameter `short`, or else what the venue allows.
inline bool offers_shorts(const Setup& setup) {
  return envrack::kit::boolean_or(setup.parameter("short"), venue_supports(setup, "short"));
}

/// For an action whose space does not show it. A trained policy is held to this constant.
inline void tell_whether_sales_go_short(Setup& setup) {
  setup.publish_constant(ENVRACK_TRADING_SALES_GO_SHORT,
                         std::string(venue_supports(setup, "short") ? "yes" : "no"));
}

inline std::vector<std::string> market_orders(bool shorts) {
  if (shorts) return {"market", "short"};
  return {"market"};
}

/// The ENVRACK_UNIT_* that the parameter `sizing` names.
inline std::int64_t unit_of(const Setup& setup, bool target) {
  const std::string sizing = setup.parameter("sizing").text();
  if (sizing == "quantity") return target ? ENVRACK_UNIT_TARGET_QUANTITY : ENVRACK_UNIT_QUANTITY;
  if (sizing == "notional") return target ? ENVRACK_UNIT_TARGET_NOTIONAL : ENVRACK_UNIT_NOTIONAL;
  return target ? ENVRACK_UNIT_TARGET_FRACTION : ENVRACK_UNIT_FRACTION;
}

/// Reads a size in the unit that `sizing` names.
inline double size_of(const Setup& setup, const std::string& parameter) {
  const Value size = setup.parameter(parameter);
  if (setup.parameter("sizing").text() == "fraction" && size.number() > 1) {
    size.refuse(
        "a fraction of buying power is at most 1; lower it, or set \"sizing\" to "
        "\"notional\" or \"quantity\"");
  }
  return size.number();
}

}  // namespace envrack::trading
