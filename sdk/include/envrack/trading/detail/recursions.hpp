// Lets a formula for a whole history run on its last rows alone. A moving window needs only enough
// of those. What never forgets, such as a running total, goes on from the values that are kept
// here.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "../../kit/series.hpp"

namespace envrack::detail {

/// The last `count` values, or all.
template <class T>
std::vector<T> last_of(const std::vector<T>& values, std::size_t count) {
  return {values.end() - static_cast<std::ptrdiff_t>(std::min(count, values.size())), values.end()};
}

class Recursions {
 public:
  /// Starts a run of the formula, which must ask for its series in the same order each time. Its
  /// first `old_rows` are 0, or the `kept_rows` with which the run before ended.
  void begin(std::size_t old_rows, std::size_t kept_rows) {
    old_rows_ = old_rows;
    kept_rows_ = kept_rows;
    next_ = 0;
  }

  /// `whole()` where the history starts. Otherwise `step(the value before, row)` for each new row.
  template <class Whole, class Step>
  kit::Series series(std::size_t rows, const Whole& whole, const Step& step) {
    if (next_ == tails_.size()) tails_.emplace_back();
    kit::Series values = old_rows_ == 0 ? whole() : tails_[next_];
    while (values.size() < rows) values.push_back(step(values.back(), values.size()));
    tails_[next_++] = last_of(values, kept_rows_);
    return values;
  }

  /// For a series whose every row is a step, from 0 before the first.
  template <class Step>
  kit::Series series(std::size_t rows, const Step& step) {
    double value = 0;
    const auto next = [&](std::size_t row) { return value = step(value, row); };
    const auto whole = [&] { return kit::series_of(rows, next); };
    return series(rows, whole, step);
  }

 private:
  std::vector<kit::Series> tails_;
  std::size_t old_rows_ = 0;
  std::size_t kept_rows_ = 0;
  std::size_t next_ = 0;
};

}  // namespace envrack::detail
