// Keeps one lane's account: its signals, and the events from which `envrack check` audits them.
//
//   const Bookkeeper books(account_, accounting_, lanes, lane);
//   books.open(10000);                                                   in `reset`
//   const double wanted = books.wanted_quantity(order, &price, fee);     for each order
//   const double traded = books.allowed_quantity(order, wanted, &price, fee);
//   const double paid = abs(traded) * price * fee;
//   books.fill({.quantity = traded, .price = price, .fee = paid, .time = now});
//   books.conclude(order, wanted, traded);
//   books.close_bar(&close);                                             once a pass
//
// `prices` points to one price an asset, and `fee_rate` is a share of a fill's value.
#pragma once

#include <cstddef>
#include <cstdint>

#include "account.hpp"
#include "accounting.hpp"
#include "events.hpp"
#include "sizing.hpp"

namespace envrack::trading {

struct Fill {
  std::size_t asset = 0;
  double quantity = 0;  // Positive buys.
  double price = 0;
  double point = 0;  // 0 stands for the signal `point_value`, or for 1 where there is none.
  double fee = 0;
  const char* cause = "market";
  std::int64_t time = 0;
  std::int64_t order = 0;  // Its id.
  double mid = 0;  // The market's price before the spread and slippage, or 0 if it is not known.
};

/// A view of one lane, which is cheap to make in each step.
class Bookkeeper {
 public:
  /// It keeps references to the first three.
  Bookkeeper(const Account& account, const Accounting& accounting, const Lanes& lanes,
             std::size_t lane)
      : account_(account),
        accounting_(accounting),
        lanes_(lanes),
        lane_(lane),
        first_(lane * account.symbols.size()) {}

  double cash() const { return of_lane(account_.cash); }
  Position position(std::size_t asset) const {
    return {of_asset(account_.position, asset), of_asset(account_.entry_price, asset),
            of_asset(account_.trade_profit, asset), of_asset(account_.holding_time, asset)};
  }
  double equity(const double* prices) const { return value_at(prices).equity; }

  /// The signed quantity that an order comes to. `band` applies to target fractions.
  double wanted_quantity(const Order& order, const double* prices, double fee_rate,
                         const RebalanceBand& band = {}) const;
  /// As much of a signed trade as the account can afford, and as it and the order permit. What
  /// closes a position is always allowed.
  double allowed_quantity(const TaggedOrder& order, double change, const double* prices,
                          double fee_rate) const;
  /// The ENVRACK_REASON_* for which `allowed_quantity` would cut a trade short.
  int reason_for_cut(const TaggedOrder& order, double change) const {
    if (order.reduce_only()) return ENVRACK_REASON_REDUCE_ONLY;
    return change < 0 && !account_.shorts ? ENVRACK_REASON_NO_SHORT : ENVRACK_REASON_UNAFFORDABLE;
  }
  /// Counts an order that has ended, and reports why if it traded less than it wanted.
  void conclude(const TaggedOrder& order, double wanted, double traded) const;
  /// For an order that works in parts, in place of `conclude`: once in each step that it trades.
  void count_filled_order() const { ++of_lane(account_.filled_orders); }

  /// Starts an episode with this cash.
  void open(double cash) const { of_lane(account_.cash) = of_lane(account_.equity) = cash; }

  /// Any signed quantity: one that crosses zero closes the position and opens the other way. It
  /// does not ask whether the account can afford it. A quantity of 0 is no fill.
  void fill(const Fill& fill) const {
    if (fill.quantity == 0) return;
    const double point = fill.point != 0 ? fill.point : point_of(fill.asset);
    Position held = position(fill.asset);
    Balance money = balance();
    const double removed = part_removed(held.quantity, fill.quantity);
    const double added = part_added(held.quantity, fill.quantity);
    const double entry_fee = removed == 0 ? fill.fee : fill.fee * (added / fill.quantity);
    const double forgiven =
        accounting_.reduce(money, held, removed, fill.price, point, fill.fee - entry_fee);
    accounting_.enlarge(money, held, added, fill.price, point, entry_fee);
    keep(money);
    keep(fill.asset, held);
    if (!lanes_.recording()) return;
    const EventStamp when = stamp_of(fill.time, account_.symbols[fill.asset]);
    when.emit_fill(lanes_, fill.quantity, fill.price, point, fill.fee, fill.cause, fill.order,
                   fill.mid);
    if (forgiven != 0) when.emit_charge(lanes_, -forgiven, "insurance");
  }

  /// A cost of holding a position. A negative amount is earned.
  void charge(std::size_t asset, double amount, const char* cause, std::int64_t time) const {
    Position held = position(asset);
    Balance money = balance();
    Accounting::charge(money, held, amount);
    keep(money);
    keep(asset, held);
    if (amount == 0 || !lanes_.recording()) return;
    stamp_of(time, account_.symbols[asset]).emit_charge(lanes_, amount, cause);
  }

  /// A cost of the account as a whole.
  void charge_account(double amount, const char* cause, std::int64_t time) const {
    Balance money = balance();
    Accounting::charge(money, amount);
    keep(money);
    if (amount != 0 && lanes_.recording()) stamp_of(time, "").emit_charge(lanes_, amount, cause);
  }

  /// Gives `ratio` new units for each old one. The venue sees to its working orders.
  void split(std::size_t asset, double ratio, std::int64_t time) const {
    Position held = position(asset);
    Accounting::split(held, ratio);
    keep(asset, held);
    if (lanes_.recording()) stamp_of(time, account_.symbols[asset]).emit_split(lanes_, ratio);
  }

  /// 0 unless the margin is isolated.
  double liquidation_price(std::size_t asset) const {
    return accounting_.liquidation_price(position(asset), cash());
  }
  /// Whether the position is to be liquidated once the market is at `price`.
  bool must_liquidate(std::size_t asset, double price) const {
    const double level = liquidation_price(asset);
    return level > 0 && reaches(price, level, -sign_of(position(asset).quantity));
  }
  /// Closes the position by force, at `price`.
  void liquidate(std::size_t asset, double price, double fee_rate, std::int64_t time) const {
    const Position held = position(asset);
    const double point = point_of(asset);
    const double charged_at = accounting_.liquidation_fee_price(held, price, fee_rate);
    const double fee = abs(held.quantity) * charged_at * point * fee_rate;
    fill({asset, -held.quantity, price, point, fee, "liquidation", time});
    of_lane(account_.liquidations) += one_if(held.quantity != 0);
  }

  /// Sets equity, the positions' value and gain, and the liquidation prices.
  void mark(const double* prices) const {
    const Valuation totals = value_at(prices);
    of_lane(account_.equity) = totals.equity;
    of_lane(account_.position_value) = totals.position_value;
    of_lane(account_.unrealized_pnl) = totals.unrealized_pnl;
    for (std::size_t asset = 0; asset < account_.symbols.size(); ++asset) {
      of_asset(account_.liquidation_price, asset) = liquidation_price(asset);
    }
  }

  /// Marks, and adds a bar to the holding times.
  void close_bar(const double* prices) const {
    mark(prices);
    for (std::size_t asset = 0; asset < account_.symbols.size(); ++asset) {
      Position held = position(asset);
      Accounting::age(held);
      keep(asset, held);
    }
  }

 private:
  template <class T>
  T& of_lane(Output<T> signal) const {
    return lanes_[signal][lane_];
  }
  template <class T>
  T& of_asset(Output<T> signal, std::size_t asset) const {
    return lanes_[signal][first_ + asset];
  }

  /// The venue keeps that signal up to date, if it has it.
  double point_of(std::size_t asset) const {
    return account_.point_value ? of_asset(account_.point_value, asset) : 1;
  }

  Valuation value_at(const double* prices) const {
    Valuation totals{cash()};
    for (std::size_t asset = 0; asset < account_.symbols.size(); ++asset) {
      accounting_.mark(totals, position(asset), prices[asset], point_of(asset));
    }
    return totals;
  }

  Balance balance() const {
    return {cash(), of_lane(account_.fees), of_lane(account_.charges),
            of_lane(account_.closed_trades), of_lane(account_.winning_trades)};
  }

  void keep(const Balance& money) const {
    of_lane(account_.cash) = money.cash;
    of_lane(account_.fees) = money.fees;
    of_lane(account_.charges) = money.charges;
    of_lane(account_.closed_trades) = money.closed_trades;
    of_lane(account_.winning_trades) = money.winning_trades;
  }

  void keep(std::size_t asset, const Position& held) const {
    of_asset(account_.position, asset) = held.quantity;
    of_asset(account_.entry_price, asset) = held.entry;
    of_asset(account_.trade_profit, asset) = held.profit;
    of_asset(account_.holding_time, asset) = held.bars;
  }

  EventStamp stamp_of(std::int64_t time, std::string_view symbol) const {
    return {lane_, time, lanes_[account_.bar][lane_], symbol};
  }

  const Account& account_;
  const Accounting& accounting_;
  const Lanes& lanes_;
  std::size_t lane_;
  std::size_t first_;
};

inline double Bookkeeper::wanted_quantity(const Order& order, const double* prices, double fee_rate,
                                          const RebalanceBand& band) const {
  const auto asset = static_cast<std::size_t>(order.asset);
  const double held = position(asset).quantity;
  const double unit_value = prices[asset] * point_of(asset);
  const double power = buying_power(account_.max_leverage, fee_rate);
  const Sizer sizer(order.unit, order.size);
  const bool reverses = order.is_target() && held * order.size < 0;
  const double closing_fee = reverses ? abs(held) * unit_value * fee_rate : 0;
  const double change = sizer.change(held, equity(prices) - closing_fee, power, unit_value);
  const bool rebalances = order.unit == ENVRACK_UNIT_TARGET_FRACTION;
  return rebalances && band.suppresses(held, change, unit_value) ? 0 : change;
}

inline double Bookkeeper::allowed_quantity(const TaggedOrder& order, double change,
                                           const double* prices, double fee_rate) const {
  const auto asset = static_cast<std::size_t>(order.asset);
  Position held = position(asset);
  const double removed = part_removed(held.quantity, change);
  const double added = part_added(held.quantity, change);
  if (added == 0 || reason_for_cut(order, added) != ENVRACK_REASON_UNAFFORDABLE) return 0 - removed;
  const double point = point_of(asset);
  const double unit_value = prices[asset] * point;
  const double closing_fee = abs(removed) * unit_value * fee_rate;
  double spare = 0;
  double unit_margin = 0;
  if (accounting_.is_isolated()) {
    Balance money = balance();
    accounting_.reduce(money, held, removed, prices[asset], point, closing_fee);
    spare = money.cash;
    unit_margin = accounting_.posted(sign_of(added), prices[asset], point);
  } else {
    const Valuation totals = value_at(prices);
    const double others = totals.position_value - abs(removed) * unit_value;
    spare = totals.equity - closing_fee - others / account_.max_leverage;
    unit_margin = unit_value / account_.max_leverage;
  }
  const double most = affordable_quantity(spare, unit_margin + unit_value * fee_rate, abs(added));
  return most >= abs(added) ? change : sign_of(added) * most + 0.0 - removed;
}

inline void Bookkeeper::conclude(const TaggedOrder& order, double wanted, double traded) const {
  if (traded != 0) count_filled_order();
  if (abs(traded) >= abs(wanted) * (1 - 1e-9)) return;
  const auto asset = static_cast<std::size_t>(order.asset);
  account_.reports.fell_short(lanes_, lane_, asset, traded != 0, reason_for_cut(order, wanted),
                              order.id);
}

}  // namespace envrack::trading
