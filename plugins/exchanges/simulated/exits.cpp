// What closes a position without an order: its bracket, its margin, and the end of its contract.
#include "pricing.hpp"

namespace envrack::simulated {

using kit::sign_of;

/// Under account-wide margin, the price at which a margin call comes if nothing else moves.
double Engine::liquidation_price(std::size_t asset) const {
  const trading::Position position = books_.position(asset);
  if (settings_.isolated) return settings_.ledger.liquidation_price(position, books_.cash());
  if (position.quantity == 0 || market_.is_option(trading_row_, asset)) return 0;
  const Asset& terms = market_.assets[asset];
  const double mark = marks_[asset];
  const double spare = equity() - totals_.maintenance;
  double price = 0;
  if (terms.conversion == Asset::Conversion::inverse_price) {
    const double inverse =
        1 / mark + spare / (position.quantity * terms.multiplier * position.entry);
    if (inverse > 0) price = 1 / inverse;
  } else {
    const double rate = terms.initial_margin > 0 ? 0 : settings_.maintenance_rate;
    price = mark -
            spare / ((position.quantity - std::abs(position.quantity) * rate) * point(asset, mark));
  }
  return price > mark * 1e-9 ? price : 0;
}

/// The highs and lows of several assets did not happen at once, so a portfolio's margin is checked
/// at opens and closes alone.
double Engine::trigger_of_liquidation(std::size_t asset) const {
  return market_.width == 1 ? liquidation_price(asset) : 0;
}

void Engine::arm_bracket(std::size_t asset, const Working& order, double price) {
  if (order.stop_loss == 0 && order.take_profit == 0) return;
  const double side = sign_of(held(asset));
  const double tick = market_.assets[asset].tick;
  const auto level = [&](double distance, double direction) {
    return distance == 0
               ? 0
               : std::max(round_to(price * (1 + direction * distance), tick, direction), 0.);
  };
  Desk& desk = desks_[asset];
  desk.stop_loss = level(order.stop_loss, -side);
  desk.take_profit = level(order.take_profit, side);
  desk.stopped = false;
}

/// The price has gone against the position as far as `reached`: by a jump to `gap_price`, or if
/// that is 0 through every price between. Returns whether the position was closed.
bool Engine::exit_against(std::size_t asset, double reached, double gap_price) {
  const double side = sign_of(held(asset));
  if (side == 0) return false;
  Desk& desk = desks_[asset];
  const std::size_t cell = market_.cell(row_, asset);
  const auto is_reached = [&](double level) { return level > 0 && side * reached <= side * level; };
  const auto price_at = [&](double level) {
    return gap_price > 0 ? gap_price : std::clamp(level, market_.low[cell], market_.high[cell]);
  };
  const double floor = trigger_of_liquidation(asset);
  const bool stops =
      (is_reached(desk.stop_loss) || (desk.stopped && gap_price > 0)) && liquid(asset);
  if (stops && !(is_reached(floor) && (gap_price > 0 || side * desk.stop_loss <= side * floor))) {
    desk.stopped = true;
    leave_bracket(asset, {price_at(desk.stop_loss), settings_.stop_loss_slippage}, "stop_loss");
  }
  if (held(asset) != 0) {
    const double level = trigger_of_liquidation(asset);
    if (is_reached(level)) liquidate(asset, price_at(level));
  }
  return held(asset) == 0;
}

/// The same for a move in the position's favour.
void Engine::exit_in_favour(std::size_t asset, double reached, double gap_price) {
  const double side = sign_of(held(asset));
  const double target = desks_[asset].take_profit;
  if (side == 0 || target == 0 || side * reached < side * level_for(asset, -side, target)) return;
  leave_bracket(asset,
                {.price = gap_price, .worst = target, .maker = true, .at_worst = gap_price == 0},
                "take_profit");
}

void Engine::exit_at_open(std::size_t asset) {
  if (held(asset) == 0 || !tradable(asset)) return;
  const double open = marks_[asset];
  exit_against(asset, open, open);
  if (!settings_.pessimistic_gaps) exit_in_favour(asset, open, open);
}

void Engine::leave_bracket(std::size_t asset, const Offer& offer, const char* cause) {
  Desk& desk = desks_[asset];
  const double side = -sign_of(held(asset));
  const double quantity =
      std::min(std::abs(held(asset)), round_to(desk.room, market_.assets[asset].lot, -1));
  const double price = fill_price(asset, side, offer);
  if (quantity <= 0 || price <= 0) return;
  desk.room -= quantity;
  books_.count_filled_order();
  book(asset, side * quantity, price, unit_fee(asset, price, offer.maker), cause);
  for (Working& order : orders_of(asset)) {  // What is left of the entry must not reopen it.
    const bool bracketed = order.stop_loss != 0 || order.take_profit != 0;
    if (!order.finished && order.started && bracketed && order.size * side < 0) {
      lapse(asset, order, ENVRACK_REASON_CANCELLED);
    }
  }
}

void Engine::liquidate(std::size_t asset, double price) {
  const trading::Position position = books_.position(asset);
  const double side = sign_of(position.quantity);
  const double exit = std::max(fill_price(asset, -side, {price}), 0.);
  double charged_at = exit;
  if (settings_.isolated) {  // Past the bankruptcy price the loss and its fee are the venue's.
    const double bankruptcy =
        position.entry * (1 - side / settings_.leverage) / (1 - side * settings_.taker_fee);
    if (side * exit < side * bankruptcy) charged_at = bankruptcy;
  }
  ++books_.of_lane(model_.account.liquidations);
  book(asset, -position.quantity, exit, unit_fee(asset, charged_at, false), "liquidation");
}

/// Closes all that can be traded, if the account has less than its positions need.
void Engine::call_margin() {
  if (settings_.isolated || equity() >= totals_.maintenance) return;
  for (std::size_t asset = 0; asset < market_.width; ++asset) {
    if (held(asset) != 0 && tradable(asset)) liquidate(asset, marks_[asset]);
  }
}

/// Where the bars change contract, moves the position, its bracket and its orders along.
void Engine::roll(std::size_t asset) {
  const std::size_t cell = market_.cell(row_, asset);
  const double old_price = market_.roll_from[cell];
  if (old_price == 0) return;
  stand_at(Moment::open);
  const double new_price = market_.open[cell];
  const double quantity = held(asset);
  const auto trade = [&](double signed_quantity, double at) {
    const double price = fill_price(asset, sign_of(signed_quantity), {at, settings_.slippage});
    book(asset, signed_quantity, price, unit_fee(asset, price, false),
         settings_.rolls ? "roll" : "expiry", settings_.rolls);
  };
  if (quantity != 0) trade(-quantity, old_price);
  if (quantity != 0 && settings_.rolls) trade(quantity, new_price);
  const auto move = [&](double& level) {
    const double tick = market_.assets[asset].tick;
    if (level != 0) level = std::max(round_to(level * new_price / old_price, tick, 1), tick);
  };
  move(desks_[asset].stop_loss);
  move(desks_[asset].take_profit);
  for (Working& order : orders_of(asset)) {
    move(order.limit);
    move(order.stop);
  }
}

/// Pays out a contract that has expired or a symbol that counts as delisted, with no fee.
void Engine::settle(std::size_t asset) {
  Desk& desk = desks_[asset];
  const bool idle = !tradable(asset);
  desk.idle_bars = idle ? static_cast<std::int32_t>(
                              std::min<std::int64_t>(desk.idle_bars + 1, settings_.delist_after))
                        : 0;
  const bool expired = market_.expired(row_, asset);
  const bool delisted = desk.idle_bars >= settings_.delist_after && !market_.is_option(row_, asset);
  if (!expired && !delisted) return;
  for (Working& order : orders_of(asset)) {
    if (!order.finished)
      lapse(asset, order, expired ? ENVRACK_REASON_EXPIRED : ENVRACK_REASON_NOT_TRADING);
  }
  if (held(asset) == 0) return;
  book(asset, -held(asset), marks_[asset] * (expired ? 1 : settings_.delist_recovery), 0,
       expired ? "expiry" : "delisting");
}

}  // namespace envrack::simulated
