#include "universe.hpp"

#include <envrack/trading/contract.h>

#include <algorithm>
#include <envrack/kit/rolling.hpp>
#include <envrack/trading/indicators.hpp>
#include <envrack/trading/resample.hpp>
#include <utility>

#include "game.hpp"

namespace envrack::alpha {
namespace {

using kit::concat;
using kit::Series;
using trading::Indicator;

constexpr std::pair<double StockDay::*, const char*> named_fields[] = {
    {&StockDay::sma_20, "sma_20"},
    {&StockDay::sma_50, "sma_50"},
    {&StockDay::sma_200, "sma_200"},
    {&StockDay::ema_20, "ema_20"},
    {&StockDay::ema_50, "ema_50"},
    {&StockDay::sma_cross, "sma_cross_20_50"},
    {&StockDay::macd, "macd"},
    {&StockDay::macd_signal, "macd_signal"},
    {&StockDay::macd_cross, "macd_cross"},
    {&StockDay::bb_upper, "bb_upper"},
    {&StockDay::bb_lower, "bb_lower"},
    {&StockDay::percent_b, "bb_percent_b"},
    {&StockDay::bandwidth, "bb_width"},
    {&StockDay::atr, "atr_14"},
    {&StockDay::atr_ratio, "atr_ratio_14_20"},
    {&StockDay::plus_di, "plus_di_14"},
    {&StockDay::minus_di, "minus_di_14"},
    {&StockDay::adx, "adx_14"},
    {&StockDay::stoch_k, "stoch_fast_k"},
    {&StockDay::stoch_d, "stoch_fast_d"},
    {&StockDay::obv, "obv"},
    {&StockDay::volume_ratio, "volume_ratio_20"},
    {&StockDay::mfi, "mfi_14"},
    {&StockDay::cmf, "cmf_20"},
    {&StockDay::pivot, "pivot"},
    {&StockDay::r1, "r1"},
    {&StockDay::r2, "r2"},
    {&StockDay::s1, "s1"},
    {&StockDay::s2, "s2"}};

/// 1 where a value is above that of `lag` rows before, and otherwise -1.
Series trend(const Series& values, std::size_t lag) {
  return kit::series_from(lag, values.size(), [&](std::size_t row) {
    return values[row] > values[row - lag] ? 1.0 : -1.0;
  });
}

Table publish_daily_bars(Setup& setup) {
  const Table given = setup.table(setup.parameter("bars").text(), "bars");
  const std::string table = concat("table '", given.name(), "' ");
  if (!given.timed() || given.period() <= 0 || given.dates_only()) {
    throw Refusal("bars", table + "holds no bars with an end; load it with the source \"bars\"");
  }
  // An episode's state numbers the stocks' days, which new rows would renumber.
  if (given.open()) throw Refusal("bars", table + "is live, and this env works on history alone");
  const std::size_t width = kit::names_of(given.column("close", "bars").labels).size();
  if (width < stocks_shown) {
    throw Refusal("bars",
                  table + "needs three symbols or more; give a folder with a file for each");
  }
  for (const char* name : {"high", "low", "close", "volume", "traded"}) {
    if (given.column(name, "bars").width != width) {
      throw Refusal("bars", concat(table, "must have one '", name, "' for each symbol"));
    }
  }
  const trading::Resampled daily(given, kit::day, "bars");
  setup.publish_constant(ENVRACK_TRADING_BARS, given.name());
  return setup.publish(kit::to_publish(daily.table()), ENVRACK_TRADING_EXECUTION_BARS);
}

}  // namespace

Universe::Universe(Setup& setup)
    : bars_(publish_daily_bars(setup)),
      symbols_(kit::names_of(bars_.column("close").labels)),
      traded_(bars_.values<Flag>("traded", "bars").data()),
      counts_(symbols_.size()),
      first_days_(symbols_.size()),
      index_returns_(bars_.rows(), kit::no_value) {
  setup.publish_constant(ENVRACK_TRADING_SYMBOLS, symbols_);
  const Value named = setup.parameter("index");
  const std::size_t index = named.exists() ? find_symbol(named) : symbols_.size();
  if (named.exists()) study_index(index);
  read_sectors(setup.parameter("sectors"), index);
  for (const Sector& sector : sectors_) {
    for (const std::uint32_t stock : sector.stocks) {
      if (setup.cancelled()) throw Cancelled();
      if (counts_[stock].empty()) study_stock(stock, setup.parameter("vwap_length").integer());
    }
  }
}

std::uint32_t Universe::find_symbol(const Value& name) const {
  const auto found = std::find(symbols_.begin(), symbols_.end(), name.text());
  if (found == symbols_.end()) name.refuse(kit::unknown_name("symbol", name.text(), symbols_));
  return static_cast<std::uint32_t>(found - symbols_.begin());
}

void Universe::read_sectors(const Value& given, std::size_t index) {
  for (const Value& entry : given.items()) {
    Sector sector{entry.key(), {}};
    for (const Value& name : entry.items()) sector.stocks.push_back(find_symbol(name));
    sectors_.push_back(std::move(sector));
  }
  if (given.exists()) return;
  Sector all{"all", {}};
  for (std::uint32_t stock = 0; stock < symbols_.size(); ++stock) {
    if (stock != index) all.stocks.push_back(stock);
  }
  if (all.stocks.size() < stocks_shown) {
    throw Refusal("bars", "there must be three symbols besides the index; add more");
  }
  sectors_.push_back(std::move(all));
}

void Universe::study_stock(std::size_t stock, std::int64_t vwap_length) {
  const auto own = [&](const char* name) {
    const auto all = bars_.values(name, "bars");
    Series values;
    for (std::size_t row = 0; row < bars_.rows(); ++row) {
      if (traded(stock, row)) values.push_back(all[row * symbols_.size() + stock]);
    }
    return values;
  };
  const trading::PriceHistory bars{own("high"), own("low"), own("close"), own("volume"), 50};
  std::uint32_t count = 0;
  for (std::size_t row = 0; row < bars_.rows(); ++row) {
    counts_[stock].push_back(count += traded(stock, row) ? 1 : 0);
  }
  if (count < warm_up_bars) return;

  const std::size_t first = first_days_[stock] = days_.size();
  closes_.insert(closes_.end(), bars.close.begin() + warm_up_bars - 1, bars.close.end());
  days_.resize(closes_.size());
  const auto keep = [&](double StockDay::*field, const Series& values) {
    for (std::size_t i = first; i < days_.size(); ++i) {
      days_[i].*field = values[i - first + warm_up_bars - 1];
    }
  };
  for (const auto& [field, name] : named_fields) keep(field, Indicator(name)(bars));
  const Series rsi = Indicator("rsi_14")(bars);
  keep(&StockDay::rsi, rsi);
  keep(&StockDay::rsi_trend, kit::series_from(1, count, [&](std::size_t row) {
    // On an unchanged close only rounding moves the RSI.
    if (bars.close[row] == bars.close[row - 1] || rsi[row] == rsi[row - 1]) return 0.0;
    return rsi[row] > rsi[row - 1] ? 1.0 : -1.0;
  }));
  keep(&StockDay::close, bars.close);
  keep(&StockDay::mean_volume, kit::sma(bars.volume, 20));
  keep(&StockDay::mean_atr, kit::sma(Indicator("atr_14")(bars), 20));
  keep(&StockDay::vwap, Indicator(kit::concat("vwap_", vwap_length))(bars));
  keep(&StockDay::obv_trend, trend(Indicator("obv")(bars), 4));
  keep(&StockDay::ad_trend, trend(Indicator("ad")(bars), 19));
}

/// Among the index's closes of the last 60 calendar days, the newest against the one 20 before it.
void Universe::study_index(std::size_t index) {
  const auto closes = bars_.values("close", "bars");
  const auto stamps = bars_.stamps();
  constexpr std::int64_t reach = 59 * kit::day + 12 * kit::hour;  // Clocks may change.
  std::vector<std::size_t> own;
  std::size_t oldest = 0;
  for (std::size_t row = 0; row < bars_.rows(); ++row) {
    if (traded(index, row)) own.push_back(row);
    while (oldest < own.size() && stamps[own[oldest]] < stamps[row] - reach) ++oldest;
    const std::size_t count = own.size() - oldest;
    if (count < 20) continue;
    const std::size_t before = own[own.size() - std::min<std::size_t>(count, 21)];
    index_returns_[row] =
        closes[own.back() * symbols_.size() + index] / closes[before * symbols_.size() + index] - 1;
  }
}

}  // namespace envrack::alpha
