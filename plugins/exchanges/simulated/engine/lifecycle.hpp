// What happens to the thing that is traded: rolls, splits, dividends, expiry and delisting.
#pragma once

#include "engine.hpp"

namespace envrack::simulated {

/// Just before the open.
template <class Pack, EngineScope scope>
void Engine<Pack, scope>::change_terms(Symbol& symbol) {
  if (!any(symbol.quote.eventful)) return;
  Pack::run([&] {
    if (market_.roll_from != nullptr) roll(symbol, by_cell(market_.roll_from, symbol));
    if (!market_.splits.empty()) split(symbol, by_cell(market_.splits.data(), symbol));
    if (market_.dividends.empty()) return;
    const Real dividend = by_cell(market_.dividends.data(), symbol);
    charge(&symbol, 0.0 - symbol.held.quantity * dividend, "dividend", Moment::open);
  });
}

/// An isolated long whose loss at the open the venue has capped must not keep the dividend that
/// caused that loss. `held` and `charges` are from before the open's exits.
template <class Pack, EngineScope scope>
void Engine<Pack, scope>::reclaim_dividend(Symbol& symbol, const Real& held, const Real& charges) {
  Pack::run([&] {
    const Real received = greater(held, 0.0) * by_cell(market_.dividends.data(), symbol);
    charge(nullptr, lesser(received, charges - money_.balance.charges), "insurance", Moment::open);
  });
}

/// Where the bars change contract, moves the position, its bracket and its orders along.
template <class Pack, EngineScope scope>
void Engine<Pack, scope>::roll(Symbol& symbol, const Real& old_price) {
  const Mask on = old_price != 0.0;
  const Real new_price = mark(symbol);
  const Real quantity = symbol.held.quantity;
  const Mask held = on && quantity != 0.0;
  const auto price_of = [&](const Real& side, const Real& price) {
    const Real impact = settings_.has_impact ? impact_of(symbol, abs(quantity)) : Real(0.0);
    return fill_price(symbol, side, {price}, costs_.slippage + impact);
  };
  const Real exit = price_of(-sign_of(quantity), old_price);
  const Real entry = price_of(sign_of(quantity), new_price);
  const Real exit_fee = unit_fee(symbol, exit, Mask{});
  if (settings_.rolls) {
    book<Change::rolls>(symbol, held, -quantity, exit, old_price, exit_fee, nullptr, "roll");
    book<Change::enlarges>(symbol, held, quantity, entry, new_price,
                           unit_fee(symbol, entry, Mask{}), nullptr, "roll");
  } else {
    book<Change::reduces>(symbol, held, -quantity, exit, old_price, exit_fee, nullptr, "expiry");
  }
  move_levels(symbol, on, [&](const Real& level, const Real& /*direction*/) {
    return symbol.terms->tick.toward(level * new_price / old_price, Real(1.0));
  });
}

template <class Pack, EngineScope scope>
void Engine<Pack, scope>::split(Symbol& symbol, const Real& ratio) {
  const Mask on = ratio != 1.0;
  if (!any(on)) return;
  Accounting::split(symbol.held, ratio);
  const Real tidy = symbol.terms->lot.tidy(symbol.held.quantity, abs(symbol.held.quantity));
  symbol.held.quantity = choose(on && tidy != 0.0, tidy, symbol.held.quantity);
  if (settings_.has_impact) {
    symbol.taken = symbol.taken * ratio;
    symbol.quote.impact = symbol.quote.impact / sqrt(ratio);
  }
  move_levels(symbol, on, [&](const Real& level, const Real& direction) {
    return symbol.terms->tick.toward(level / ratio, direction);
  });
  for (Order* order : symbol.orders) {
    order->size = choose(Sizer(order->unit, 0.0).is_quantity, order->size * ratio, order->size);
    order->display = choose(order->started, order->display * ratio, order->display);
  }
  for_each_set(on, [&](std::size_t lane) {
    reporter_.split(first_ + lane, symbol.asset, Pack::get(ratio, lane));
  });
}

/// Replaces each price of the bracket and the orders with `moved(price, the way to round it)`.
template <class Pack, EngineScope scope>
template <class Move>
void Engine<Pack, scope>::move_levels(Symbol& symbol, const Mask& on, const Move& moved) {
  const auto move = [&](Real& level, const Real& direction) {
    const Real least = symbol.terms->tick.step();
    level = choose(on && level != 0.0, greater(moved(level, direction), least), level);
  };
  if (has_bracket(symbol)) {
    move(symbol.stop_loss, -sign_of(symbol.held.quantity));
    move(symbol.take_profit, sign_of(symbol.held.quantity));
  }
  for (Order* order : symbol.orders) {
    move(order->limit, -sign_of(order->size));
    move(order->stop, sign_of(order->size));
    order->changed = order->changed || on;
  }
}

/// Pays out a contract that has expired or a symbol that counts as delisted, with no fee.
template <class Pack, EngineScope scope>
void Engine<Pack, scope>::settle(Symbol& symbol) {
  const Whole patience(settings_.delist_after);
  const Whole longer = symbol.idle_bars + Whole(1);
  symbol.idle_bars =
      choose(tradable(symbol), Whole(0), choose(longer < patience, longer, patience));
  const Mask& expired = symbol.quote.expired;
  Mask delisted = symbol.idle_bars >= patience && !expired;
  if (has_options()) delisted = delisted && !symbol.quote.option[half()];
  if (!any(expired || delisted)) return;
  Pack::run([&] {
    basis_ = equity();
    for (Order* order : symbol.orders) {
      lapse(symbol, *order, expired, ENVRACK_REASON_EXPIRED);
      lapse(symbol, *order, delisted, ENVRACK_REASON_NOT_TRADING);
    }
    for (const bool expires : {true, false}) {
      const Mask on = (expires ? expired : delisted) && symbol.held.quantity != 0.0;
      if (!any(on)) continue;
      const Real price = mark(symbol) * (expires ? 1 : settings_.delist_recovery);
      book<Change::reduces>(symbol, on, -symbol.held.quantity, price, price, 0.0, nullptr,
                            expires ? "expiry" : "delisting");
    }
  });
}

}  // namespace envrack::simulated
