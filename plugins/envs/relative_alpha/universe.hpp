// The stocks, their sectors and their indicators: all that is the same for every lane.
#pragma once

#include <cstddef>
#include <cstdint>
#include <envrack/setup.hpp>
#include <string>
#include <vector>

namespace envrack::alpha {

/// A stock is shown only from its 200th bar, so that its longest average is a real one.
inline constexpr std::size_t warm_up_bars = 200;

/// What is known of a stock at the close of one of its bars. A trend or a cross is -1, 0 or 1.
struct StockDay {
  double close, mean_volume;
  double sma_20, sma_50, sma_200, ema_20, ema_50, sma_cross;
  double rsi, rsi_trend;
  double macd, macd_signal, macd_cross;
  double bb_upper, bb_lower, percent_b, bandwidth;
  double atr, mean_atr, atr_ratio;
  double plus_di, minus_di, adx;
  double stoch_k, stoch_d;
  double obv, obv_trend, volume_ratio;
  double vwap, mfi, cmf, ad_trend;
  double pivot, r1, r2, s1, s2;
};

struct Sector {
  std::string name;
  std::vector<std::uint32_t> stocks;
};

class Universe {
 public:
  /// Also publishes the bars by the trading contract, so that features can be added.
  explicit Universe(Setup& setup);

  const Table& bars() const { return bars_; }
  const std::vector<std::string>& symbols() const { return symbols_; }
  const std::vector<Sector>& sectors() const { return sectors_; }

  /// Refuses an unknown one.
  std::uint32_t find_symbol(const Value& name) const;

  bool traded(std::size_t stock, std::size_t row) const {
    return traded_[row * symbols_.size() + stock] != 0;
  }
  /// How many bars a stock of a sector has had, up to and with `row`.
  std::size_t bars_by(std::size_t stock, std::size_t row) const { return counts_[stock][row]; }
  /// The number of its StockDay at `row`. A stock's days have consecutive numbers.
  std::uint32_t day_number(std::size_t stock, std::size_t row) const {
    return static_cast<std::uint32_t>(first_days_[stock] + bars_by(stock, row) - warm_up_bars);
  }
  const StockDay& day(std::size_t stock, std::size_t row) const {
    return days_[day_number(stock, row)];
  }
  const std::vector<StockDay>& days() const { return days_; }
  /// Kept apart from the days, so that a step finds them in the cache.
  double close(std::size_t number) const { return closes_[number]; }
  /// Over 20 days. NaN where there is no index, or too little of it.
  double index_return(std::size_t row) const { return index_returns_[row]; }

 private:
  void read_sectors(const Value& given, std::size_t index);
  void study_stock(std::size_t stock, std::int64_t vwap_length);
  void study_index(std::size_t index);

  Table bars_;
  std::vector<std::string> symbols_;
  const Flag* traded_ = nullptr;
  std::vector<Sector> sectors_;
  std::vector<std::vector<std::uint32_t>> counts_;
  std::vector<std::size_t> first_days_;
  std::vector<StockDay> days_;
  std::vector<double> closes_;
  std::vector<double> index_returns_;
};

/// 1 for Bullish, -1 for Bearish, and 0 for Neutral or unknown.
inline int index_trend(double index_return) {
  return index_return > 0.02 ? 1 : index_return < -0.02 ? -1 : 0;
}
inline bool index_trending(double index_return) {
  return index_return > 0.03 || index_return < -0.03;
}

}  // namespace envrack::alpha
