// Moving averages, as TA-Lib has them. Each has a value from the `period`-th row that has one.
#pragma once

#include <cmath>
#include <cstddef>

#include "series.hpp"

namespace envrack::kit {

inline Series sma(const Series& values, std::size_t period) {
  const auto moments = rolling_moments(values, period);
  return from_row(first_value(values) + period - 1, values.size(),
                  [&](std::size_t row) { return moments[row].mean + 0; });  // Never -0.
}

/// One step of `smoothed`.
inline double moved_towards(double level, double value, double weight) {
  return std::isnan(value) ? level : level + (value - level) * weight;
}
inline double ema_weight(std::size_t period) { return 2 / static_cast<double>(period + 1); }
inline double wilder_weight(std::size_t period) { return 1 / static_cast<double>(period); }

/// Starts from the mean of the first `period` values, and then moves `weight` of the way to each
/// new one. A later row with no value changes nothing.
inline Series smoothed(const Series& values, std::size_t period, double weight) {
  const std::size_t first = first_value(values);
  const std::size_t seeded = first + period - 1;
  double level = 0;
  for (std::size_t row = first; row <= seeded && row < values.size(); ++row) {
    level += (values[row] - level) / static_cast<double>(row - first + 1);
  }
  return from_row(seeded, values.size(), [&](std::size_t row) {
    if (row > seeded) level = moved_towards(level, values[row], weight);
    return level;
  });
}

inline Series ema(const Series& values, std::size_t period) {
  return smoothed(values, period, ema_weight(period));
}

inline Series wilder(const Series& values, std::size_t period) {
  return smoothed(values, period, wilder_weight(period));
}

}  // namespace envrack::kit
