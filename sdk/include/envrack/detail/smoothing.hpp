// Exponential smoothing, which kit::ema and the indicators share.
#pragma once

#include <cmath>
#include <cstddef>

#include "../kit/series.hpp"

namespace envrack::detail {

inline double ema_weight(std::size_t period) { return 2 / static_cast<double>(period + 1); }
inline double wilder_weight(std::size_t period) { return 1 / static_cast<double>(period); }

/// One step of `smoothed`.
inline double moved_towards(double level, double value, double weight) {
  return std::isnan(value) ? level : level + (value - level) * weight;
}

/// Starts from the mean of the first `period` values, and then moves `weight` of the way to each
/// new one. A later row with no value changes nothing.
inline kit::Series smoothed(const kit::Series& values, std::size_t period, double weight) {
  const std::size_t first = kit::first_valid_row(values);
  const std::size_t seeded = first + period - 1;
  double level = 0;
  for (std::size_t row = first; row <= seeded && row < values.size(); ++row) {
    level += (values[row] - level) / static_cast<double>(row - first + 1);
  }
  return kit::series_from(seeded, values.size(), [&](std::size_t row) {
    if (row > seeded) level = moved_towards(level, values[row], weight);
    return level;
  });
}

}  // namespace envrack::detail
