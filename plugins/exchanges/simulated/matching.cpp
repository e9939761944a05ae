// What becomes of an order: whether it trades, how much, and at what price.
#include <array>

#include "pricing.hpp"

namespace envrack::simulated {
namespace {

using kit::sign_of;

const char* cause_of(const Working& order) {
  constexpr std::array names{"market", "limit", "stop", "stop_limit", "market_on_close"};
  return order.display > 0 ? "iceberg" : names[order.type];
}

}  // namespace

/// Offers the present price to the orders that can take it, or with `closing_auction` to the
/// market-on-close orders of a day that has ended, whose other orders then expire. A portfolio
/// sells before it buys.
void Engine::sweep(bool closing_auction) {
  // A daily bar that ends at the bell is still the last of its day.
  const std::int64_t start = market_.starts[row_];
  const std::int64_t now =
      moment_ == Moment::close ? std::max(start + market_.period, market_.end(row_)) : start;
  for (const bool reduce_only : {true, false}) {
    if (reduce_only && market_.width == 1) continue;
    basis_ = equity();
    for (std::size_t asset = 0; asset < market_.width; ++asset) {
      for (Working& order : orders_of(asset)) {
        if (reduce_only && held(asset) == 0) break;
        const bool on_close = order.type == ENVRACK_ORDER_MARKET_ON_CLOSE;
        const bool takes_part = closing_auction           ? on_close && order.day_end <= now
                                : moment_ == Moment::open ? !on_close
                                                          : order.type == ENVRACK_ORDER_MARKET;
        if (takes_part && !order.finished) meet_price(asset, order, reduce_only);
        const bool immediate = takes_part && order.lifetime == ENVRACK_LIFETIME_IMMEDIATE_OR_CANCEL;
        if (!reduce_only && !order.finished &&
            (immediate || (closing_auction && order.day_end <= now))) {
          lapse(asset, order, ENVRACK_REASON_EXPIRED);
        }
      }
      if (!reduce_only && desks_[asset].orders > 0) forget_finished(asset);
    }
  }
}

/// At an open or a close.
void Engine::meet_price(std::size_t asset, Working& order, bool reduce_only) {
  if (!tradable(asset)) {
    if (!order.has_limit() && order.stop == 0) lapse(asset, order, ENVRACK_REASON_NOT_TRADING);
    return;
  }
  const double price = marks_[asset];
  if (!liquid(asset)) {
    order.finished = is_needless(asset, order);
    return;
  }
  const double side = sign_of(order.size);
  if (order.awaits_stop() && side * price < side * order.stop) return;
  order.triggered = true;
  if (order.has_limit() && side * price > side * level_for(asset, side, order.limit)) {
    order.resting = true;
    return;
  }
  if (order.display > 0 && order.visited) return;  // An iceberg refills once a bar.
  execute(asset, order,
          {.price = price,
           .slippage = order.resting ? 0 : settings_.slippage,
           .worst = order.limit,
           .maker = order.resting,
           .at_worst = order.resting && settings_.pessimistic_gaps},
          reduce_only);
}

/// Within the bar, where the price has reached the order's stop or limit.
void Engine::meet_level(std::size_t asset, Working& order, double level) {
  const double side = sign_of(order.size);
  const double before = held(asset);
  basis_ = equity();
  if (!order.awaits_stop()) {
    execute(asset, order, {.price = level, .worst = order.limit, .maker = true, .at_worst = true},
            false);
  } else if (!order.has_limit() || side * level <= side * level_for(asset, side, order.limit)) {
    execute(asset, order, {.price = level, .slippage = settings_.slippage, .worst = order.limit},
            false);
  }
  order.triggered = order.visited = true;
  order.resting = order.has_limit();
  if (held(asset) != before && held(asset) * side > 0) desks_[asset].entered_inside = true;
}

void Engine::execute(std::size_t asset, Working& order, const Offer& offer, bool reduce_only) {
  const double lot = market_.assets[asset].lot;
  const double before = held(asset);
  const double power = trading::buying_power(
      settings_.leverage, offer.maker ? settings_.maker_fee : settings_.taker_fee);
  const trading::Sizer sizer{order.unit, order.size};
  const double side = order.is_target() ? sizer.side(before, sizing_equity(asset, offer.price),
                                                     power, unit_value(asset, sizer, offer.price))
                                        : sign_of(order.size);
  if (reduce_only && before * side >= 0) return;
  const double price = fill_price(asset, side, offer);
  if (price <= 0) return lapse(asset, order, ENVRACK_REASON_NO_LIQUIDITY);
  const double value = unit_value(asset, sizer, price);
  const double equity = sizing_equity(asset, price);
  const double change = sizer.change(before, equity, power, value);
  const bool rebalances = order.unit == ENVRACK_UNIT_TARGET_FRACTION && !order.started;
  if (before == 0 && change == 0 && order.size != 0)
    return lapse(asset, order, ENVRACK_REASON_UNAFFORDABLE);
  if (!(change * side > 0) || (rebalances && settings_.band.holds(before, change, value))) {
    if (order.is_target())
      order.finished = true;
    else
      lapse(asset, order, ENVRACK_REASON_UNAFFORDABLE);
    return;
  }

  // Whole lots, except that a position can always be closed.
  double to_remove = std::abs(trading::part_removed(before, change));
  if (to_remove != std::abs(before)) to_remove = round_to(to_remove, lot, -1);
  double to_add = round_to(std::abs(trading::part_added(before, change)), lot, -1);
  if (to_remove == 0 && to_add == 0) {
    order.finished = true;
    const bool near_enough = order.started || (order.is_target() && before != 0);
    if (!near_enough) lapse(asset, order, ENVRACK_REASON_TOO_SMALL);
    return;
  }
  const double shown = order.started
                           ? order.display
                           : std::max(round_to(order.display * (to_remove + to_add), lot, -1), lot);
  double room = round_to(desks_[asset].room, lot, -1);
  // The last slice takes what rounding has left over.
  if (order.display > 0 && to_remove + to_add > shown * (1 + 1e-9)) room = std::min(room, shown);

  const double removed = std::min(to_remove, room);
  if (removed > 0) {
    desks_[asset].room -= removed;
    note_trade(order);
    book(asset, side * removed, price, unit_fee(asset, price, offer.maker), cause_of(order));
    if (order.is_target() && to_add > 0) {  // The fee has changed what the target comes to.
      to_add =
          round_to(std::abs(sizer.quantity(sizing_equity(asset, price), power, value)), lot, -1);
    }
  }
  double added = 0;
  const double addable = std::min(to_add, round_to(room - removed, lot, -1));
  if (removed == to_remove && addable > 0 && !reduce_only) {
    added = enter(asset, order, side * addable, price, offer.maker);
  }

  const double left = (to_remove - removed) + (to_add - added);
  if (left == 0) order.finished = true;

  if (!order.started || order.is_target()) return;
  order.size = side * left;
  if (order.display > 0) order.display = shown;
  order.unit = ENVRACK_UNIT_QUANTITY;
  order.resting = order.resting || (order.has_limit() && !reduce_only);
}

/// Opens or enlarges the position, as far as the account may. Returns the unsigned quantity.
double Engine::enter(std::size_t asset, Working& order, double wanted, double price, bool maker) {
  const double side = sign_of(wanted);
  if (side < 0 && !settings_.shorts) {
    lapse(asset, order, ENVRACK_REASON_NO_SHORT);
    return 0;
  }
  const double fee = unit_fee(asset, price, maker);
  const double most = affordable(asset, side, price, fee);
  double quantity = std::abs(wanted);
  const bool too_dear = quantity > most * (1 + 1e-9);
  if (too_dear) {
    const bool worth_it = settings_.trims && most > quantity * 1e-9;
    quantity = worth_it ? round_to(most, market_.assets[asset].lot, -1) : 0;
  }
  if (quantity > 0) {
    const bool first_entry = held(asset) == 0 || !order.started;
    desks_[asset].room -= quantity;
    note_trade(order);
    book(asset, side * quantity, price, fee, cause_of(order));
    if (first_entry) arm_bracket(asset, order, price);
  }
  if (too_dear) {
    order.started = order.started && (quantity > 0 || held(asset) != 0);  // Else no entry was made.
    lapse(asset, order, ENVRACK_REASON_UNAFFORDABLE);
  }
  return quantity;
}

void Engine::note_trade(Working& order) {
  if (!order.visited) books_.count_filled_order();
  order.started = order.visited = true;
}

/// Whether the order is a target that the position already meets.
bool Engine::is_needless(std::size_t asset, const Working& order) const {
  if (!order.is_target()) return false;
  const double quantity = held(asset);
  if (quantity == 0 || order.size == 0) return quantity == 0 && order.size == 0;
  const double price = marks_[asset];
  const trading::Sizer sizer{order.unit, order.size};
  const double value = unit_value(asset, sizer, price);
  const double change =
      sizer.change(quantity, sizing_equity(asset, price),
                   trading::buying_power(settings_.leverage, settings_.taker_fee), value);
  return change == 0 || (order.unit == ENVRACK_UNIT_TARGET_FRACTION && !order.started &&
                         settings_.band.holds(quantity, change, value));
}

/// `fee` is for each unit.
void Engine::book(std::size_t asset, double quantity, double price, double fee, const char* cause,
                  bool rolls) {
  const auto count = [&](double sign) {
    if (settings_.isolated) return;
    const Totals share = share_of(asset, marks_[asset]);
    totals_.worth += sign * share.worth;
    totals_.initial += sign * share.initial;
    totals_.maintenance += sign * share.maintenance;
  };
  count(-1);
  books_.fill(
      {asset, quantity, price, point(asset, price), std::abs(quantity) * fee, cause, time_});
  count(1);
  if (held(asset) != 0 || rolls) return;
  Desk& desk = desks_[asset];
  desk.stop_loss = desk.take_profit = 0;
  desk.stopped = desk.entered_inside = false;
}

}  // namespace envrack::simulated
