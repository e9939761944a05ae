// What becomes of an order: whether it trades, how much, and at what price.
#pragma once

#include "engine.hpp"

namespace envrack::simulated {

/// Offers the present price to the orders that can take it, or with `closing_auction` to the
/// market-on-close orders of a day that has ended, whose other orders then expire. A portfolio
/// sells before it buys.
template <class Pack, EngineScope scope>
void Engine<Pack, scope>::sweep(bool closing_auction) {
  if (!has_orders_) return;
  Pack::run([this, closing_auction] {
    Whole now(0);
    if (closing_auction) now = by_row(market_.starts);
    if (closing_auction && moment_ == Moment::close) {
      const Whole full = now + Whole(model_.least_bar_length);
      const Whole end = by_row(market_.ends);
      now = choose(full > end, full, end);
    }
    bool orders_left = false;
    for (int pass = assets() > 1 ? 0 : 1; pass < 2; ++pass) {
      const bool exits_only = pass == 0;
      if (assets() > 1) basis_ = equity();
      for (Symbol& symbol : symbols()) {
        if (assets() > 1 && !closing_auction) {
          fetch_ahead(2 * pass, symbol.asset);
          fetch_ahead(2 * pass + 1, symbol.asset);
        }
        for (Order* const slot : symbol.orders) {
          Order& order = *slot;
          const Mask due = closing_auction ? order.ends_with_day() && order.day_end <= now : Mask{};
          const Mask takes_part =
              closing_auction ? order.is_on_close() && due
              : moment_ == Moment::open
                  ? !order.is_on_close()
                  : !(order.is_on_close() || order.has_limit() || order.has_stop());
          Mask on = order.live && takes_part;
          if (exits_only) on = on && symbol.held.quantity != 0.0;
          if (any(on)) meet_price(symbol, order, on, exits_only);
          if (exits_only || !any(order.live)) continue;
          lapse(symbol, order, due || (takes_part && order.is_immediate()), ENVRACK_REASON_EXPIRED);
          orders_left = true;
        }
      }
    }
    has_orders_ = orders_left;
  });
}

/// At an open or a close.
template <class Pack, EngineScope scope>
void Engine<Pack, scope>::meet_price(Symbol& symbol, Order& order, Mask on, bool exits_only) {
  if (const Mask open = tradable(symbol) && liquid(symbol); any(on && !open)) {
    Pack::run([&, on] {
      const Mask needless = on && tradable(symbol) && !open && is_needless(symbol, order);
      order.live = order.live && !needless;
      lapse(symbol, order, on && !tradable(symbol) && !order.has_limit() && !order.has_stop(),
            ENVRACK_REASON_NOT_TRADING);
    });
    on = on && open;
  }
  Offer offer{.price = mark(symbol), .slippage = costs_.slippage};
  if (any(on && (order.has_limit() || order.has_stop()))) {
    const Real side = sign_of(order.size);
    on = on && (!order.awaits_stop() || reaches(offer.price, order.stop, side));
    const Mask waits = on && order.has_limit() &&
                       !reaches(offer.price, level_for(symbol, side, order.limit), -side);
    order.changed = order.changed || (on && order.awaits_stop()) || (waits && !order.resting);
    order.triggered = order.triggered || (on && order.has_stop());
    order.resting = order.resting || waits;
    on = on && !waits && !(order.is_iceberg() && order.visited);  // An iceberg refills once a bar.
    lapse(symbol, order, on && order.post_only() && !order.resting, ENVRACK_REASON_POST_ONLY);
    on = on && order.live;
    offer.slippage = choose(order.resting, 0.0, offer.slippage);
    offer.limited = order.has_limit();
    offer.maker = order.resting;
    offer.at_limit = settings_.pessimistic_gaps ? order.resting : Mask{};
    offer.limit = order.limit;
    offer.furthest = offer.price;
  }
  if (any(on)) execute(symbol, order, on, offer, exits_only);
}

/// Works out the price and the size of the trade.
template <class Pack, EngineScope scope>
void Engine<Pack, scope>::execute(Symbol& symbol, Order& order, Mask on, const Offer& offer,
                                  bool exits_only) {
  const Real before = symbol.held.quantity;
  const Real power = choose(offer.maker, costs_.maker_power, costs_.taker_power);
  const Sizer sizer(order.unit, order.size);
  Real price = offer.price;
  Real value = unit_value(symbol, sizer, power, price);
  Real equity = sizing_equity(symbol, price);
  const bool slips = model_.has_friction || settings_.has_impact;
  Real side = 0.0;
  const auto reprice = [&](const Real& slippage) {
    price = fill_price(symbol, side, offer, slippage);
    value = unit_value(symbol, sizer, power, price);
    equity = sizing_equity(symbol, price);
  };
  if (slips) {
    side = choose(sizer.is_target, sizer.side(before, equity, power, value), sign_of(order.size));
    reprice(offer.slippage);
  } else if (any(offer.limited)) {
    side = sign_of(order.size);
    reprice(0.0);
  }
  Real change = sizer.change(before, equity, power, value);
  if (!slips) side = change;
  if (exits_only) {
    on = on && before * side < 0.0;
    if (!any(on)) return;
  }
  if (settings_.has_impact) {
    // The size sets the price and the price the size, but only weakly.
    for (int round = 0; round < 2; ++round) {
      const auto [to_remove, to_add] =
          trading::in_lots(symbol.terms->lot, symbol.held.quantity, change);
      Mask opens = exits_only ? Mask{} : !order.reduce_only();
      if (!settings_.margin.shorts) opens = opens && side > 0.0;
      const Real wanted = to_remove + choose(opens, to_add, 0.0);
      const Real room = symbol.terms->lot.down(room_for(symbol, side, offer));
      const Real slice = choose(order.is_iceberg(), shown_of(symbol, order, wanted), wanted);
      const Real quantity = lesser(lesser(wanted, slice), room);
      reprice(offer.slippage + impact_of(symbol, quantity));
      change = sizer.change(before, equity, power, value);
    }
  }

  const Mask rebalances = sizer.is_target && sizer.is_fraction && !order.started;
  const Mask moves =
      change * side > 0.0 && !(rebalances && settings_.band.suppresses(before, change, value));
  const Mask worthless = !(price > 0.0);
  const Mask penniless = !sizer.is_target || (before == 0.0 && change == 0.0 && order.size != 0.0);
  if (any(on && (worthless || (!moves && penniless)))) {
    lapse(symbol, order, on && worthless, ENVRACK_REASON_NO_LIQUIDITY);
    lapse(symbol, order, on && !moves && penniless, ENVRACK_REASON_UNAFFORDABLE);
  }
  order.live = order.live && (!on || moves);
  on = on && order.live;
  if (any(on)) trade(symbol, order, on, offer, price, change, value, power, exits_only);
}

/// The slice that an iceberg of this quantity shows.
template <class Pack, EngineScope scope>
typename Pack::Real Engine<Pack, scope>::shown_of(const Symbol& symbol, const Order& order,
                                                  const Real& quantity) const {
  const trading::Grid& lot = symbol.terms->lot;
  return choose(order.started, order.display,
                greater(lot.down(order.display * quantity), lot.step()));
}

/// Carries out as much of a `change` of the position as lots, room and the account allow.
template <class Pack, EngineScope scope>
void Engine<Pack, scope>::trade(Symbol& symbol, Order& order, const Mask& on, const Offer& offer,
                                const Real& price, const Real& change, const Real& value,
                                const Real& power, bool exits_only) {
  const trading::Grid& lot = symbol.terms->lot;
  const Real before = symbol.held.quantity;
  const Real side = choose(change > 0.0, 1.0, -1.0);
  auto [to_remove, to_add] = trading::in_lots(symbol.terms->lot, symbol.held.quantity, change);
  if (lot) {
    const Mask too_small = on && to_remove == 0.0 && to_add == 0.0;
    const Mask near_enough = order.started || (order.is_target() && before != 0.0);
    lapse(symbol, order, too_small && !near_enough, ENVRACK_REASON_TOO_SMALL);
  }

  Real removed = to_remove;
  Real room = endless;
  Real shown = 0.0;
  const bool rationed =
      settings_.volume_share > 0 || settings_.has_impact || any(order.is_iceberg());
  if (rationed) {
    const Real whole = to_remove + to_add;
    shown = shown_of(symbol, order, whole);
    room = lot.down(room_for(symbol, side, offer));
    // The last slice takes what rounding has left over.
    room = choose(order.is_iceberg() && whole > shown * (1 + 1e-9), lesser(room, shown), room);
    removed = fit(to_remove, room);
    room =
        lot.down(choose(room > removed * (1 + trading::rounding_error), room - removed, 0.0), room);
  }

  const Real fee = unit_fee(symbol, price, offer.maker);
  const Real mid = mid_of(symbol, side, offer);
  const Mask begun = order.started;
  if (const Mask removes = on && removed > 0.0; any(removes)) {
    note_trade(order, removes);
    book<Change::reduces>(symbol, removes, side * removed, price, mid, fee, &order);
    // The fee has changed what a target comes to.
    if (const Mask reverses = removes && order.is_target() && to_add > 0.0; any(reverses)) {
      const Real target =
          Sizer(order.unit, order.size).quantity(sizing_equity(symbol, price), power, value);
      to_add = choose(reverses, lot.down(abs(target)), to_add);
    }
  }
  Real added = 0.0;
  Real addable = lesser(to_add, room);
  if ((settings_.volume_share > 0 || settings_.has_impact) && !settings_.trims &&
      any(offer.limited)) {
    // A limit order has most room in the bars that go against it, and must not be let off those as
    // too dear. So it is judged whole until it has begun, and then gets all that it can pay for.
    const Real most = spare_at(symbol, price) / (unit_margin(symbol, side, price, true) + fee);
    const Real slice = choose(order.display > 0.0, lesser(to_add, shown), to_add);
    const Real judged = choose(begun, addable, slice);
    const Mask too_dear = offer.limited && addable > 0.0 && trading::exceeds(judged, most);
    const Mask in_part = begun && lot.down(most) > addable * 1e-9;
    addable = choose(too_dear, choose(in_part, lot.down(most), judged), addable);
  }
  const Mask opens = on && removed == to_remove && to_add > 0.0;
  lapse(symbol, order, opens && order.reduce_only(), ENVRACK_REASON_REDUCE_ONLY);
  if (const Mask adds = opens && addable > 0.0 && !order.reduce_only(); !exits_only && any(adds)) {
    added = enter(symbol, order, adds, side, addable, price, mid, fee);
  }

  const Real left = (to_remove - removed) + (to_add - added);
  order.live = order.live && !(on && left == 0.0);
  const Mask goes_on = on && order.live && order.started;
  if (!any(goes_on)) return;
  const Mask rest = goes_on && !order.is_target();
  order.changed = order.changed || goes_on;
  order.size = choose(rest, side * left, order.size);
  order.unit = choose(rest, Whole(ENVRACK_UNIT_QUANTITY), order.unit);
  order.display = choose(rest && order.is_iceberg(), shown, order.display);
  if (!exits_only) order.resting = order.resting || (rest && order.has_limit());
}

/// Opens or enlarges the position, as far as the account may. Quantities are unsigned.
template <class Pack, EngineScope scope>
typename Pack::Real Engine<Pack, scope>::enter(Symbol& symbol, Order& order, Mask on,
                                               const Real& side, const Real& wanted,
                                               const Real& price, const Real& mid,
                                               const Real& fee) {
  if (!settings_.margin.shorts) {
    lapse(symbol, order, on && side < 0.0, ENVRACK_REASON_NO_SHORT);
    on = on && side > 0.0;
  }
  const Real spare = spare_at(symbol, price);
  const Real each = unit_margin(symbol, side, price, true) + fee;
  const Mask too_dear = on && trading::exceeds(wanted * each, spare);
  Real quantity = choose(on && !too_dear, wanted, 0.0);
  if (settings_.trims && any(too_dear)) {
    const Real most = trading::affordable_quantity(spare, each, wanted);
    quantity = choose(too_dear, symbol.terms->lot.down(most), quantity);
  }
  if (const Mask enters = quantity > 0.0; any(enters)) {
    const Mask arms =
        enters && order.has_bracket() && (symbol.held.quantity == 0.0 || !order.started);
    note_trade(order, enters);
    book<Change::enlarges>(symbol, enters, side * quantity, price, mid, fee, &order);
    if (any(arms)) arm_bracket(symbol, order, arms, price);
  }
  if (any(too_dear)) {  // If it has only closed a position, no entry was made.
    order.started = order.started && (!too_dear || symbol.held.quantity != 0.0);
    lapse(symbol, order, too_dear, ENVRACK_REASON_UNAFFORDABLE);
  }
  return quantity;
}

template <class Pack, EngineScope scope>
void Engine<Pack, scope>::note_trade(Order& order, const Mask& on) {
  money_.filled_orders = money_.filled_orders + one_if(on && !order.visited);
  order.started = order.started || on;
  order.visited = order.visited || on;
}

/// Ends an order that could not do all that it was sent to do.
template <class Pack, EngineScope scope>
void Engine<Pack, scope>::lapse(Symbol& symbol, Order& order, const Mask& on, int reason) {
  const Mask ends = on && order.live;
  if (!any(ends)) return;
  Pack::run([this, &symbol, &order, ends, reason] {
    order.live = order.live && !ends;
    if (rehearsals_ > 0) return;
    for_each_set(ends && order.started, [&](std::size_t lane) {
      reporter_.trimmed(first_ + lane, symbol.asset, reason, Pack::get(order.number, lane));
    });
    Mask refused = ends && !order.started;
    if (any(refused && order.is_target())) refused = refused && !is_needless(symbol, order);
    for_each_set(refused, [&](std::size_t lane) {
      reporter_.rejected(first_ + lane, symbol.asset, reason, Pack::get(order.number, lane));
    });
  });
}

/// Whether the order is a target that the position already meets.
template <class Pack, EngineScope scope>
typename Pack::Mask Engine<Pack, scope>::is_needless(const Symbol& symbol,
                                                     const Order& order) const {
  const Real& quantity = symbol.held.quantity;
  const Sizer sizer(order.unit, order.size);
  const Real value = unit_value(symbol, sizer, costs_.taker_power, mark(symbol));
  const Real change =
      sizer.change(quantity, sizing_equity(symbol, mark(symbol)), costs_.taker_power, value);
  const Mask near = change == 0.0 || (sizer.is_fraction && !order.started &&
                                      settings_.band.suppresses(quantity, change, value));
  return sizer.is_target &&
         ((quantity == 0.0 && order.size == 0.0) || (quantity != 0.0 && order.size != 0.0 && near));
}

}  // namespace envrack::simulated
