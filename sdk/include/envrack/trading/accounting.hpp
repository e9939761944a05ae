// The arithmetic of an account, for every venue and instrument. bookkeeper.hpp applies it to a
// venue's signals. Each rule takes a double or a pack of them, and a quantity of 0 changes nothing.
//
// `point` is what one unit gains when its price rises by 1, in the account's currency.
#pragma once

#include "rounding.hpp"

namespace envrack::trading {

template <class Real>
struct PositionOf {
  Real quantity{};       // Negative is short.
  Real entry{};          // The average price, or 0 when flat.
  Real profit{};         // What the open round trip has realised, net of costs.
  WholeOf<Real> bars{};  // For which it has been held.
};
using Position = PositionOf<double>;

/// What an account has besides its positions. contract.h explains the fields.
template <class Real>
struct BalanceOf {
  Real cash{};
  Real fees{};
  Real charges{};
  WholeOf<Real> closed_trades{};
  WholeOf<Real> winning_trades{};
};
using Balance = BalanceOf<double>;

/// An account's totals at some prices. `equity` starts as its cash.
template <class Real>
struct ValuationOf {
  Real equity{};
  Real position_value{};
  Real unrealized_pnl{};
};
using Valuation = ValuationOf<double>;

/// One of three ways in which positions tie up cash, and the rules that follow from it.
class Accounting {
 public:
  /// Each position posts its value / leverage, and can lose no more than that.
  static Accounting isolated(double leverage, double maintenance_rate) {
    Accounting accounting(1 / leverage, 1 / leverage);
    accounting.isolated_ = true;
    accounting.long_liquidation_ = leverage > 1 ? 1 - 1 / leverage + maintenance_rate : 0;
    accounting.short_liquidation_ = 1 + 1 / leverage - maintenance_rate;
    return accounting;
  }
  /// A purchase is paid in full and a short sale is credited, so negative cash is a loan.
  static Accounting paid_in_full() { return {1, -1}; }
  /// Only gains and losses change hands, as with futures.
  static Accounting margined() { return {0, 0}; }

  bool is_isolated() const { return isolated_; }

  /// What leaves cash when a position opens, before its fee.
  template <class Real>
  Real posted(const Real& quantity, const Real& price, const Real& point) const {
    return choose(quantity > 0.0, long_share_, short_share_) * abs(quantity) * price * point;
  }

  template <class Real>
  static Real gain(const Real& quantity, const Real& entry, const Real& price, const Real& point) {
    return quantity * (price - entry) * point + 0.0;  // Adding 0 turns -0 into 0.
  }

  /// What a position adds to equity.
  template <class Real>
  Real worth(const PositionOf<Real>& held, const Real& price, const Real& point) const {
    return posted(held.quantity, held.entry, point) + gain(held.quantity, held.entry, price, point);
  }

  /// Adds a position to an account's totals.
  template <class Real>
  void mark(ValuationOf<Real>& totals, const PositionOf<Real>& held, const Real& price,
            const Real& point) const {
    totals.equity = totals.equity + worth(held, price, point);
    totals.position_value = totals.position_value + abs(held.quantity) * price * point;
    totals.unrealized_pnl = totals.unrealized_pnl + gain(held.quantity, held.entry, price, point);
  }

  /// 0 unless the margin is isolated. Charges that have overdrawn `cash` come out of the margin,
  /// and so bring this price nearer.
  template <class Real>
  Real liquidation_price(const PositionOf<Real>& held, const Real& cash) const {
    const Real level =
        held.entry * choose(held.quantity > 0.0, long_liquidation_, short_liquidation_);
    const MaskOf<Real> overdrawn = cash < 0.0;
    if (!isolated_ || !any(overdrawn)) return level;
    const Real side = sign_of(held.quantity);
    const Real spent = held.entry * (1.0 - side * long_share_) - cash / held.quantity;
    // A short whose margin is all gone must still have a level, which every price has reached.
    return choose(overdrawn && side * spent > side * level,
                  greater(spent, rounding_error * held.entry), level);
  }

  /// The price on which a liquidation at `exit` pays its fee. An isolated position goes bankrupt
  /// where its loss and that fee use all of its margin, and pays on no price beyond that one.
  template <class Real>
  Real liquidation_fee_price(const PositionOf<Real>& held, const Real& exit,
                             const Real& fee_rate) const {
    if (!isolated_) return exit;
    const Real side = sign_of(held.quantity);
    const Real bankruptcy = held.entry * (1.0 - side * long_share_) / (1.0 - side * fee_rate);
    return choose(side * exit < side * bankruptcy, bankruptcy, exit);
  }

  /// Opens or enlarges a position by `quantity`, which has its sign.
  template <class Real>
  void enlarge(BalanceOf<Real>& balance, PositionOf<Real>& held, const Real& quantity,
               const Real& price, const Real& point, const Real& fee) const {
    const Real cost = posted(quantity, price, point) + fee;
    const Real left = balance.cash - cost;
    balance.cash = choose(abs(left) < rounding_error * cost, 0.0, left);
    balance.fees = balance.fees + fee;
    held.profit = held.profit - fee;
    const Real total = held.quantity + quantity;
    const MaskOf<Real> trades = quantity != 0.0;
    const MaskOf<Real> averages = trades && held.quantity != 0.0;
    Real entry = price;
    if (any(averages)) {
      entry = choose(averages, (held.quantity * held.entry + quantity * price) / total, price);
    }
    held.entry = choose(trades, entry, held.entry);
    held.quantity = total;
  }

  /// Takes `quantity`, which has the position's sign, off it. Closing it ends a round trip, unless
  /// it is to be `reopened` at once, as in a roll. Returns the loss beyond an isolated position's
  /// margin, which the venue bears: report it as a charge with the cause "insurance", negated.
  template <class Real>
  Real reduce(BalanceOf<Real>& balance, PositionOf<Real>& held, const Real& quantity,
              const Real& price, const Real& point, const Real& fee, bool reopened = false) const {
    const Real gained = gain(quantity, held.entry, price, point);
    const Real proceeds = posted(quantity, held.entry, point) + gained - fee;
    held.quantity = held.quantity - quantity;
    const MaskOf<Real> closed = quantity != 0.0 && held.quantity == 0.0;
    Real returned = proceeds;
    if (isolated_) returned = greater(proceeds, choose(closed, greater(-balance.cash, 0.0), 0.0));
    const Real forgiven = returned - proceeds;
    balance.cash = balance.cash + returned;
    balance.fees = balance.fees + fee;
    balance.charges = balance.charges - forgiven;
    held.profit = held.profit + (gained - fee);
    held.entry = choose(closed, 0.0, held.entry);
    if (reopened) return forgiven;
    balance.closed_trades = balance.closed_trades + one_if(closed);
    balance.winning_trades = balance.winning_trades + one_if(closed && held.profit > 0.0);
    held.profit = choose(closed, 0.0, held.profit);
    held.bars = choose(closed, WholeOf<Real>(0), held.bars);
    return forgiven;
  }

  /// A cost of the account as a whole. A negative amount is earned.
  template <class Real>
  static void charge(BalanceOf<Real>& balance, const Real& amount) {
    balance.cash = balance.cash - amount;
    balance.charges = balance.charges + amount;
  }

  /// A cost of holding a position, which counts toward its round trip.
  template <class Real>
  static void charge(BalanceOf<Real>& balance, PositionOf<Real>& held, const Real& amount) {
    charge(balance, amount);
    held.profit = held.profit - amount;
  }

  /// Gives `ratio` new units for each old one. It is no trade, and no gain or loss.
  template <class Real>
  static void split(PositionOf<Real>& held, const Real& ratio) {
    held.quantity = held.quantity * ratio;
    held.entry = held.entry / ratio;
  }

  /// Adds a bar to the time for which a position has been held.
  template <class Real>
  static void age(PositionOf<Real>& held) {
    held.bars = held.bars + one_if(held.quantity != 0.0);
  }

 private:
  Accounting(double long_share, double short_share)
      : long_share_(long_share), short_share_(short_share) {}

  // The share of a position's value that leaves cash when it opens.
  double long_share_;
  double short_share_;
  bool isolated_ = false;
  // The liquidation price over the entry price.
  double long_liquidation_ = 0;
  double short_liquidation_ = 0;
};

}  // namespace envrack::trading
