// Reads the bar that each lane plays, and the costs that it has drawn.
#pragma once

#include "engine.hpp"

namespace envrack::simulated {

/// Lanes stand on scattered rows, so it asks now for those of a later pack.
template <class Pack>
void Engine<Pack>::fetch_ahead(std::size_t end) const {
  const Tape& tape = model_.tape;
  const std::size_t ahead = market_.width == 1 ? 32 : Pack::width;
  if (first_ + ahead + Pack::width > end) return;
  const std::int64_t* rows = rows_ + ahead;
  const std::size_t row_size = market_.width * tape.stride;
  for (std::size_t part = 0; part < row_size; part += 64 / sizeof(double)) {
    for (std::size_t lane = 0; lane < Pack::width; ++lane) {
      kit::prefetch(tape.values() + rows[lane] * row_size + part);
    }
  }
  if (model_.carry.spans.empty()) return;
  for (std::size_t lane = 0; lane < Pack::width; ++lane) {
    kit::prefetch(&model_.carry.spans[rows[lane]]);
  }
}

template <class Pack>
void Engine<Pack>::read_quotes() {
  const Tape& tape = model_.tape;
  std::array<const double*, Pack::width> records;
  for (std::size_t lane = 0; lane < Pack::width; ++lane) {
    records[lane] = tape.values() + rows_[lane] * market_.width * tape.stride;
  }
  has_idle_ = eventful_ = false;
  std::size_t offset = 0;
  const auto at = [&](std::size_t lane) { return records[lane] + offset; };
  for (Symbol& symbol : symbols_) {
    Quote<Pack>& quote = symbol.quote;
    Pack::gather_four(at, quote.price[index_of(Moment::last_close)],
                      quote.price[index_of(Moment::open)], quote.high, quote.low);
    offset += 4;
    if (tape.stride > 4) {
      Pack::gather_four(at, quote.volume, quote.impact, quote.funding[0], quote.funding[1]);
      offset += 4;
    }
    const Mask unusual = !(quote.price[index_of(Moment::open)] > 0.0);
    quote.trades = quote.liquid = {every_lane(), every_lane()};
    quote.expired = quote.eventful = Mask{};
    if (any(unusual)) Pack::run([&] { read_conditions(symbol, unusual); });
    if (market_.converts_or_quotes) Pack::run([&] { read_instrument(symbol); });
  }
  load_by_symbol(model_.price, [](Symbol& symbol) -> Real& {
    return symbol.quote.price[index_of(Moment::close)];
  });
}

template <class Pack>
void Engine<Pack>::read_conditions(Symbol& symbol, const Mask& unusual) {
  Quote<Pack>& quote = symbol.quote;
  std::array<std::int64_t, Pack::width> conditions{};
  for_each_set(unusual, [&](std::size_t lane) {
    conditions[lane] = model_.tape.conditions[cell(lane, symbol)];
  });
  const Whole bits = Pack::load(conditions.data());
  const auto has = [&](Tape::Condition condition) { return (bits & Whole(condition)) != Whole(0); };
  quote.price[index_of(Moment::open)] = by_cell(market_.open, symbol);
  quote.trades = {!has(Tape::was_halted), !has(Tape::halted)};
  quote.liquid = {!has(Tape::was_dry), !has(Tape::dry)};
  quote.expired = has(Tape::expired);
  quote.eventful = has(Tape::eventful);
  has_idle_ = has_idle_ || any(quote.expired || has(Tape::halted));
  eventful_ = eventful_ || any(quote.eventful);
}

template <class Pack>
void Engine<Pack>::read_instrument(Symbol& symbol) {
  Quote<Pack>& quote = symbol.quote;
  if (const std::vector<double>& rates = symbol.terms->rates; !rates.empty()) {
    const Real before = Pack::gather([&](std::size_t lane) { return &rates[rows_[lane] - 1]; });
    quote.rate = {before, before, by_row(rates.data())};
  }
  if (market_.right == nullptr) return;
  for (const std::size_t back : {0, 1}) {
    quote.half_spread[1 - back] =
        (by_cell(market_.ask, symbol, back) - by_cell(market_.bid, symbol, back)) / 2.0;
    quote.option[1 - back] = by_cell(market_.right, symbol, back) != 0.0;
  }
  // What one short option needs beyond its premium, in the manner of US brokers.
  const auto margin = [&](std::size_t contract_back, std::size_t spot_back) {
    const Real spot = by_cell(market_.underlying, symbol, spot_back);
    const Real strike = by_cell(market_.strike, symbol, contract_back);
    const Real right = by_cell(market_.right, symbol, contract_back);
    const Real out_of_the_money = greater(right * (strike - spot), 0.0);
    return symbol.terms->multiplier *
           greater(market_.short_margin * spot - out_of_the_money,
                   market_.short_margin / 2 * choose(right > 0.0, spot, strike));
  };
  quote.short_margin = {margin(1, 1), margin(0, 1), margin(0, 0)};
}

template <class Pack>
void Engine<Pack>::read_costs() {
  std::array<Real, Settings::draws> draws{};
  if (settings_.costs_vary) {
    kit::load_each<Pack>(column(model_.state.draws, draws.size()), draws.size(),
                         [&](std::size_t index) -> Real& { return draws[index]; });
  }
  const auto drawn = [&](Cost cost) {
    const Real value = settings_.cost(cost).at(draws[Settings::draw_of(cost)]);
    const Output<double> shown = model_.state.costs[index_of(cost)];
    if (shown) Pack::store(column(shown), value);
    return value;
  };
  costs_.taker_fee = drawn(Cost::taker_fee);
  costs_.maker_fee = drawn(Cost::maker_fee);
  costs_.fee_per_unit = drawn(Cost::fee_per_unit);
  costs_.half_spread = drawn(Cost::spread) / 2.0;
  costs_.slippage = drawn(Cost::slippage);
  costs_.stop_loss_slippage = drawn(Cost::stop_loss_slippage);
  costs_.taker_power = trading::buying_power(settings_.margin.leverage, costs_.taker_fee);
  costs_.maker_power = trading::buying_power(settings_.margin.leverage, costs_.maker_fee);
}

}  // namespace envrack::simulated
