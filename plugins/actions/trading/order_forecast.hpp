// What an order would come to, for the actions' masks. docs/reference/masks.md says what those
// mean.
#pragma once

#include <algorithm>
#include <envrack/trading/sizing.hpp>

#include "common.hpp"

/// The property of every action that can give a mask.
#define MASK_PROPERTY                                                     \
  R"("mask": {"type": "boolean", "default": false, "x-harmless": true, )" \
  R"("x-meaning": "none", "description": )"                               \
  R"("Give an action mask, which rules out the choices that would do nothing or be refused."},)"

namespace envrack::trading {

/// Judges from the account and the newest close alone, and where in doubt expects a trade.
class OrderForecast {
 public:
  OrderForecast() = default;

  /// Reads nothing unless the parameter `mask` is set.
  explicit OrderForecast(Setup& setup) {
    if (!setup.parameter("mask").boolean()) return;
    const std::vector<std::string> symbols = symbols_of(setup);
    assets_ = symbols.size();
    shorts_ = venue_supports(setup, "short");
    const Value repeat = setup.parameter("repeat");
    repeats_ = repeat.exists() && repeat.integer() > 1;
    leverage_ = setup.constant(ENVRACK_TRADING_LEVERAGE).number();
    position_ = setup.input<double>("position", assets_);
    price_ = setup.input<double>("price", assets_);
    equity_ = setup.input<double>("equity");
    position_value_ = setup.input<double>("position_value");
    open_orders_ = setup.input<std::int64_t>("open_orders");
    // Contracts have margins of their own, which only the venue knows.
    if (setup.find_signal("point_value") != nullptr) return;
    const Value paid_from = setup.constant("detail.paid_from");
    all_or_nothing_ = paid_from.exists();
    if (all_or_nothing_ && paid_from.text() == "cash") cash_ = setup.input<double>("cash");
    const Value lot = setup.constant(ENVRACK_TRADING_LOT_PREFIX + symbols.front());
    if (lot.exists()) lot_ = Grid(lot.number());
  }

  explicit operator bool() const { return assets_ > 0; }

  /// A working order may yet change the account, and a new one may cancel or replace it.
  bool has_working_orders(const Lanes& lanes, std::size_t lane) const {
    return lanes[open_orders_][lane] > 0;
  }

  bool can_sell(const Lanes& lanes, std::size_t lane) const {
    const double* held = lanes[position_] + lane * assets_;
    return shorts_ || has_working_orders(lanes, lane) ||
           std::any_of(held, held + assets_, [](double units) { return units > 0; });
  }

  /// Whether a market order in the only asset could have any effect.
  bool has_effect(const Lanes& lanes, std::size_t lane, const Order& order) const {
    const double price = lanes[price_][lane];
    if (has_working_orders(lanes, lane) || !(price > 0)) return true;
    const double held = lanes[position_][lane];
    // The order is sent again at later prices, where it may come to a lot or be affordable.
    if (repeats_) return held != 0 || order.size > 0 || (order.size < 0 && shorts_);
    const double equity = lanes[equity_][lane];
    const double change = Sizer(order.unit, order.size).change(held, equity, leverage_, price);
    const auto [removed, added] = in_lots(lot_, held, change);
    if (removed > 0) return true;
    if (added == 0 || (change < 0 && !shorts_)) return false;
    const double room =
        cash_ ? leverage_ * lanes[cash_][lane] : leverage_ * equity - lanes[position_value_][lane];
    return !(all_or_nothing_ && exceeds(added * price, room));
  }

 private:
  std::size_t assets_ = 0;
  bool shorts_ = false;
  bool repeats_ = false;
  bool all_or_nothing_ = false;
  double leverage_ = 1;
  Grid lot_;
  Input<double> position_, price_, equity_, position_value_;
  Input<double> cash_;  // Only where that alone pays for orders.
  Input<std::int64_t> open_orders_;
};

}  // namespace envrack::trading
