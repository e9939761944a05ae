// Moves a pack's accounts between their signals and the engine.
#pragma once

#include "engine.hpp"

namespace envrack::simulated {

template <class Pack, EngineScope scope>
void Engine<Pack, scope>::load_account() {
  const trading::Account& account = model_.account;
  money_.balance = {Pack::load(column(account.cash)), Pack::load(column(account.fees)),
                    Pack::load(column(account.charges)), Pack::load(column(account.closed_trades)),
                    Pack::load(column(account.winning_trades))};
  money_.filled_orders = Pack::load(column(account.filled_orders));
  load_by_symbol(account.position, [](Symbol& s) -> Real& { return s.held.quantity; });
  load_by_symbol(account.entry_price, [](Symbol& s) -> Real& { return s.held.entry; });
  load_by_symbol(account.trade_profit, [](Symbol& s) -> Real& { return s.held.profit; });
  load_by_symbol(account.holding_time, [](Symbol& s) -> Whole& { return s.held.bars; });
  if (settings_.volume_share > 0) {
    load_by_symbol(model_.state.room, [](Symbol& s) -> Real& { return s.room; });
  }
  for (Symbol& symbol : symbols()) {
    symbol.orders.clear();
    symbol.bracketed = false;
    if (general) {
      symbol.stop_loss = symbol.take_profit = 0.0;
      symbol.stopping = Mask{};
    }
    symbol.entered_inside = Mask{};
    if (settings_.has_impact) symbol.taken = 0.0;
  }
  slots_used_ = 0;
  had_orders_ = has_orders_ = has_timed_orders_ = has_brackets_ = false;
  if (has_idle_ || any(Pack::load(column(model_.state.contents)) != Whole(0))) {
    Pack::run([this] { load_exits_and_orders(); });
  }
}

template <class Pack, EngineScope scope>
void Engine<Pack, scope>::load_exits_and_orders() {
  const VenueState& state = model_.state;
  const Whole contents = Pack::load(column(state.contents));
  const auto has = [&](VenueState::Contents part) {
    return any((contents & Whole(part)) != Whole(0));
  };
  has_idle_ = has_idle_ || has(VenueState::idle_symbols);
  if (has_idle_) load_by_symbol(state.idle_bars, [](Symbol& s) -> Whole& { return s.idle_bars; });
  has_brackets_ = general && has(VenueState::brackets);
  if (has_brackets_) {
    load_by_symbol(state.stop_loss, [](Symbol& s) -> Real& { return s.stop_loss; });
    load_by_symbol(state.take_profit, [](Symbol& s) -> Real& { return s.take_profit; });
    load_by_symbol(state.stopping, [](Symbol& s) -> Whole& { return s.whole; });
    for (Symbol& symbol : symbols()) {
      symbol.stopping = symbol.whole != Whole(0);
      symbol.bracketed = any(symbol.stop_loss != 0.0 || symbol.take_profit != 0.0);
    }
  }
  had_orders_ = has(VenueState::orders);
  if (!had_orders_) return;
  load_by_symbol(state.working.counts, [](Symbol& s) -> Whole& { return s.whole; });
  for (Symbol& symbol : symbols()) load_orders(symbol);
}

template <class Pack, EngineScope scope>
void Engine<Pack, scope>::load_orders(Symbol& symbol) {
  const trading::WorkingOrders& working = model_.state.working;
  const OrderExtras* order_extras = (*lanes_)[model_.state.order_extras];
  for (std::size_t index = 0; index < working.capacity(); ++index) {
    const Mask live = Whole(static_cast<std::int64_t>(index)) < symbol.whole;
    if (!any(live)) return;
    Order& order = new_slot(symbol);
    const auto places = [&](const auto* values) {
      const auto* first = values + working.place(first_, symbol.asset, index);
      const std::size_t stride = working.place(1, 0, 0);
      return [first, stride](std::size_t lane) { return first + lane * stride; };
    };
    const auto read = [&](auto signal) { return Pack::gather(places((*lanes_)[signal])); };
    const auto extras = places(order_extras);
    order.size = read(working.sizes);
    order.unit = read(working.units);
    order.type = read(working.types);
    order.number = read(working.ids);
    order.limit = read(working.limits);
    order.stop = read(working.stops);
    const Whole marks = Pack::gather([&](std::size_t lane) { return &extras(lane)->marks; });
    const auto has = [&](OrderExtras::Mark mark) { return (marks & Whole(mark)) != Whole(0); };
    order.lifetime = marks & Whole(OrderExtras::lifetime);
    order.flags = Whole(0);
    order.display = order.stop_loss = order.take_profit = 0.0;
    if (any(has(OrderExtras::has_more))) {
      order.flags = read(working.flags);
      order.display = Pack::gather([&](std::size_t lane) { return &extras(lane)->display; });
      order.stop_loss = Pack::gather([&](std::size_t lane) { return &extras(lane)->stop_loss; });
      order.take_profit =
          Pack::gather([&](std::size_t lane) { return &extras(lane)->take_profit; });
    }
    order.read_terms();
    order.live = live;
    order.triggered = has(OrderExtras::triggered);
    order.resting = has(OrderExtras::resting);
    order.started = has(OrderExtras::started);
    order.visited = Mask{};
    if (!any(live && order.ends_with_day())) continue;
    has_timed_orders_ = true;
    order.day_end = Pack::gather([&](std::size_t lane) { return &extras(lane)->day_end; });
  }
}

template <class Pack, EngineScope scope>
void Engine<Pack, scope>::store_account() {
  const trading::Account& account = model_.account;
  trading::ValuationOf<Real> valuation{money_.balance.cash};
  bool orders_left = false;
  for (Symbol& symbol : symbols()) {
    settings_.accounting.mark(valuation, symbol.held, mark(symbol), point(symbol, mark(symbol)));
    Accounting::age(symbol.held);
    symbol.real = liquidation_price(symbol);
    for (const Order* order : symbol.orders) orders_left = orders_left || any(order->live);
  }
  Pack::store(column(account.equity), valuation.equity);
  Pack::store(column(account.position_value), valuation.position_value);
  Pack::store(column(account.unrealized_pnl), valuation.unrealized_pnl);
  Pack::store(column(account.cash), money_.balance.cash);
  Pack::store(column(account.fees), money_.balance.fees);
  Pack::store(column(account.charges), money_.balance.charges);
  Pack::store(column(account.closed_trades), money_.balance.closed_trades);
  Pack::store(column(account.winning_trades), money_.balance.winning_trades);
  Pack::store(column(account.filled_orders), money_.filled_orders);
  store_by_symbol(account.position, [](Symbol& s) -> Real& { return s.held.quantity; });
  store_by_symbol(account.entry_price, [](Symbol& s) -> Real& { return s.held.entry; });
  store_by_symbol(account.trade_profit, [](Symbol& s) -> Real& { return s.held.profit; });
  store_by_symbol(account.holding_time, [](Symbol& s) -> Whole& { return s.held.bars; });
  store_by_symbol(account.liquidation_price, [](Symbol& s) -> Real& { return s.real; });
  if (account.point_value) {
    for (Symbol& symbol : symbols()) symbol.real = point(symbol, mark(symbol));
    store_by_symbol(account.point_value, [](Symbol& s) -> Real& { return s.real; });
  }
  if (settings_.volume_share > 0) {
    store_by_symbol(model_.state.room, [](Symbol& s) -> Real& { return s.room; });
  }
  has_orders_ = had_orders_ || orders_left;
  if (has_orders_ || has_brackets_ || has_idle_) Pack::run([this] { store_exits_and_orders(); });
}

template <class Pack, EngineScope scope>
void Engine<Pack, scope>::store_exits_and_orders() {
  const VenueState& state = model_.state;
  Mask idle{};
  if (has_idle_) {
    for (const Symbol& symbol : symbols()) idle = idle || symbol.idle_bars != Whole(0);
    store_by_symbol(state.idle_bars, [](Symbol& s) -> Whole& { return s.idle_bars; });
  }
  Mask bracketed{};
  if (has_brackets_) {
    for (Symbol& symbol : symbols()) {
      bracketed = bracketed || symbol.stop_loss != 0.0 || symbol.take_profit != 0.0;
      symbol.whole = one_if(symbol.stopping);
    }
    store_by_symbol(state.stop_loss, [](Symbol& s) -> Real& { return s.stop_loss; });
    store_by_symbol(state.take_profit, [](Symbol& s) -> Real& { return s.take_profit; });
    store_by_symbol(state.stopping, [](Symbol& s) -> Whole& { return s.whole; });
  }
  Whole open(0);
  Mask with_terms{};
  if (has_orders_) {
    load_by_symbol(state.working.counts, [](Symbol& s) -> Whole& { return s.whole; });
    for (Symbol& symbol : symbols()) {
      symbol.whole = store_orders(symbol);
      open = open + symbol.whole;
      for (const Order* order : symbol.orders)
        with_terms = with_terms || (order->live && order->has_terms());
    }
    store_by_symbol(state.working.counts, [](Symbol& s) -> Whole& { return s.whole; });
    Pack::store(column(model_.account.open_orders), open);
  }
  const auto bit = [](const Mask& set, VenueState::Contents part) {
    return choose(set, Whole(part), Whole(0));
  };
  Pack::store(column(state.contents), bit(idle, VenueState::idle_symbols) +
                                          bit(bracketed, VenueState::brackets) +
                                          bit(open != Whole(0), VenueState::orders) +
                                          bit(with_terms, VenueState::order_terms));
}

/// Returns how many there are. `symbol.whole` holds how many there were.
template <class Pack, EngineScope scope>
typename Pack::Whole Engine<Pack, scope>::store_orders(Symbol& symbol) {
  const Lanes lanes = *lanes_;
  const trading::WorkingOrders working = model_.state.working;
  OrderExtras* order_extras = lanes[model_.state.order_extras];
  const auto write = [&](std::size_t lane, const Whole& index, const trading::TaggedOrder& order,
                         const OrderExtras& extras) {
    const auto at = static_cast<std::size_t>(Pack::get(index, lane));
    working.set(lanes, first_ + lane, at, order);
    order_extras[working.place(first_ + lane, symbol.asset, at)] = extras;
  };
  const auto asset = static_cast<std::int64_t>(symbol.asset);
  Whole kept(0);
  std::int64_t before = 0;
  for (const Order* const slot : symbol.orders) {
    const Order& order = *slot;
    // One that has kept its place, and that nothing has happened to, is already there.
    const Mask stays = kept == Whole(before) && kept < symbol.whole && !order.changed;
    const Mask moves = order.live && !stays;
    ++before;
    if (any(moves)) {
      const auto bit = [](const Mask& set, OrderExtras::Mark mark) {
        return choose(set, Whole(mark), Whole(0));
      };
      const Mask has_more = order.is_iceberg() || order.has_bracket() || order.flags != Whole(0);
      const Whole marks = order.lifetime + bit(order.triggered, OrderExtras::triggered) +
                          bit(order.resting, OrderExtras::resting) +
                          bit(order.started, OrderExtras::started) +
                          bit(has_more, OrderExtras::has_more);
      const Real limit = choose(order.has_limit(), order.limit, 0.0);
      const Real stop = choose(order.has_stop(), order.stop, 0.0);
      const Whole day_end = choose(order.ends_with_day(), order.day_end, Whole(0));
      for_each_set(moves, [&](std::size_t lane) {
        const auto of = [lane](const auto& pack) { return Pack::get(pack, lane); };
        write(lane, kept,
              {{.size = of(order.size),
                .unit = of(order.unit),
                .asset = asset,
                .type = of(order.type),
                .limit = of(limit),
                .stop = of(stop)},
               of(order.number),
               of(order.flags)},
              {of(order.display), of(order.stop_loss), of(order.take_profit), of(day_end),
               of(marks)});
      });
    }
    kept = kept + one_if(order.live);
  }
  for (Whole free = kept; any(free < symbol.whole); free = free + Whole(1)) {
    for_each_set(free < symbol.whole,
                 [&](std::size_t lane) { write(lane, free, {{.asset = asset}}, {}); });
  }
  return kept;
}

}  // namespace envrack::simulated
