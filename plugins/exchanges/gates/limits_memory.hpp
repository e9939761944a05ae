// What the gate `limits` is told, and what it remembers.
#pragma once

#include <limits>

#include "baskets.hpp"
#include "fill_limits.hpp"

namespace envrack::gates {

inline constexpr double no_limit = std::numeric_limits<double>::infinity();
/// A share that comes from rounding.
inline constexpr double dust = 1e-9;
/// Prices and fees carry an account that is at a limit about this share of equity past it.
inline constexpr double usual_drift = 0.05;

/// Each limit is a share of equity.
struct LimitRules {
  std::vector<double> weights;
  double gross = no_limit, net = no_limit, turnover = no_limit, daily_loss = no_limit;
  bool long_only = false;
  bool closes = false;
  bool can_cancel = false;
  bool tracks_orders = true;  // They must be remembered: for turnover, or as the venue lists none.
  bool can_reduce_only = false;
  /// Whether a bracket, a liquidation or a reduce-only order may close a long position just before
  /// a sale, which then goes short. A short position may always be liquidated.
  bool sales_may_be_overtaken = false;
  FillLimits fill_limits{};
  /// If there are any, the account's own limits come last among them, so that all settle together.
  std::vector<Basket> baskets{};
  bool limits_net = false;  // The account's, or a basket's.
};

template <class Real>
struct LimitsDay {
  Real begun, date, stopped, first_equity, last_equity, turnover;

  auto fields() {
    return std::array{&begun, &date, &stopped, &first_equity, &last_equity, &turnover};
  }
};

/// The most that a symbol's orders may trade, in units, and its position when last seen. Where the
/// venue lists no orders this is all that is known of them, and it errs on the high side.
template <class Real>
struct PendingTrades {
  Real buys, sells, to_target, held, unit_value;

  auto fields() { return std::array{&buys, &sells, &to_target, &held, &unit_value}; }
  Real up() const { return buys + greater(to_target, 0.0); }
  Real down() const { return sells + greater(-to_target, 0.0); }

  template <class Mask>
  void add(const Mask& where, const Mask& is_target, const Real& change) {
    const Real fixed = choose(where && !is_target, change, 0.0);
    buys = buys + greater(fixed, 0.0);
    sells = sells + greater(-fixed, 0.0);
    to_target = choose(where && is_target, change, to_target);
  }
  template <class Mask>
  void cancel(const Mask& where) {
    for (Real* part : {&buys, &sells, &to_target}) *part = choose(where, 0.0, *part);
  }
};
static_assert(sizeof(LimitsDay<double>) == 48 && sizeof(PendingTrades<double>) == 40,
              "snapshots and journals hold these");

}  // namespace envrack::gates
