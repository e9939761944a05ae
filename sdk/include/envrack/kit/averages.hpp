// Moving averages of any series, as TA-Lib has them. Each has a value from the `period`-th row that
// has one. `period` is at least 1.
#pragma once

#include <cstddef>

#include "../detail/smoothing.hpp"
#include "series.hpp"

namespace envrack::kit {

/// The simple moving average.
inline Series sma(const Series& values, std::size_t period) {
  const auto moments = rolling_moments(values, period);
  return from_row(first_value(values) + period - 1, values.size(),
                  [&](std::size_t row) { return moments[row].mean + 0; });  // Never -0.
}

/// The exponential moving average, which starts from the simple one. A later gap changes nothing.
inline Series ema(const Series& values, std::size_t period) {
  return detail::smoothed(values, period, detail::ema_weight(period));
}

}  // namespace envrack::kit
