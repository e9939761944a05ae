// The order of events in a bar.
#pragma once

#include "engine.hpp"

namespace envrack::simulated {

template <class Pack>
Engine<Pack>::Engine(const Model& model)
    : model_(model),
      settings_(model.settings),
      market_(model.market),
      reporter_(model),
      symbols_(market_.width),
      arrivals_(model.orders.capacity()) {
  for (std::size_t asset = 0; asset < market_.width; ++asset) {
    symbols_[asset].asset = asset;
    symbols_[asset].terms = &market_.assets[asset];
  }
}

template <class Pack>
void Engine<Pack>::play(const Lanes& lanes, std::size_t first, std::size_t end) {
  lanes_ = &lanes;
  reporter_.attach(lanes);
  Pack::run([this, first, end] {
    for (first_ = first; first_ < end; first_ += Pack::width) {
      rows_ = column(model_.account.bar);
      if (first_ == first || settings_.costs_vary) read_costs();
      fetch_ahead(end);
      read_quotes();
      load_account();
      play_bar();
      store_account();
    }
  });
}

template <class Pack>
void Engine<Pack>::play_bar() {
  moment_ = Moment::last_close;
  if (has_timed_orders_ || settings_.fills_at_close) add_up();
  // Only now is it known whether the last bar was the last of its day.
  if (has_timed_orders_) sweep(true);
  receive();
  if (settings_.fills_at_close) sweep(false);
  if (model_.carry.any()) charge_carry(Moment::open);
  open_bar();
  cross_bar();
  close_bar();
}

template <class Pack>
void Engine<Pack>::add_up() {
  if (settings_.isolated) return;
  Pack::run([this] {
    Totals<Real> totals;
    for (Symbol& symbol : symbols_) {
      symbol.share = share_of(symbol, mark(symbol));
      totals.worth = totals.worth + symbol.share.worth;
      totals.initial = totals.initial + symbol.share.initial;
      totals.maintenance = totals.maintenance + symbol.share.maintenance;
    }
    purse_.totals = totals;
  });
}

template <class Pack>
void Engine<Pack>::open_bar() {
  moment_ = Moment::open;
  if (eventful_) {
    for (Symbol& symbol : symbols_) change_terms(symbol);
  }
  add_up();
  call_margin();
  for (Symbol& symbol : symbols_) {
    if (settings_.volume_share > 0) {
      symbol.room =
          symbol.terms->has_volume ? settings_.volume_share * symbol.quote.volume : Real(endless);
    }
    exit_at_open(symbol);
  }
  sweep(false);
}

template <class Pack>
void Engine<Pack>::close_bar() {
  moment_ = Moment::close;
  if (model_.carry.any()) charge_carry(Moment::close);
  if (settings_.isolated) {  // Charges may have used up the margin.
    Symbol& symbol = symbols_.front();
    const Mask overdrawn = purse_.balance.cash < 0.0 && symbol.held.quantity != 0.0;
    if (any(overdrawn)) {
      const Mask spent =
          reaches(mark(symbol), liquidation_price(symbol), -sign_of(symbol.held.quantity));
      liquidate(symbol, overdrawn && spent && tradable(symbol), mark(symbol));
    }
  }
  add_up();
  if (has_timed_orders_) sweep(true);
  if (has_idle_) {
    for (Symbol& symbol : symbols_) settle(symbol);
  }
  call_margin();
}

}  // namespace envrack::simulated
