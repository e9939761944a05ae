// Books fills, and what it costs to hold a position.
#pragma once

#include "engine.hpp"

namespace envrack::simulated {

/// `quantity` is signed as the trade is, and `fee` is for each unit. A fill has an order or a
/// cause.
template <class Pack, EngineScope scope>
template <typename Engine<Pack, scope>::Change change>
void Engine<Pack, scope>::book(Symbol& symbol, const Mask& on, const Real& quantity,
                               const Real& price, const Real& mid, const Real& fee,
                               const Order* order, const char* cause) {
  const Real traded = choose(on, quantity, 0.0);
  const Real at = choose(on, price, 0.0);
  const Real paid = choose(on, abs(quantity) * fee, 0.0);
  const Real point_value = point(symbol, at);
  Real forgiven = 0.0;
  if constexpr (change == Change::enlarges) {
    settings_.accounting.enlarge(money_.balance, symbol.held, traded, at, point_value, paid);
  } else {
    forgiven = settings_.accounting.reduce(money_.balance, symbol.held, -traded, at, point_value,
                                           paid, change == Change::rolls);
  }
  if (const trading::Grid& lot = symbol.terms->lot; lot) {
    const Real tidy = lot.tidy(symbol.held.quantity, abs(symbol.held.quantity) + 2.0 * abs(traded));
    symbol.held.quantity = choose(on && tidy != 0.0, tidy, symbol.held.quantity);
  }
  if (settings_.volume_share > 0 && order != nullptr) {
    symbol.room = symbol.room - choose(own_room_, 0.0, abs(traded));
  }
  if (settings_.has_impact) symbol.taken = symbol.taken + abs(traded);
  if constexpr (change == Change::reduces) {
    const Mask held = symbol.held.quantity != 0.0;
    symbol.entered_inside = symbol.entered_inside && held;
    if (has_bracket(symbol)) {
      symbol.stop_loss = choose(held, symbol.stop_loss, 0.0);
      symbol.take_profit = choose(held, symbol.take_profit, 0.0);
      symbol.stopping = symbol.stopping && held;
    }
  }
  if (!settings_.isolated) {
    const MarginTotals<Real> share = share_of(symbol, mark(symbol));
    MarginTotals<Real>& totals = money_.totals;
    totals.worth = totals.worth + (share.worth - symbol.share.worth);
    totals.initial = totals.initial + (share.initial - symbol.share.initial);
    totals.maintenance = totals.maintenance + (share.maintenance - symbol.share.maintenance);
    symbol.share = share;
  }
  if (!recording()) return;
  const std::array<Real, 6> values{traded, at, point_value, paid, forgiven, mid};
  for_each_set(on, [&](std::size_t lane) {
    const auto of = [lane](const auto& pack) { return Pack::get(pack, lane); };
    reporter_.fill(
        first_ + lane, symbol.asset, moment_,
        {of(values[0]), of(values[1]), of(values[2]), of(values[3]), of(values[4]), of(values[5]),
         order != nullptr ? trading::fill_cause(of(order->type), of(order->display) > 0) : cause,
         order != nullptr ? of(order->number) : 0});
  });
}

/// To a position, or with no symbol to the account. With no cause, the caller reports it.
template <class Pack, EngineScope scope>
void Engine<Pack, scope>::charge(Symbol* symbol, const Real& amount, const char* cause,
                                 Moment due) {
  if (symbol != nullptr) {
    Accounting::charge(money_.balance, symbol->held, amount);
  } else {
    Accounting::charge(money_.balance, amount);
  }
  if (!recording() || cause == nullptr) return;
  const Real amounts = amount;
  for_each_set(amounts != 0.0, [&](std::size_t lane) {
    reporter_.charge(first_ + lane, symbol != nullptr ? symbol->asset : Reporter::no_asset, due,
                     Pack::get(amounts, lane), cause);
  });
}

/// For the gap before the open, or for the bar up to its close, at the newest closes.
template <class Pack, EngineScope scope>
void Engine<Pack, scope>::charge_carry(Moment until) {
  Pack::run([this, until] {
    const Carry& carry = model_.carry;
    if (!carry.spans.empty()) {
      const Real years =
          Pack::gather([&](std::size_t lane) { return &carry.spans[rows_[lane]].years[half()]; });
      if (any(years > 0.0)) charge_interest(until, years);
    }
    if (!carry.funds()) return;
    if (const Output<double> funded = model_.state.funded[half()]) {
      store_by_symbol(funded, [](Symbol& s) -> Real& { return s.held.quantity; });
    }
    for (Symbol& symbol : symbols()) {
      const Real& rate = symbol.quote.funding[half()];
      if (!any(rate != 0.0) && !recording()) continue;
      const Real value = symbol.held.quantity * mark(symbol) * point(symbol, mark(symbol));
      charge(&symbol, value * rate + 0.0, nullptr, until);
      if (!recording()) continue;
      for_each_set(value != 0.0, [&](std::size_t lane) {
        reporter_.funding(first_ + lane, symbol.asset, until, Pack::get(value, lane));
      });
    }
  });
}

template <class Pack, EngineScope scope>
void Engine<Pack, scope>::charge_interest(Moment until, const Real& years) {
  const Carry& carry = model_.carry;
  const auto value_of = [&](const Symbol& symbol) {
    return symbol.held.quantity * mark(symbol) * point(symbol, mark(symbol));
  };
  const Real cash = money_.balance.cash;
  if (!settings_.isolated && carry.borrow_rate > 0) {
    charge(nullptr, greater(-cash, 0.0) * carry.borrow_rate * years, "interest", until);
  }
  if (carry.cash_rate > 0) {
    Real idle = cash;
    if (settings_.credits_shorts) {  // What a short sale brought in is not idle.
      for (const Symbol& symbol : symbols()) idle = idle + lesser(value_of(symbol), 0.0);
    }
    charge(nullptr, 0.0 - greater(idle, 0.0) * carry.cash_rate * years, "cash_interest", until);
  }
  Real nights = 0.0;
  if (carry.swaps) {
    nights =
        Pack::gather([&](std::size_t lane) { return &carry.spans[rows_[lane]].nights[half()]; });
  }
  for (Symbol& symbol : symbols()) {
    const Real& quantity = symbol.held.quantity;
    if (carry.short_rate > 0) {
      charge(&symbol, greater(-value_of(symbol), 0.0) * carry.short_rate * years, "short_interest",
             until);
    }
    if (settings_.isolated && carry.borrow_rate > 0) {
      const Real borrowed =
          greater(quantity, 0.0) * symbol.held.entry * (1 - settings_.initial_rate);
      charge(&symbol, borrowed * carry.borrow_rate * years, "interest", until);
    }
    if (!any(nights > 0.0)) continue;
    const Real rate =
        choose(quantity > 0.0, carry.swap_long[symbol.asset], carry.swap_short[symbol.asset]);
    charge(&symbol, 0.0 - abs(value_of(symbol)) * rate * nights / 365.0, "swap", until);
  }
}

}  // namespace envrack::simulated
