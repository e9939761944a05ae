// What closes a position without an order: its bracket and its margin.
#pragma once

#include "engine.hpp"

namespace envrack::simulated {

/// Under account-wide margin, the price at which a margin call comes if nothing else moves.
template <class Pack, EngineScope scope>
typename Pack::Real Engine<Pack, scope>::liquidation_price(const Symbol& symbol) const {
  if (settings_.isolated) {
    return settings_.accounting.liquidation_price(symbol.held, money_.balance.cash);
  }
  const Asset& terms = *symbol.terms;
  const Real& quantity = symbol.held.quantity;
  const Real spare = equity() - money_.totals.maintenance;
  Real price;
  if (general && terms.conversion == Asset::Conversion::inverse_price) {
    const Real inverse =
        1.0 / mark(symbol) + spare / (quantity * terms.multiplier * symbol.held.entry);
    price = choose(inverse > 0.0, 1.0 / inverse, 0.0);
  } else {
    const double rate = terms.initial_margin > 0 ? 0 : settings_.margin.maintenance_rate;
    price =
        mark(symbol) - spare / ((quantity - abs(quantity) * rate) * point(symbol, mark(symbol)));
  }
  Mask exists = quantity != 0.0 && price > mark(symbol) * 1e-9;
  if (has_options()) exists = exists && !symbol.quote.option[half()];
  return choose(exists, price, 0.0);
}

/// The highs and lows of several assets did not happen at once, so a portfolio's margin is checked
/// at opens and closes alone.
template <class Pack, EngineScope scope>
typename Pack::Real Engine<Pack, scope>::trigger_of_liquidation(const Symbol& symbol) const {
  return assets() == 1 ? liquidation_price(symbol) : Real(0.0);
}

/// Whether prices from `low` to `high` could close the position.
template <class Pack, EngineScope scope>
typename Pack::Mask Engine<Pack, scope>::exit_in_reach(const Symbol& symbol, const Real& low,
                                                       const Real& high) const {
  if (assets() > 1 && !has_bracket(symbol)) return Mask{};
  const Mask is_long = symbol.held.quantity > 0.0;
  const Real against = choose(is_long, -1.0, 1.0);
  const Real worst = choose(is_long, low, high);
  const auto is_reached = [&](const Real& level) {
    return level > 0.0 && reaches(worst, level, against);
  };
  Mask reached = is_reached(trigger_of_liquidation(symbol));
  if (has_bracket(symbol)) {
    const Real target = level_for(symbol, against, symbol.take_profit);
    reached = reached || symbol.stopping || is_reached(symbol.stop_loss) ||
              (symbol.take_profit > 0.0 && reaches(choose(is_long, high, low), target, -against));
  }
  return reached && tradable(symbol);
}

template <class Pack, EngineScope scope>
void Engine<Pack, scope>::arm_bracket(Symbol& symbol, const Order& order, const Mask& on,
                                      const Real& price) {
  symbol.bracketed = has_brackets_ = true;
  const Real side = sign_of(symbol.held.quantity);
  const auto level = [&](const Real& distance, const Real& direction) {
    const Real rounded = symbol.terms->tick.toward(price * (1.0 + direction * distance), direction);
    return choose(distance == 0.0, 0.0, greater(rounded, 0.0));
  };
  symbol.stop_loss = choose(on, level(order.stop_loss, -side), symbol.stop_loss);
  symbol.take_profit = choose(on, level(order.take_profit, side), symbol.take_profit);
  symbol.stopping = symbol.stopping && !on;
}

/// The price has gone against the position as far as `reached`: by a jump if it has `gapped`, and
/// else through every price between.
template <class Pack, EngineScope scope>
void Engine<Pack, scope>::exit_against(Symbol& symbol, const Mask& on, const Real& reached,
                                       bool gapped) {
  if (!any(on) || (assets() > 1 && !has_bracket(symbol))) return;
  Pack::run([&] {
    const Real side = sign_of(symbol.held.quantity);
    const auto is_reached = [&](const Real& level) {
      return on && level > 0.0 && reaches(reached, level, -side);
    };
    const auto price_at = [&](const Real& level) {
      return gapped ? reached : lesser(greater(level, symbol.quote.low), symbol.quote.high);
    };
    Real floor = trigger_of_liquidation(symbol);
    if (has_bracket(symbol)) {
      const Mask too_late =
          gapped ? is_reached(floor) : is_reached(floor) && side * symbol.stop_loss <= side * floor;
      const Mask resumes = gapped ? on && symbol.stopping : Mask{};
      const Mask stops = (is_reached(symbol.stop_loss) || resumes) && liquid(symbol) && !too_late;
      if (any(stops)) {
        symbol.stopping = symbol.stopping || stops;
        leave_bracket(symbol, stops, {price_at(symbol.stop_loss), costs_.stop_loss_slippage},
                      "stop_loss");
        floor = trigger_of_liquidation(symbol);
      }
    }
    liquidate(symbol, is_reached(floor), price_at(floor));
  });
}

/// The same for a move in the position's favour.
template <class Pack, EngineScope scope>
void Engine<Pack, scope>::exit_in_favour(Symbol& symbol, const Mask& on, const Real& reached,
                                         bool gapped) {
  if (!has_bracket(symbol)) return;
  const Real side = sign_of(symbol.held.quantity);
  const Mask takes = on && symbol.take_profit > 0.0 && liquid(symbol) &&
                     reaches(reached, level_for(symbol, -side, symbol.take_profit), side);
  if (!any(takes)) return;
  const Real best = choose(side > 0.0, symbol.quote.high, symbol.quote.low);
  leave_bracket(symbol, takes,
                {.price = reached,
                 .limited = every_lane(),
                 .maker = every_lane(),
                 .at_limit = gapped ? Mask{} : every_lane(),
                 .limit = symbol.take_profit,
                 .furthest = gapped ? reached
                                    : choose(symbol.entered_inside,
                                             symbol.quote.price[index_of(Moment::close)], best)},
                "take_profit");
}

template <class Pack, EngineScope scope>
void Engine<Pack, scope>::exit_at_open(Symbol& symbol) {
  const Mask on = exit_in_reach(symbol, mark(symbol), mark(symbol));
  if (!any(on)) return;
  Pack::run([this, &symbol, on] {
    exit_against(symbol, on, mark(symbol), true);
    if (!settings_.pessimistic_gaps) exit_in_favour(symbol, on, mark(symbol), true);
  });
}

template <class Pack, EngineScope scope>
void Engine<Pack, scope>::leave_bracket(Symbol& symbol, const Mask& on, const Offer& offer,
                                        const char* cause) {
  Pack::run([&] {
    const Real side = -sign_of(symbol.held.quantity);
    Real quantity = abs(symbol.held.quantity);
    Real slippage = offer.slippage;
    if (settings_.volume_share > 0 || settings_.has_impact) {
      quantity = fit(quantity, symbol.terms->lot.down(room_for(symbol, side, offer)));
    }
    if (settings_.has_impact) slippage = slippage + impact_of(symbol, quantity);
    const Real price = fill_price(symbol, side, offer, slippage);
    const Mask leaves = on && quantity > 0.0 && price > 0.0;
    if (settings_.volume_share > 0) symbol.room = symbol.room - choose(leaves, quantity, 0.0);
    money_.filled_orders = money_.filled_orders + one_if(leaves);
    book<Change::reduces>(symbol, leaves, side * quantity, price, mid_of(symbol, side, offer),
                          unit_fee(symbol, price, offer.maker), nullptr, cause);
    for (Order* order : symbol.orders) {  // What is left of the entry must not reopen it.
      lapse(symbol, *order,
            leaves && order->started && order->has_bracket() && order->size * side < 0.0,
            ENVRACK_REASON_CANCELLED);
    }
  });
}

template <class Pack, EngineScope scope>
void Engine<Pack, scope>::liquidate(Symbol& symbol, const Mask& on, const Real& price) {
  if (!any(on)) return;
  Pack::run([this, &symbol, on, price] {
    const Real quantity = symbol.held.quantity;
    const Real side = sign_of(quantity);
    const Real slippage = settings_.has_impact ? impact_of(symbol, abs(quantity)) : Real(0.0);
    const Real exit = greater(fill_price(symbol, -side, {price}, slippage), 0.0);
    const Real charged_at =
        settings_.accounting.liquidation_fee_price(symbol.held, exit, costs_.taker_fee);
    if (rehearsals_ == 0) {
      std::int64_t* counts = column(model_.account.liquidations);
      Pack::store(counts, Pack::load(counts) + one_if(on));
    }
    book<Change::reduces>(symbol, on, -quantity, exit, price, unit_fee(symbol, charged_at, Mask{}),
                          nullptr, "liquidation");
  });
}

/// Closes all that can be traded, if the account has less than its positions need.
template <class Pack, EngineScope scope>
void Engine<Pack, scope>::call_margin() {
  if (settings_.isolated) return;
  const Mask called = equity() < money_.totals.maintenance;
  if (!any(called)) return;
  for (Symbol& symbol : symbols()) {
    liquidate(symbol, called && symbol.held.quantity != 0.0 && tradable(symbol), mark(symbol));
  }
}

}  // namespace envrack::simulated
