// Books fills and charges into one lane's account signals, and emits their events.
//
//   const Books books(account_, ledger_, lanes, lane);
//   books.open(10000);                                     in `reset`
//   books.fill({.quantity = 2, .price = 99.5, .fee = 0.2, .cause = "limit", .time = now});
//   books.count_filled_order();
//   books.close_bar(prices);                               once a pass
#pragma once

#include <cstddef>
#include <cstdint>

#include "account.hpp"
#include "events.hpp"
#include "ledger.hpp"
#include "sizing.hpp"

namespace envrack::trading {

struct Fill {
  std::size_t asset = 0;
  double quantity = 0;  // Positive buys.
  double price = 0;
  double point = 1;
  double fee = 0;
  const char* cause = "market";
  std::int64_t time = 0;
  std::int64_t order = 0;  // Its id.
};

class Books {
 public:
  /// It borrows all three.
  Books(const Account& account, const Ledger& ledger, const Lanes& lanes, std::size_t lane)
      : account_(account),
        ledger_(ledger),
        lanes_(lanes),
        lane_(lane),
        first_(lane * account.symbols.size()) {}

  double cash() const { return of_lane(account_.cash); }
  Position position(std::size_t asset) const {
    return {of_asset(account_.position, asset), of_asset(account_.entry_price, asset),
            of_asset(account_.trade_profit, asset), of_asset(account_.holding_time, asset)};
  }

  void open(double cash) const { of_lane(account_.cash) = of_lane(account_.equity) = cash; }
  void count_filled_order() const { ++of_lane(account_.filled_orders); }

  /// Any signed quantity: one that crosses zero closes the position and opens the other way. It
  /// does not ask whether the account can afford it.
  void fill(const Fill& fill) const {
    Position held = position(fill.asset);
    Balance money = balance();
    const double removed = part_removed(held.quantity, fill.quantity);
    const double added = part_added(held.quantity, fill.quantity);
    const double entry_fee = removed == 0 ? fill.fee : fill.fee * (added / fill.quantity);
    const double forgiven =
        ledger_.reduce(money, held, removed, fill.price, fill.point, fill.fee - entry_fee);
    ledger_.enlarge(money, held, added, fill.price, fill.point, entry_fee);
    keep(money);
    keep(fill.asset, held);
    if (!lanes_.recording()) return;
    const Occasion when = occasion(fill.time, account_.symbols[fill.asset]);
    when.emit_fill(lanes_, fill.quantity, fill.price, fill.point, fill.fee, fill.cause, fill.order);
    if (forgiven != 0) when.emit_charge(lanes_, -forgiven, "insurance");
  }

  /// A cost of holding a position. A negative amount is earned.
  void charge(std::size_t asset, double amount, const char* cause, std::int64_t time) const {
    Position held = position(asset);
    Balance money = balance();
    Ledger::charge(money, held, amount);
    keep(money);
    keep(asset, held);
    if (amount == 0 || !lanes_.recording()) return;
    occasion(time, account_.symbols[asset]).emit_charge(lanes_, amount, cause);
  }

  /// A cost of the account as a whole.
  void charge_account(double amount, const char* cause, std::int64_t time) const {
    Balance money = balance();
    Ledger::charge(money, amount);
    keep(money);
    if (amount != 0 && lanes_.recording()) occasion(time, "").emit_charge(lanes_, amount, cause);
  }

  /// Values the account at one price an asset, and at the signal `point_value` if there is one.
  void revalue(const double* prices) const {
    Valuation totals{cash()};
    for (std::size_t asset = 0; asset < account_.symbols.size(); ++asset) {
      const Position held = position(asset);
      const double point = account_.point_value ? of_asset(account_.point_value, asset) : 1;
      ledger_.mark(totals, held, prices[asset], point);
      of_asset(account_.liquidation_price, asset) = ledger_.liquidation_price(held, cash());
    }
    of_lane(account_.equity) = totals.equity;
    of_lane(account_.position_value) = totals.position_value;
    of_lane(account_.unrealized_pnl) = totals.unrealized_pnl;
  }

  /// Revalues, and adds a bar to the holding times.
  void close_bar(const double* prices) const {
    revalue(prices);
    for (std::size_t asset = 0; asset < account_.symbols.size(); ++asset) {
      Position held = position(asset);
      Ledger::age(held);
      keep(asset, held);
    }
  }

  template <class T>
  T& of_lane(Output<T> signal) const {
    return lanes_[signal][lane_];
  }
  template <class T>
  T& of_asset(Output<T> signal, std::size_t asset) const {
    return lanes_[signal][first_ + asset];
  }

 private:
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

  Occasion occasion(std::int64_t time, std::string_view symbol) const {
    return {lane_, time, lanes_[account_.bar][lane_], symbol};
  }

  const Account& account_;
  const Ledger& ledger_;
  const Lanes& lanes_;
  std::size_t lane_;
  std::size_t first_;
};

}  // namespace envrack::trading
