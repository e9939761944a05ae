// A column of numbers that may have gaps. rolling.hpp has statistics of one.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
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
Series series_from(std::size_t first, std::size_t rows, const ValueOf& value_of) {
  return series_of(rows, [&](std::size_t row) { return row < first ? no_value : value_of(row); });
}

/// The first row with a value, or the number of rows.
inline std::size_t first_valid_row(const Series& values) {
  std::size_t row = 0;
  while (row < values.size() && std::isnan(values[row])) ++row;
  return row;
}

/// Makes gaps of the first `rows` rows.
inline Series with_leading_gaps(std::size_t rows, Series values) {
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

}  // namespace envrack::kit
