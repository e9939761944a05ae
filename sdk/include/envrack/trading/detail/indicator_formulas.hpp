// Technical indicators over a whole history, by TA-Lib's formulas where it has one. A row depends
// on no later row. Rows hold no value until there is enough history, and finite ones from then on.
// Whatever depends on more than a window of rows must go through Inputs::recursions.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>

#include "../../detail/smoothing.hpp"
#include "../../kit/rolling.hpp"
#include "../price_history.hpp"
#include "recursions.hpp"

namespace envrack::detail::ta {

using kit::first_valid_row, kit::series_from, kit::no_value, kit::Series, kit::series_of,
    kit::with_leading_gaps;
using kit::rolling_max, kit::rolling_min, kit::rolling_moments, kit::rolling_sum;
using kit::sma;

/// What a formula reads.
struct Inputs {
  const trading::PriceHistory& history;
  Recursions& recursions;
  const Series& high = history.high;
  const Series& low = history.low;
  const Series& close = history.close;
  const Series& volume = history.volume;
  double at_rest = history.at_rest;

  std::size_t rows() const { return history.rows(); }
  double typical(std::size_t row) const { return history.typical(row); }
};

inline Series smoothed(const Inputs& bars, const Series& values, std::size_t period,
                       double weight) {
  return bars.recursions.series(
      values.size(), [&] { return detail::smoothed(values, period, weight); },
      [&](double level, std::size_t row) { return moved_towards(level, values[row], weight); });
}

inline Series ema(const Inputs& bars, const Series& values, std::size_t period) {
  return smoothed(bars, values, period, ema_weight(period));
}

inline Series wilder(const Inputs& bars, const Series& values, std::size_t period) {
  return smoothed(bars, values, period, wilder_weight(period));
}

inline double ratio(double part, double whole, double otherwise) {
  if (std::isnan(part)) return no_value;
  return whole == 0 ? otherwise : part / whole;
}

inline Series minus(const Series& a, const Series& b) {
  return series_of(a.size(), [&](std::size_t row) { return a[row] - b[row]; });
}

/// a - b, or 0 where only rounding parts two means of prices that are equal in decimals.
inline double beyond_rounding(double a, double b) {
  return std::abs(a - b) <= 1e-14 * (std::abs(a) + std::abs(b)) ? 0 : a - b;
}

inline Series sum(Series values, std::size_t period) {
  return with_leading_gaps(period - 1, rolling_sum(std::move(values), period));
}

/// The mean plus `deviations` population standard deviations.
inline Series band(const Series& values, std::size_t period, double deviations) {
  const auto moments = rolling_moments(values, period);
  return series_from(first_valid_row(values) + period - 1, values.size(), [&](std::size_t row) {
    return moments[row].mean + deviations * moments[row].deviation();
  });
}

/// 1 where `gap` turns positive, -1 where it turns negative, and otherwise 0.
inline Series cross(const Series& gap) {
  return series_from(first_valid_row(gap) + 1, gap.size(), [&](std::size_t row) {
    if (gap[row] > 0 && gap[row - 1] <= 0) return 1.0;
    return gap[row] < 0 && gap[row - 1] >= 0 ? -1.0 : 0.0;
  });
}

inline Series cross(const Series& fast, const Series& slow) {
  return cross(series_of(fast.size(),
                         [&](std::size_t row) { return beyond_rounding(fast[row], slow[row]); }));
}

/// The share of `up` in the two together, from 0 to 100.
inline Series strength(const Series& up, const Series& down, double at_rest) {
  return series_of(up.size(), [&](std::size_t row) {
    return 100 * ratio(up[row], up[row] + down[row], at_rest / 100);
  });
}

inline Series rsi(const Inputs& bars, std::size_t period) {
  const auto moves = [&](double sign) {
    const auto move = [&](std::size_t row) {
      return std::max(0.0, sign * (bars.close[row] - bars.close[row - 1]));
    };
    return wilder(bars, series_from(1, bars.rows(), move), period);
  };
  return strength(moves(1), moves(-1), bars.at_rest);
}

/// Both averages start on the same row, as TA-Lib's do. `fast` is below `slow`.
inline Series macd(const Inputs& bars, std::size_t fast, std::size_t slow) {
  return minus(ema(bars, with_leading_gaps(slow - fast, bars.close), fast),
               ema(bars, bars.close, slow));
}

inline Series stochastic(const Inputs& bars, std::size_t period) {
  const Series high = rolling_max(bars.high, period);
  const Series low = rolling_min(bars.low, period);
  return series_from(period - 1, bars.rows(), [&](std::size_t row) {
    return 100 * ratio(bars.close[row] - low[row], high[row] - low[row], bars.at_rest / 100);
  });
}

inline Series true_range(const Inputs& bars) {
  return series_from(1, bars.rows(), [&](std::size_t row) {
    const double before = bars.close[row - 1];
    return std::max(bars.high[row], before) - std::min(bars.low[row], before);
  });
}

/// +DI, or -DI.
inline Series directional(const Inputs& bars, std::size_t period, bool plus) {
  const Series range = true_range(bars);
  const double fade = 1 / static_cast<double>(period);
  const auto fading_total = [&](const auto& added) {
    return bars.recursions.series(bars.rows(), [&](double total, std::size_t row) {
      if (row >= period) total -= total * fade;
      return row == 0 ? 0 : total + added(row);
    });
  };
  const Series moves = fading_total([&](std::size_t row) {
    double move = bars.high[row] - bars.high[row - 1];
    double other = bars.low[row - 1] - bars.low[row];
    if (!plus) std::swap(move, other);
    return move > 0 && move > other ? move : 0;
  });
  const Series ranges = fading_total([&](std::size_t row) { return range[row]; });
  return series_from(period, bars.rows(),
                     [&](std::size_t row) { return ratio(100 * moves[row], ranges[row], 0); });
}

inline Series adx(const Inputs& bars, std::size_t period) {
  const Series plus = directional(bars, period, true);
  const Series minus_di = directional(bars, period, false);
  const auto dx = [&](std::size_t row) {
    return ratio(100 * std::abs(plus[row] - minus_di[row]), plus[row] + minus_di[row],
                 row < 2 * period ? 0 : no_value);
  };
  return wilder(bars, series_from(period, bars.rows(), dx), period);
}

inline Series obv(const Inputs& bars) {
  return bars.recursions.series(bars.rows(), [&](double total, std::size_t row) {
    if (row == 0 || bars.close[row] > bars.close[row - 1]) total += bars.volume[row];
    if (row > 0 && bars.close[row] < bars.close[row - 1]) total -= bars.volume[row];
    return total;
  });
}

inline Series mfi(const Inputs& bars, std::size_t period) {
  const auto flows = [&](double sign) {
    const auto flow = [&](std::size_t row) {
      const double price = bars.typical(row);
      return sign * beyond_rounding(price, bars.typical(row - 1)) > 0 ? price * bars.volume[row]
                                                                      : 0;
    };
    return sum(series_from(1, bars.rows(), flow), period);
  };
  return strength(flows(1), flows(-1), bars.at_rest);
}

/// Volume, signed by where the close lies in the bar's range.
inline Series money_flow(const Inputs& bars) {
  return series_of(bars.rows(), [&](std::size_t row) {
    const double lean = (bars.close[row] - bars.low[row]) - (bars.high[row] - bars.close[row]);
    return ratio(lean, bars.high[row] - bars.low[row], 0) * bars.volume[row];
  });
}

inline Series ad(const Inputs& bars) {
  const Series flow = money_flow(bars);
  return bars.recursions.series(bars.rows(), [&](double total, std::size_t row) {
    return row == 0 ? flow[0] : flow[row] + total;
  });
}

inline Series cmf(const Inputs& bars, std::size_t period) {
  const Series flow = sum(money_flow(bars), period);
  const Series volume = sum(bars.volume, period);
  return series_of(bars.rows(), [&](std::size_t row) { return ratio(flow[row], volume[row], 0); });
}

inline Series vwap(const Inputs& bars, std::size_t period) {
  const auto value = [&](std::size_t row) { return bars.typical(row) * bars.volume[row]; };
  const Series traded = sum(series_of(bars.rows(), value), period);
  const Series volume = sum(bars.volume, period);
  return series_of(bars.rows(), [&](std::size_t row) {
    return ratio(traded[row], volume[row], bars.close[row]);
  });
}

/// Each value over its own moving mean, or 1 where that is 0.
inline Series over_mean(const Series& values, std::size_t period) {
  const Series mean = sma(values, period);
  return series_of(values.size(),
                   [&](std::size_t row) { return ratio(values[row], mean[row], 1); });
}

/// From the previous bar: 0 is the pivot, 1 and 2 the resistances, -1 and -2 the supports.
inline Series pivot(const Inputs& bars, int level) {
  return series_from(1, bars.rows(), [&](std::size_t row) {
    const double middle = bars.typical(row - 1);
    const double high = bars.high[row - 1];
    const double low = bars.low[row - 1];
    if (level == 1 || level == -1) return 2 * middle - (level == 1 ? low : high);
    return middle + level * (high - low) / 2;
  });
}

inline double log_change(double now, double before) {
  return now > 0 && before > 0 ? std::log(now / before) : 0;
}

inline Series log_return(const Inputs& bars, std::size_t period) {
  return series_from(period, bars.rows(), [&](std::size_t row) {
    return log_change(bars.close[row], bars.close[row - period]);
  });
}

/// The sample standard deviation of one-bar log returns.
inline Series volatility(const Inputs& bars, std::size_t period) {
  const auto moments = rolling_moments(log_return(bars, 1), period);
  return series_from(period, bars.rows(), [&](std::size_t row) {
    return std::sqrt(ratio(moments[row].squares, moments[row].count - 1, 0));
  });
}

}  // namespace envrack::detail::ta
