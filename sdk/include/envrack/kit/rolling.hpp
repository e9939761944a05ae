// Statistics of a series over a moving window. A row depends on no later one.
//
// The rolling_* functions use as many rows as there are, up to `length`. Each result is computed
// from its own window alone, so it is the same to the bit wherever the data begin.
//
// The two averages are TA-Lib's. They are gaps until the `period`-th row that has a value.
#pragma once

#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

#include "../detail/smoothing.hpp"
#include "series.hpp"

namespace envrack::kit {

/// Joins each row with the `length` - 1 before it, or as many as there are, by `join(older,
/// newer)`. Blocks double in size, so it takes rows x log(length) joins. Here and below,
/// `length` is at least 1.
template <class T, class Join>
std::vector<T> rolling(std::vector<T> blocks, std::size_t length, const Join& join) {
  std::vector<T> result;
  std::size_t covered = 0;
  for (std::size_t size = 1;; size *= 2) {
    if ((length & size) != 0) {
      if (size == length) return blocks;
      if (covered == 0) result = blocks;
      for (std::size_t row = covered; covered > 0 && row < blocks.size(); ++row) {
        result[row] = join(blocks[row - covered], result[row]);
      }
      covered += size;
    }
    if (covered == length) return result;
    for (std::size_t row = blocks.size(); row-- > size;) {
      blocks[row] = join(blocks[row - size], blocks[row]);
    }
  }
}

/// The count, mean and spread of some values. The mean of equal values is exactly that value, and
/// their deviation exactly 0.
struct Moments {
  double count = 0;
  double mean = 0;
  double squares = 0;  // The sum of squared distances from the mean.

  /// The population standard deviation.
  double deviation() const { return count > 0 ? std::sqrt(squares / count) : 0; }
};

/// Of each row's window. Gaps are not counted.
inline std::vector<Moments> rolling_moments(const Series& values, std::size_t length) {
  std::vector<Moments> each(values.size());
  for (std::size_t row = 0; row < values.size(); ++row) {
    if (!std::isnan(values[row])) each[row] = {1, values[row], 0};
  }
  return rolling(std::move(each), length, [](const Moments& older, const Moments& newer) {
    if (older.count == 0) return newer;
    if (newer.count == 0) return older;
    const double count = older.count + newer.count;
    const double gap = newer.mean - older.mean;
    const double move = gap * (newer.count / count);
    return Moments{count, older.mean + move,
                   older.squares + newer.squares + gap * move * older.count};
  });
}

/// The highest and the lowest of each row's window. Both pass over gaps.
inline Series rolling_max(Series values, std::size_t length) {
  return rolling(std::move(values), length,
                 [](double a, double b) { return a > b || std::isnan(b) ? a : b; });
}
inline Series rolling_min(Series values, std::size_t length) {
  return rolling(std::move(values), length,
                 [](double a, double b) { return a < b || std::isnan(b) ? a : b; });
}

/// The sum of each row's window. It is a gap if the window holds one.
inline Series rolling_sum(Series values, std::size_t length) {
  return rolling(std::move(values), length, [](double a, double b) { return a + b; });
}

/// The simple moving average.
inline Series sma(const Series& values, std::size_t period) {
  const auto moments = rolling_moments(values, period);
  return series_from(first_valid_row(values) + period - 1, values.size(),
                     [&](std::size_t row) { return moments[row].mean + 0; });  // Never -0.
}

/// The exponential moving average, which starts from the simple one. A later gap changes nothing.
inline Series ema(const Series& values, std::size_t period) {
  return detail::smoothed(values, period, detail::ema_weight(period));
}

}  // namespace envrack::kit
