// The order of events in a bar.
#pragma once

#include "engine.hpp"

namespace envrack::simulated {

template <class Pack, EngineScope scope>
Engine<Pack, scope>::Engine(const SimulatedModel& model)
    : model_(model), settings_(model.settings), market_(model.market), reporter_(model) {
  if constexpr (scope != EngineScope::one_asset) {
    symbols_.resize(assets());
    arrivals_.resize(model.orders.capacity());
  }
  for (std::size_t asset = 0; asset < assets(); ++asset) {
    symbols()[asset].asset = asset;
    symbols()[asset].terms = &market_.assets[asset];
    symbols()[asset].orders.reserve(usual_slots);
  }
  // These grow if they must, and then keep their size.
  touched_.reserve(assets());
  while (slots_.size() < usual_slots) slots_.push_back(std::make_unique<Order>());
}

template <class Pack, EngineScope scope>
void Engine<Pack, scope>::play(const Lanes& lanes, std::size_t first, std::size_t end) {
  lanes_ = &lanes;
  columns_ = lanes.raw().columns;
  reporter_.attach(lanes);
  list_streams();
  if (model_.probed_pack) {
    std::fill_n(lanes[model_.probed_pack] + first, end - first, Pack::width);
    std::fill_n(lanes[model_.probed_scope] + first, end - first, index_of(scope));
  }
  Pack::run([this, first, end] {
    for (first_ = first; first_ < end; first_ += Pack::width) {
      rows_ = column(model_.account.bar);
      if (first_ == first || settings_.costs_vary) read_costs();
      later_ = first_ + (assets() == 1 ? 32 : Pack::width);
      if (later_ + Pack::width > end) later_ = 0;
      read_quotes();
      load_account();
      play_bar();
      store_account();
    }
  });
}

template <class Pack, EngineScope scope>
void Engine<Pack, scope>::play_bar() {
  moment_ = Moment::last_close;
  if ((general && has_timed_orders_) || settings_.fills_at_close) add_up();
  // Only now is it known whether the last bar was the last of its day.
  if (general && has_timed_orders_) sweep(true);
  if (assets() == 1) fetch_ahead(0, 0);
  receive();
  if (assets() == 1) fetch_ahead(1, 0);
  if (settings_.fills_at_close) sweep(false);
  if (model_.carry.any()) charge_carry(Moment::open);
  open_bar();
  if (assets() == 1) fetch_ahead(2, 0);
  cross_bar();
  if (assets() == 1) fetch_ahead(3, 0);
  close_bar();
}

template <class Pack, EngineScope scope>
void Engine<Pack, scope>::add_up() {
  if (settings_.isolated) return;
  Pack::run([this] {
    MarginTotals<Real> totals;
    for (Symbol& symbol : symbols()) {
      symbol.share = share_of(symbol, mark(symbol));
      totals.worth = totals.worth + symbol.share.worth;
      totals.initial = totals.initial + symbol.share.initial;
      totals.maintenance = totals.maintenance + symbol.share.maintenance;
    }
    money_.totals = totals;
  });
}

template <class Pack, EngineScope scope>
void Engine<Pack, scope>::open_bar() {
  moment_ = Moment::open;
  if (eventful_) {
    for (Symbol& symbol : symbols()) change_terms(symbol);
  }
  add_up();
  call_margin();
  for (Symbol& symbol : symbols()) {
    if (settings_.volume_share > 0) {
      symbol.room =
          symbol.terms->has_volume ? settings_.volume_share * symbol.quote.volume : Real(endless);
    }
    if (eventful_ && settings_.isolated && !market_.dividends.empty()) {
      const Real held = symbol.held.quantity;
      const Real charges = money_.balance.charges;
      Pack::run([&] { exit_at_open(symbol); });
      reclaim_dividend(symbol, held, charges);
    } else {
      exit_at_open(symbol);
    }
  }
  sweep(false);
}

template <class Pack, EngineScope scope>
void Engine<Pack, scope>::close_bar() {
  moment_ = Moment::close;
  if (model_.carry.any()) charge_carry(Moment::close);
  if (settings_.isolated) {  // Charges may have used up the margin.
    Symbol& symbol = symbols()[0];
    const Mask overdrawn = money_.balance.cash < 0.0 && symbol.held.quantity != 0.0;
    if (any(overdrawn)) {
      const Mask spent =
          reaches(mark(symbol), liquidation_price(symbol), -sign_of(symbol.held.quantity));
      liquidate(symbol, overdrawn && spent && tradable(symbol), mark(symbol));
    }
  }
  add_up();
  if (general && has_timed_orders_) sweep(true);
  if (has_idle_) {
    for (Symbol& symbol : symbols()) settle(symbol);
  }
  call_margin();
}

}  // namespace envrack::simulated
