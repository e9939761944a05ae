// Turns an order's size into a trade. Each rule takes a double or a pack of them.
#pragma once

#include "order_codes.hpp"
#include "rounding.hpp"

namespace envrack::trading {

/// Buying power over equity.
template <class Real>
Real buying_power(double leverage, const Real& fee_rate) {
  return leverage / (1.0 + leverage * fee_rate);
}

/// Reads an order's size in any unit. `unit_value` is what one unit of the asset is worth, and
/// `held` is the signed position.
template <class Real>
struct SizerOf {
  using Whole = WholeOf<Real>;

  SizerOf() = default;
  /// `unit` is an ENVRACK_UNIT_*.
  SizerOf(const Whole& unit, const Real& signed_size)
      : size(signed_size),
        is_target(unit_is_target(unit)),
        is_fraction(unit_is_fraction(unit)),
        is_quantity(unit_is_quantity(unit)) {}

  /// The size in units of the asset: the trade, or for a target the position to end with. `power`
  /// comes from buying_power().
  Real quantity(const Real& equity, const Real& power, const Real& unit_value) const {
    return value(equity, power) / choose(is_quantity, 1.0, unit_value);
  }

  /// The signed quantity to trade.
  Real change(const Real& held, const Real& equity, const Real& power,
              const Real& unit_value) const {
    return quantity(equity, power, unit_value) - choose(is_target, held, 0.0);
  }

  /// The sign of that change, with no division.
  Real side(const Real& held, const Real& equity, const Real& power, const Real& unit_value) const {
    const Real present = choose(is_quantity, held, held * unit_value);
    return sign_of(value(equity, power) - choose(is_target, present, 0.0));
  }

  Real size{};
  MaskOf<Real> is_target{}, is_fraction{}, is_quantity{};

 private:
  Real value(const Real& equity, const Real& power) const {
    return choose(is_fraction, size * (power * greater(equity, 0.0)), size);
  }
};
using Sizer = SizerOf<double>;

/// Keeps a position from being resized by a trifle. Opening and closing always go through.
struct RebalanceBand {
  double share = 0.02;  // Of the target.
  double value = 1;     // In the account's currency.

  /// Whether a `change` of the position is too small to be made.
  template <class Real>
  MaskOf<Real> suppresses(const Real& held, const Real& change, const Real& unit_value) const {
    const Real target = held + change;
    const Real distance = abs(change);
    return held * target > 0.0 && (distance < share * abs(target) || distance * unit_value < value);
  }
};

/// Whether a cost is more than the means. It allows 1 part in 10^9, so that an order for all buying
/// power passes.
template <class Real>
MaskOf<Real> exceeds(const Real& cost, const Real& means) {
  return cost > means * (1 + 1e-9);
}

/// The quantity that `spare` money pays for, where each unit needs `unit_cost` in margin and fees.
/// It is 0 if that is only dust beside the unsigned quantity that was `wanted`.
template <class Real>
Real affordable_quantity(const Real& spare, const Real& unit_cost, const Real& wanted) {
  const Real most = spare / unit_cost;
  return choose(most > wanted * 1e-9, most, 0.0);
}

/// The part of a trade that comes off the position, with the position's sign. It leaves no dust.
template <class Real>
Real part_removed(const Real& held, const Real& change) {
  const Real part = choose(abs(change) >= abs(held) * (1 - rounding_error), held, -change);
  return choose(held * change < 0.0, part, 0.0);
}

/// The rest of it, which opens or enlarges a position.
template <class Real>
Real part_added(const Real& held, const Real& change) {
  const Real beyond = choose(abs(change) > abs(held) * (1 + rounding_error), held + change, 0.0);
  return choose(held * change < 0.0, beyond, change);
}

template <class Real>
struct TradeParts {
  Real removed;
  Real added;
};

/// Those two parts, unsigned and in whole lots. A position can always be closed.
template <class Real>
TradeParts<Real> in_lots(const Grid& lot, const Real& held, const Real& change) {
  const Real removed = abs(part_removed(held, change));
  const Real added = abs(part_added(held, change));
  if (!lot) return {removed, added};
  const Real scale = abs(held) + abs(change);
  return {choose(removed == abs(held), removed, lot.down(removed, scale)), lot.down(added, scale)};
}

}  // namespace envrack::trading
