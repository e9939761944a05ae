// What a gate sees of the venue behind it.
#pragma once

#include <envrack/envrack.hpp>
#include <envrack/kit/parameters.hpp>
#include <envrack/trading/account.hpp>
#include <envrack/trading/bars.hpp>
#include <envrack/trading/by_symbol.hpp>
#include <envrack/trading/sizing.hpp>
#include <envrack/trading/zones.hpp>

namespace envrack::gates {

using kit::concat;
using kit::sign_of;
using trading::Order;

class Venue {
 public:
  explicit Venue(Setup& setup)
      : symbols(trading::symbols_of(setup)),
        bars(trading::execution_bars(setup)),
        leverage_(leverage_of(setup)) {
    real_ = setup.constant(ENVRACK_TRADING_CAPITAL).exists();
    reports = trading::OrderReports::edit(setup);
    time = setup.input<Time>("time");
    equity = setup.input<double>("equity");
    open_orders = setup.input<std::int64_t>("open_orders");
    position_ = setup.input<double>("position", assets());
    price_ = setup.input<double>("price", assets());
    if (setup.find_signal("point_value")) point_ = setup.input<double>("point_value", assets());
    if (setup.find_signal("traded")) traded_ = setup.input<Flag>("traded", assets());
  }

  void ready(Setup& setup) {
    orders = trading::Orders::edit(setup);
    for (const std::string& need : setup.constant(ENVRACK_TRADING_NEEDS).texts()) {
      has_brackets = has_brackets || need == "bracket";
      can_cancel = can_cancel || need == "cancel";
    }
  }

  /// State that outlives a reset wherever the account does. Before a real account it is public, so
  /// that the venue can carry it over a restart: `T` holds doubles alone, whose order is a format.
  template <class T>
  Output<T> memory(Setup& setup, const std::string& name, std::size_t count = 1) const {
    if (!real_) {
      return setup.declare<T>({.name = name,
                               .flags = flags::private_ | (bars.open() ? flags::kept : 0),
                               .shape = {count}});
    }
    const std::size_t bytes = count * sizeof(T);
    Signal signal{.name = ENVRACK_TRADING_DURABLE_PREFIX + name,
                  .description = "What a gate remembers over a restart",
                  .flags = flags::kept,
                  .shape = {bytes / sizeof(double)}};
    for (int twin = 2; setup.find_signal(signal.name) != nullptr; ++twin) {
      signal.name = concat(ENVRACK_TRADING_DURABLE_PREFIX, name, "_", twin);
    }
    return {setup.declare<double>(signal).handle};
  }

  std::size_t assets() const { return symbols.size(); }
  double held(const Lanes& lanes, std::size_t lane, std::size_t asset) const {
    return lanes[position_][lane * assets() + asset];
  }
  bool trades(const Lanes& lanes, std::size_t lane, std::size_t asset) const {
    return !traded_ || lanes[traded_][lane * assets() + asset] != 0;
  }
  /// What one unit is worth at the newest close; 0 before the asset's first bar.
  double unit_value(const Lanes& lanes, std::size_t lane, std::size_t asset) const {
    const std::size_t cell = lane * assets() + asset;
    return lanes[price_][cell] * (point_ ? lanes[point_][cell] : 1);
  }

  /// The quantity that a size of 1 stands for, if prices hold until the order fills. The venue
  /// also keeps its fee back from a fraction, so for those this is a slight overestimate.
  double units_per_size(const Lanes& lanes, std::size_t lane, const Order& order) const {
    const auto asset = static_cast<std::size_t>(order.asset);
    const double close = lanes[price_][lane * assets() + asset];
    double price = close;
    if (order.has_stop())
      price = order.size > 0 ? std::max(close, order.stop) : std::min(close, order.stop);
    if (order.has_limit())
      price = order.size > 0 ? std::min(price, order.limit) : std::max(price, order.limit);
    return trading::Sizer{order.unit, 1}.quantity(lanes[equity][lane], leverage_,
                                                  unit_value(lanes, lane, asset) * (price / close));
  }

  /// The signed quantity that an order would trade.
  double change(const Lanes& lanes, std::size_t lane, const Order& order) const {
    const double quantity = order.size == 0 ? 0 : order.size * units_per_size(lanes, lane, order);
    return order.is_target() ? quantity - held(lanes, lane, order.asset) : quantity;
  }

  /// The same order for a fixed quantity, which neither a gap nor the venue's rounding can change.
  Order as_quantity(const Lanes& lanes, std::size_t lane, Order order, double change) const {
    order.size = change + (order.is_target() ? held(lanes, lane, order.asset) : 0);
    order.unit = order.is_target() ? ENVRACK_UNIT_TARGET_QUANTITY : ENVRACK_UNIT_QUANTITY;
    return order;
  }

  /// Why a gate cannot judge an order, and so must not let it through; or ENVRACK_REASON_NONE.
  int fault(const Lanes& lanes, std::size_t lane, const Order& order) const {
    const auto asset = static_cast<std::size_t>(order.asset);
    const bool unpriced = asset < assets() && !(unit_value(lanes, lane, asset) > 0);
    if (unpriced && order.size != 0) return ENVRACK_REASON_NOT_TRADING;
    return order.valid(assets()) ? ENVRACK_REASON_NONE : ENVRACK_REASON_INVALID;
  }

  std::vector<std::string> symbols;
  Table bars;
  trading::Orders orders;
  trading::OrderReports reports;
  Input<Time> time;
  Input<double> equity;
  Input<std::int64_t> open_orders;
  bool has_brackets = false;
  bool can_cancel = false;

 private:
  static double leverage_of(const Setup& setup) {
    const Value leverage = setup.constant(ENVRACK_TRADING_LEVERAGE);
    if (leverage.exists()) return leverage.number();
    throw Refusal(
        R"(a gate needs a venue after it; write "exchange": [this, {"type": "simulated"}])");
  }

  double leverage_;
  bool real_ = false;
  Input<double> position_, price_, point_;
  Input<Flag> traded_;
};

}  // namespace envrack::gates
