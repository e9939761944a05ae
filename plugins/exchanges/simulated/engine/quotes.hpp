// Reads the bar that each lane plays, and the costs that it has drawn.
#pragma once

#include "engine.hpp"

namespace envrack::simulated {

/// The signals that every pass moves. There are more than a CPU follows by itself.
template <class Pack, EngineScope scope>
void Engine<Pack, scope>::list_streams() {
  const trading::Account& account = model_.account;
  const auto list = [&](auto... signals) {
    return std::array{reinterpret_cast<const char*>((*lanes_)[signals])...};
  };
  lane_streams_ =
      list(account.cash, account.closed_trades, account.winning_trades, account.equity,
           account.position_value, account.unrealized_pnl, account.fees, account.filled_orders);
  asset_streams_ = list(account.position, account.entry_price, account.trade_profit,
                        account.holding_time, account.liquidation_price);
}

/// Asks for a quarter of what a later pack will need of one symbol: its bars, which lie on
/// scattered rows, and its signals. The requests are spread over the work on this pack, as a burst
/// stalls.
template <class Pack, EngineScope scope>
void Engine<Pack, scope>::fetch_ahead(std::size_t quarter, std::size_t asset) const {
  if (Pack::width == 1 || later_ == 0) return;
  constexpr std::size_t line = 64;
  constexpr std::size_t share = Pack::width / 4;
  const PackedBars& packed = model_.packed;
  const std::int64_t* rows = rows_ + (later_ - first_) + quarter * share;
  const std::size_t row_size = assets() * packed.fields;
  // Of a portfolio's row, every pass needs only the opens. One in 8 starts a line.
  for (std::size_t lane = 0; lane < share && (asset % 8 == 0 || asset + 1 == assets()); ++lane) {
    kit::prefetch(packed.values() + rows[lane] * row_size + asset);
  }
  const auto fetch = [&](const auto& streams, std::size_t first) {
    for (std::size_t index = quarter; index < streams.size(); index += 4) {
      for (std::size_t at = 0; at < Pack::width * 8; at += line) {
        kit::prefetch(streams[index] + first * 8 + at);
      }
    }
  };
  fetch(asset_streams_, later_ * assets() + asset * Pack::width);
  if (asset == 0) fetch(lane_streams_, later_);
  if (asset == 0 && !model_.carry.spans.empty()) {
    for (std::size_t lane = 0; lane < share; ++lane) kit::prefetch(&model_.carry.spans[rows[lane]]);
  }
}

template <class Pack, EngineScope scope>
void Engine<Pack, scope>::read_quotes() {
  const PackedBars& packed = model_.packed;
  const std::size_t row_size = assets() * packed.fields;
  const auto from = [&](std::size_t offset) {
    return [values = packed.values() + offset, rows = rows_, row_size](std::size_t lane) {
      return values + rows[lane] * row_size;
    };
  };
  if (assets() == 1) {
    SymbolBar<Pack>& quote = symbols()[0].quote;
    Pack::gather_four(from(PackedBars::open), quote.price[index_of(Moment::open)],
                      quote.price[index_of(Moment::last_close)], quote.high, quote.low);
    if (packed.fields > PackedBars::volume) {
      Pack::gather_four(from(PackedBars::volume), quote.volume, quote.impact, quote.funding[0],
                        quote.funding[1]);
    }
  } else {
    const auto read = [&](PackedBars::Field field, const auto& place) {
      kit::gather_each<Pack>(from(field * assets()), assets(), [&](std::size_t asset) -> Real& {
        return place(symbols()[asset].quote);
      });
    };
    using Bar = SymbolBar<Pack>;
    read(PackedBars::open, [](Bar& bar) -> Real& { return bar.price[index_of(Moment::open)]; });
    if (general || settings_.fills_at_close || model_.carry.any()) {
      read(PackedBars::last_close,
           [](Bar& bar) -> Real& { return bar.price[index_of(Moment::last_close)]; });
    }
    if (general) {
      read(PackedBars::high, [](Bar& bar) -> Real& { return bar.high; });
      read(PackedBars::low, [](Bar& bar) -> Real& { return bar.low; });
    }
    if (settings_.volume_share > 0)
      read(PackedBars::volume, [](Bar& bar) -> Real& { return bar.volume; });
    if (settings_.has_impact)
      read(PackedBars::impact, [](Bar& bar) -> Real& { return bar.impact; });
    if (model_.carry.funds()) {
      read(PackedBars::funding_before, [](Bar& bar) -> Real& { return bar.funding[0]; });
      read(PackedBars::funding_within, [](Bar& bar) -> Real& { return bar.funding[1]; });
    }
  }
  has_idle_ = eventful_ = false;
  for (Symbol& symbol : symbols()) {
    SymbolBar<Pack>& quote = symbol.quote;
    const Mask unusual = !(quote.price[index_of(Moment::open)] > 0.0);
    quote.trades = quote.liquid = {every_lane(), every_lane()};
    quote.expired = quote.eventful = Mask{};
    if (any(unusual)) Pack::run([&] { read_conditions(symbol, unusual); });
    if (general && market_.converts_or_quotes) Pack::run([&] { read_instrument(symbol); });
  }
  load_by_symbol(model_.price, [](Symbol& symbol) -> Real& {
    return symbol.quote.price[index_of(Moment::close)];
  });
}

template <class Pack, EngineScope scope>
void Engine<Pack, scope>::read_conditions(Symbol& symbol, const Mask& unusual) {
  SymbolBar<Pack>& quote = symbol.quote;
  std::array<std::int64_t, Pack::width> conditions{};
  for_each_set(unusual, [&](std::size_t lane) {
    conditions[lane] = model_.packed.conditions[cell(lane, symbol)];
  });
  const Whole bits = Pack::load(conditions.data());
  const auto has = [&](PackedBars::Condition condition) {
    return (bits & Whole(condition)) != Whole(0);
  };
  quote.price[index_of(Moment::open)] = by_cell(market_.open, symbol);
  quote.trades = {!has(PackedBars::was_halted), !has(PackedBars::halted)};
  quote.liquid = {!has(PackedBars::was_dry), !has(PackedBars::dry)};
  quote.expired = has(PackedBars::expired);
  quote.eventful = has(PackedBars::eventful);
  has_idle_ = has_idle_ || any(quote.expired || has(PackedBars::halted));
  eventful_ = eventful_ || any(quote.eventful);
}

template <class Pack, EngineScope scope>
void Engine<Pack, scope>::read_instrument(Symbol& symbol) {
  SymbolBar<Pack>& quote = symbol.quote;
  if (const kit::GrowingArray<double>& rates = symbol.terms->rates; !rates.empty()) {
    const Real before = Pack::gather([&](std::size_t lane) { return &rates[rows_[lane] - 1]; });
    quote.rate = {before, before, by_row(rates.data())};
  }
  if (!has_options()) return;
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

template <class Pack, EngineScope scope>
void Engine<Pack, scope>::read_costs() {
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
