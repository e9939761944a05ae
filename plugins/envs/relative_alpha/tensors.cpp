#include "tensors.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <envrack/kit/vectors.hpp>

namespace envrack::alpha {
namespace {

// clang-format off
constexpr std::array stock_columns{
    "held", "momentum",
    "sma_20", "sma_50", "sma_200", "ema_20", "ema_50", "sma_cross",
    "rsi", "rsi_trend",
    "macd", "macd_signal", "macd_hist", "macd_cross",
    "bb_percent_b", "bb_width", "atr", "atr_ratio",
    "plus_di", "minus_di", "adx", "stoch_k", "stoch_d",
    "obv_trend", "volume_ratio", "vwap", "mfi", "cmf", "ad_trend",
    "pivot", "r1", "r2", "s1", "s2"};

/// All but the first two.
std::array<double, stock_columns.size() - 2> day_row(const StockDay& day) {
  const double unit = 1 / day.close;
  const auto level = [&](double price) { return (price - day.close) * unit; };
  return {level(day.sma_20), level(day.sma_50), level(day.sma_200), level(day.ema_20),
          level(day.ema_50), day.sma_cross,
          day.rsi * 0.01, day.rsi_trend,
          day.macd * unit, day.macd_signal * unit, (day.macd - day.macd_signal) * unit,
          day.macd_cross,
          day.percent_b, day.bandwidth, day.atr * unit, day.atr_ratio,
          day.plus_di * 0.01, day.minus_di * 0.01, day.adx * 0.01, day.stoch_k * 0.01,
          day.stoch_d * 0.01,
          day.obv_trend, day.volume_ratio, level(day.vwap), day.mfi * 0.01, day.cmf, day.ad_trend,
          level(day.pivot), level(day.r1), level(day.r2), level(day.s1), level(day.s2)};
}
// clang-format on

constexpr std::array portfolio_columns{"progress",       "capital", "drawdown",
                                       "drawdown_limit", "steps",   "spacing"};

std::array<double, portfolio_columns.size()> portfolio_row(const Episode& episode) {
  const Task& task = episode.task();
  const Task& longest = tasks[long_term];
  return {static_cast<double>(episode.played) / task.steps,
          episode.capital,
          episode.drawdown(),
          task.drawdown_limit,
          static_cast<double>(task.steps) / longest.steps,
          static_cast<double>(task.spacing) / longest.spacing};
}

constexpr std::array macro_columns{"known", "index_return", "trend", "trending"};

std::array<double, macro_columns.size()> macro_row(const Episode& episode, double index_return) {
  if (episode.term != long_term || std::isnan(index_return)) return {};
  return {1, index_return, static_cast<double>(index_trend(index_return)),
          index_trending(index_return) ? 1.0 : 0.0};
}

constexpr std::size_t history_rows = 5;
constexpr std::array history_columns{"stock_1", "stock_2", "stock_3", "passed",
                                     "bet",     "alpha",   "truth"};

/// Looks up what it could branch on, since an agent's choices are hard to predict.
std::array<double, history_columns.size()> history_row(const Step& step) {
  static constexpr std::array<double, 4> signs{1, -1, 0, 0};
  static constexpr std::array<double, 7> one_hot{0, 0, 0, 1, 0, 0, 0};
  const double* picked = &one_hot[no_stock - step.pick];
  return {
      picked[0],  picked[1],        picked[2], picked[3], signs[step.direction] * step.conviction,
      step.alpha, signs[step.truth]};
}

template <std::size_t size>
float* put(const std::array<double, size>& row, float* out) {
  for (std::size_t i = 0; i < size; ++i) out[i] = static_cast<float>(row[i]);
  return out + size;
}

}  // namespace

Tensors::Tensors(Setup& setup, const Universe& universe)
    : stocks_(setup.observation(
          {.name = "stocks",
           .description = "Each stock's indicators; prices as shares of its close",
           .flags = flags::finite,
           .shape = {stocks_shown, stock_columns.size()},
           .labels = {{stock_names.begin(), stock_names.end() - 1}, list_of(stock_columns)}})),
      portfolio_(setup.observation({.name = "portfolio",
                                    .description = "The capital, and how far the task has come",
                                    .shape = {portfolio_columns.size()},
                                    .labels = {list_of(portfolio_columns)}})),
      macro_(setup.observation({.name = "macro",
                                .description = "The index over 20 days, on the long task",
                                .shape = {macro_columns.size()},
                                .labels = {list_of(macro_columns)}})),
      history_(setup.observation({.name = "history",
                                  .description = "The last steps, newest first, then zeros",
                                  .shape = {history_rows, history_columns.size()},
                                  .labels = {{}, list_of(history_columns)}})),
      days_(universe.days().size()) {
  static_assert(sizeof(DayColumns::values) == (stock_columns.size() - 2) * sizeof(float));
  for (std::size_t i = 0; i < days_.size(); ++i) {
    put(day_row(universe.days()[i]), days_[i].values.data());
    // These bounds also keep the momentum, a ratio of two closes, within a float.
    const auto is_finite = [](float value) { return std::isfinite(value); };
    if (universe.close(i) > 1e-18 && universe.close(i) < 1e18 &&
        std::all_of(days_[i].values.begin(), days_[i].values.end(), is_finite)) {
      continue;
    }
    throw Refusal("bars", kit::concat("the indicators near a close of ", universe.close(i),
                                      " do not fit a float32; rescale the prices or volumes"));
  }
}

void Tensors::write(const Lanes& lanes, const Universe& universe, const Episode* episodes) const {
  constexpr std::size_t history_size = history_rows * history_columns.size();
  const std::size_t last = lanes.first() + lanes.size() - 1;
  for (const std::size_t lane : lanes) {
    const Episode& episode = episodes[lane];
    // The days of a large market are in no cache, so those of a later lane are fetched now.
    for (const std::uint32_t day : episodes[std::min(lane + 4, last)].days) {
      kit::prefetch(&days_[day].values.front());
      kit::prefetch(&days_[day].values.back());
    }
    float* out = lanes[stocks_] + lane * stocks_shown * stock_columns.size();
    for (std::size_t i = 0; i < stocks_shown; ++i) {
      const std::uint32_t day = episode.days[i];
      *out++ = episode.holding == i ? 1 : 0;
      *out++ = static_cast<float>(universe.close(day) / episode.first_closes[i] - 1);
      for (const float value : days_[day].values) *out++ = value;
    }
    put(portfolio_row(episode), lanes[portfolio_] + lane * portfolio_columns.size());
    put(macro_row(episode, universe.index_return(episode.row)),
        lanes[macro_] + lane * macro_columns.size());
    out = lanes[history_] + lane * history_size;
    for (std::size_t back = 1; back <= history_rows; ++back) {
      out = back <= episode.played ? put(history_row(episode.steps[episode.played - back]), out)
                                   : std::fill_n(out, history_columns.size(), 0.0F);
    }
  }
}

}  // namespace envrack::alpha
