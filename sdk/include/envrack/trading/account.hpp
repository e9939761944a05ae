// The venue's side of contract.h: its account signals, and how it and gates report on orders.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "../kit/json_writer.hpp"
#include "../kit/time.hpp"
#include "orders.hpp"

namespace envrack::trading {

/// By ENVRACK_REASON_*.
inline constexpr std::array reason_names{
    "none",           "invalid",      "unaffordable",  "no_short",
    "too_small",      "not_trading",  "no_liquidity",  "too_many_orders",
    "expired",        "cancelled",    "replaced",      "venue",
    "gate",           "weight_limit", "gross_limit",   "net_limit",
    "turnover_limit", "long_only",    "daily_loss",    "pattern_day_trader",
    "reduce_only",    "post_only",    "unknown_order", "duplicate_id"};

/// Counts and explains the orders that were not carried out as sent. `reason` is an
/// ENVRACK_REASON_*, and `detail` and the id `order` are for the event.
class OrderReports {
 public:
  /// For a gate. A venue has `Account::reports`.
  static OrderReports edit(Setup& setup) {
    OrderReports reports(setup);
    reports.rejected_ = setup.edit<std::int64_t>("rejected_orders");
    reports.total_rejected_ = setup.edit<std::int64_t>("total_rejected_orders");
    reports.trimmed_ = setup.edit<std::int64_t>("trimmed_orders");
    reports.reason_ = setup.edit<std::int64_t>("order_reason");
    return reports;
  }

  OrderReports() = default;

  void rejected(const Lanes& lanes, std::size_t lane, std::size_t asset, int reason,
                std::string_view detail = {}, std::int64_t order = 0) const {
    ++lanes[rejected_][lane];
    ++lanes[total_rejected_][lane];
    lanes[reason_][lane] = reason;
    if (lanes.recording()) emit(lanes, lane, asset, "rejected", reason, detail, order);
  }

  void trimmed(const Lanes& lanes, std::size_t lane, std::size_t asset, int reason,
               std::string_view detail = {}, std::int64_t order = 0) const {
    ++lanes[trimmed_][lane];
    lanes[reason_][lane] = reason;
    if (lanes.recording()) emit(lanes, lane, asset, "trimmed", reason, detail, order);
  }

  /// An order that ends short of its size was trimmed if it has traded, and else rejected.
  void fell_short(const Lanes& lanes, std::size_t lane, std::size_t asset, bool traded, int reason,
                  std::int64_t order) const {
    if (traded) return trimmed(lanes, lane, asset, reason, {}, order);
    rejected(lanes, lane, asset, reason, {}, order);
  }

  /// At the agent's own wish, so it is an event and no count.
  void cancelled(const Lanes& lanes, std::size_t lane, std::size_t asset, int reason,
                 std::int64_t order = 0) const {
    if (lanes.recording()) emit(lanes, lane, asset, "cancelled", reason, {}, order);
  }

 private:
  friend struct Account;

  explicit OrderReports(Setup& setup)
      : symbols_(symbols_of(setup)), time_(setup.input<Time>("time")) {}

  [[gnu::noinline]] void emit(const Lanes& lanes, std::size_t lane, std::size_t asset,
                              const char* outcome, int reason, std::string_view detail,
                              std::int64_t order) const {
    envrack::kit::JsonWriter json;
    json.open('{').field("time", envrack::kit::format_time(lanes[time_][lane]));
    json.field("symbol", asset < symbols_.size() ? symbols_[asset] : "");
    json.field("outcome", outcome).field("reason", reason_names.at(static_cast<unsigned>(reason)));
    lanes.emit(lane, "order", json.field("detail", detail).field("order", order).close('}').text());
  }

  std::vector<std::string> symbols_;
  Input<Time> time_;
  Output<std::int64_t> rejected_, total_rejected_, trimmed_, reason_;
};

/// Declares all that the contract asks of a venue, which then keeps it up to date.
struct Account {
  Account(Setup& setup, const std::vector<std::string>& supports, double leverage,
          bool with_point_value = false);

  std::vector<std::string> symbols;
  double max_leverage;
  bool shorts;  // Whether it supports "short".
  OrderReports reports;
  Input<std::int64_t> bar;
  Output<double> equity, cash, position_value, unrealized_pnl, fees, charges;
  Output<std::int64_t> filled_orders, open_orders, closed_trades, winning_trades, liquidations;
  // One value an asset.
  Output<double> position, entry_price, liquidation_price, point_value;
  Output<std::int64_t> holding_time;
  // Private state, for telling winning trades: what the open round trip has realised, net of costs.
  Output<double> trade_profit;
};

inline Account::Account(Setup& setup, const std::vector<std::string>& supports, double leverage,
                        bool with_point_value)
    : symbols(symbols_of(setup)),
      max_leverage(leverage),
      shorts(std::find(supports.begin(), supports.end(), "short") != supports.end()),
      reports(setup),
      bar(setup.input<std::int64_t>("bar")) {
  setup.publish_constant(ENVRACK_TRADING_SUPPORTS, supports);
  setup.publish_constant(ENVRACK_TRADING_LEVERAGE, leverage);
  const auto money = [&](const Signal& signal) { return setup.declare<double>(signal); };
  const auto count = [&](const Signal& signal) { return setup.declare<std::int64_t>(signal); };
  const auto by_asset = [&](Signal signal) {
    if (symbols.size() > 1) {
      signal.shape = {symbols.size()};
      signal.labels = {symbols};
    }
    return signal;
  };
  using flags::info, flags::level_free, flags::result, flags::zeroed;
  equity = money(
      {"equity", "What the account is worth at the newest close", info | result | level_free});
  cash = money({"cash", "Money that no position ties up", info | level_free});
  position = money(by_asset({"position", "Units held; negative is short", info}));
  entry_price = money(by_asset({"entry_price", "The position's average price, or 0"}));
  liquidation_price = money(by_asset({"liquidation_price", "Where it is closed by force, or 0"}));
  if (with_point_value) {
    point_value = money(by_asset({"point_value", "What a unit gains when its price rises by 1"}));
  }
  holding_time = count(by_asset({"holding_time", "Bars for which the position has been held"}));
  position_value = money({"position_value", "The gross value of all positions", info | level_free});
  unrealized_pnl =
      money({"unrealized_pnl", "The gain on open positions, before fees", info | level_free});
  fees = money({"fees", "Fees paid in this step", info | zeroed | level_free});
  charges =
      money({"charges", "Interest, funding and the like paid in this step", zeroed | level_free});
  filled_orders = count({"filled_orders", "Orders that traded in this step", info | zeroed});
  open_orders = count({"open_orders", "Orders that are still working"});
  reports.rejected_ = count({"rejected_orders", "Orders refused in this step", info | zeroed});
  reports.trimmed_ = count({"trimmed_orders", "Orders cut short in this step", zeroed});
  reports.reason_ = count({.name = "order_reason",
                           .description = "Why an order was last refused or cut short in this step",
                           .flags = info | zeroed,
                           .categories = {reason_names.begin(), reason_names.end()}});
  closed_trades = count({"closed_trades", "Round trips completed", result});
  winning_trades = count({"winning_trades", "Round trips that gained, net of costs", result});
  liquidations = count({"liquidations", "Positions closed for lack of margin", result});
  reports.total_rejected_ = count({"total_rejected_orders", "Orders refused so far", result});
  trade_profit = setup.state<double>("trade_profit", symbols.size());
}

}  // namespace envrack::trading
