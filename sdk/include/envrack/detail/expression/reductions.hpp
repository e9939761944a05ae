// The functions of a formula that make one number of an array.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <span>
#include <string_view>

namespace envrack::detail::expression {

struct Reduction {
  std::string_view name;
  /// Joins one of the array's `size` elements to each lane's total. They come in order.
  void (*add)(std::span<const double> values, std::size_t element, std::size_t size,
              double* totals);
};

template <auto join, bool averages = false>
void reduce(std::span<const double> values, std::size_t element, std::size_t size, double* totals) {
  const double divisor = averages && element + 1 == size ? static_cast<double>(size) : 1;
  for (std::size_t i = 0; i < values.size(); ++i) {
    totals[i] = element == 0 ? values[i] : join(totals[i], values[i]);
    if (averages) totals[i] /= divisor;
  }
}

inline double added(double a, double b) { return a + b; }
// A NaN wins, as it does in min and max.
inline double lower(double a, double b) { return std::isnan(b) ? b : std::min(a, b); }
inline double higher(double a, double b) { return std::isnan(b) ? b : std::max(a, b); }

inline constexpr std::array<Reduction, 4> reductions{{{"sum", reduce<added>},
                                                      {"mean", reduce<added, true>},
                                                      {"lowest", reduce<lower>},
                                                      {"highest", reduce<higher>}}};

}  // namespace envrack::detail::expression
