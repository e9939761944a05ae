// The terms of an account: the parameters that venues share, with their readers.
//
//   static constexpr auto schema = kit::join_schema(R"({"type": "object", "properties": {)",
//       trading::cash_parameter, ",", trading::fee_parameters, "}}");
//   const UniformRange cash(setup.parameter("cash"));
//   const Fees fees(setup);
#pragma once

#include <cstddef>
#include <vector>

#include "../kit/parameters.hpp"
#include "../setup.hpp"
#include "accounting.hpp"
#include "sizing.hpp"

namespace envrack::trading {

/// A parameter that is a number, or a range [low, high] to draw from for each episode.
struct UniformRange {
  UniformRange() = default;
  explicit UniformRange(const Value& value) {
    if (!value.is_list()) {
      low = high = value.number();
      return;
    }
    const std::vector<double> ends = value.numbers();
    if (ends.size() != 2) value.refuse("give a number, or a range [low, high]");
    low = ends[0];
    high = ends[1];
    if (high < low) value.refuse("write the range with its low end first");
  }

  bool varies() const { return low != high; }
  /// `uniform` lies in [0, 1). Keep it as state, and a swapped range applies at once.
  template <class Real>
  Real at(const Real& uniform) const {
    return low + (high - low) * uniform;
  }

  double low = 0;
  double high = 0;
};

inline constexpr char cash_parameter[] = R"(
  "cash": {"type": ["number", "array"], "exclusiveMinimum": 0, "maximum": 1e30, "default": 10000,
    "items": {"type": "number", "exclusiveMinimum": 0, "maximum": 1e30}, "minItems": 2, "maxItems": 2,
    "x-harmless": true,
    "description":
      "The money that each episode starts with, or a range [low, high] to draw it from."})";

/// The keywords of a cost that is a share of the price, or a range of them:
/// join_schema(R"("spread": {)", cost_keywords, R"(, "default": 0, "description": "..."})").
inline constexpr char cost_keywords[] = R"(
    "type": ["number", "array"], "minimum": 0, "exclusiveMaximum": 1, "x-harmless": true,
    "items": {"type": "number", "minimum": 0, "exclusiveMaximum": 1}, "minItems": 2, "maxItems": 2)";

inline constexpr auto fee_parameters =
    kit::join_schema(R"("fee": {)", cost_keywords, R"(, "default": 0,
    "description":
      "The fee as a fraction of each fill's value: 0.001 is 0.1%. Or a range to draw it from."},
  "taker_fee": {)",
                     cost_keywords, R"(,
    "description": "The fee on fills that take liquidity, or a range. Default: fee."},
  "maker_fee": {"type": ["number", "array"], "exclusiveMinimum": -1, "exclusiveMaximum": 1, "x-harmless": true,
    "items": {"type": "number", "exclusiveMinimum": -1, "exclusiveMaximum": 1}, "minItems": 2, "maxItems": 2,
    "description": "The fee on orders that waited, or a range; negative is a rebate. Default: fee."})");

/// Reads `fee_parameters`, which are shares of a fill's value. Use one draw for both, so that they
/// rise and fall together.
struct Fees {
  Fees() = default;
  explicit Fees(const Setup& setup, double leverage = 1) {
    const auto read = [&](const char* name) {
      const Value own = setup.parameter(name);
      return UniformRange(own.exists() ? own : setup.parameter("fee"));
    };
    static_cast<void>(read("fee"));  // A reversed range is refused even where it is overridden.
    taker = read("taker_fee");
    maker = read("maker_fee");
    if (maker.low * leverage <= -1) {
      throw Refusal("maker_fee", "the rebate exceeds a position's margin; write -0.0001 for 0.01%");
    }
  }

  bool are_zero() const { return taker.high == 0 && maker.low == 0 && maker.high == 0; }

  UniformRange taker;
  UniformRange maker;
};

inline constexpr char margin_parameters[] = R"(
  "leverage": {"type": "number", "minimum": 1, "maximum": 1000, "default": 1,
    "description":
      "How many times its equity the account may hold. At most 125 under isolated margin."},
  "short": {"type": "boolean",
    "description": "Allow short positions. Default: with leverage above 1, and for forex and futures."},
  "maintenance_rate": {"type": "number", "minimum": 0, "exclusiveMaximum": 1, "default": 0.004,
    "description":
      "A position is liquidated when its margin falls to this fraction of its value."})";

/// Reads `margin_parameters`. By default a spot account.
struct MarginTerms {
  MarginTerms() = default;
  /// `shorts_by_default` is for markets in which a sale is no loan, such as futures.
  explicit MarginTerms(const Setup& setup, bool shorts_by_default = false)
      : leverage(setup.parameter("leverage").number()),
        maintenance_rate(setup.parameter("maintenance_rate").number()),
        shorts(kit::boolean_or(setup.parameter("short"), leverage > 1 || shorts_by_default)) {
    if (maintenance_rate * leverage < 1) return;
    throw Refusal("maintenance_rate",
                  kit::concat("at a leverage of ", leverage,
                              " a position would be liquidated as it opens; keep this below ",
                              1 / leverage, " or lower the leverage"));
  }

  /// Refuses a leverage above 125.
  Accounting isolated() const {
    if (leverage > 125) throw Refusal("leverage", "isolated margin allows at most 125; lower it");
    return Accounting::isolated(leverage, maintenance_rate);
  }

  /// Whether an isolated long (1) or short (-1) can pay a taker's fee as it is liquidated. If not,
  /// the venue bears the rest, so the account gains by it.
  bool covers(double side, const Fees& fees) const {
    const double price = isolated().liquidation_price(Position{side, 1}, 0.0);
    return fees.taker.high * price <= maintenance_rate;
  }

  /// Gives a notice unless it covers every side that the account may take.
  void warn_of_no_cover(Setup& setup, const Fees& fees) const {
    if (covers(shorts ? -1 : 1, fees)) return;  // A short pays more.
    setup.notice(
        "the margin that is left at the liquidation price would not pay the fee, so a "
        "liquidation costs too little; raise maintenance_rate or lower the fee");
  }

  double leverage = 1;
  double maintenance_rate = 0;
  bool shorts = false;
};

inline constexpr char rebalance_parameters[] = R"(
  "rebalance_band": {"type": "number", "minimum": 0, "exclusiveMaximum": 1, "default": 0.02, "x-harmless": true,
    "description": "A position within this fraction of its target is left alone."},
  "min_rebalance": {"type": "number", "minimum": 0, "default": 1, "x-harmless": true,
    "description": "A position within this much money of its target is left alone."})";

/// Reads `rebalance_parameters`.
inline RebalanceBand rebalance_band_of(const Setup& setup) {
  return {setup.parameter("rebalance_band").number(), setup.parameter("min_rebalance").number()};
}

inline constexpr char open_orders_parameter[] = R"(
  "max_open_orders": {"type": "integer", "minimum": 1, "maximum": 1000, "default": 4,
    "description": "How many orders may be on their way or working at once in each symbol."})";

/// Reads `open_orders_parameter`.
inline std::size_t max_open_orders_of(const Setup& setup) {
  return static_cast<std::size_t>(setup.parameter("max_open_orders").integer());
}

}  // namespace envrack::trading
