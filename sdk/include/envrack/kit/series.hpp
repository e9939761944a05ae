// Columns of numbers, and statistics over a moving window. A row depends on no later one. Each
// statistic is computed from its own window alone, in a fixed order, so it carries no rounding from
// earlier rows and is the same wherever the data begin.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <utility>
#include <vector>

namespace envrack::kit {

/// One value a row. A row with no value, a gap, holds `no_value`: test for it with std::isnan.
using Series = std::vector<double>;
inline constexpr double no_value = std::numeric_limits<double>::quiet_NaN();

/// `value_of(row)` for each row, in order.
template <class ValueOf>
Series series_of(std::size_t rows, const ValueOf& value_of) {
  Series result(rows);
  for (std::size_t row = 0; row < rows; ++row) result[row] = value_of(row);
  return result;
}

/// `value_of(row)` for each row from `first`, and no value before it.
template <class ValueOf>
Series from_row(std::size_t first, std::size_t rows, const ValueOf& value_of) {
  return series_of(rows, [&](std::size_t row) { return row < first ? no_value : value_of(row); });
}

/// The first row with a value, or the number of rows.
inline std::size_t first_value(const Series& values) {
  std::size_t row = 0;
  while (row < values.size() && std::isnan(values[row])) ++row;
  return row;
}

/// Makes gaps of the first `rows` rows.
inline Series without_first(std::size_t rows, Series values) {
  std::fill_n(values.begin(), std::min(rows, values.size()), no_value);
  return values;
}

/// Each gap takes the last value before it.
inline Series filled_forward(Series values) {
  for (std::size_t row = 1; row < values.size(); ++row) {
    if (std::isnan(values[row])) values[row] = values[row - 1];
  }
  return values;
}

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

}  // namespace envrack::kit
