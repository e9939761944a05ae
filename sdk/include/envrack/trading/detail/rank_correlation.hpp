// Spearman's correlation, for one series that is compared with many.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

namespace envrack::detail {

class Ranks {
 public:
  /// Ties share their mean rank. No value may be NaN.
  explicit Ranks(const std::vector<double>& values) : scores_(values.size()) {
    std::vector<std::pair<double, std::size_t>> order(values.size());
    for (std::size_t i = 0; i < size(); ++i) order[i] = {values[i], i};
    std::sort(order.begin(), order.end(), [](auto a, auto b) { return a.first < b.first; });
    double squares = 0;
    for (std::size_t from = 0, to = 0; from < size(); from = to) {
      while (to < size() && order[to].first == order[from].first) ++to;
      const double centred = (static_cast<double>(from + to) - static_cast<double>(size())) / 2;
      for (std::size_t i = from; i < to; ++i) scores_[order[i].second] = centred;
      squares += centred * centred * static_cast<double>(to - from);
      commonest_ = std::max(commonest_, to - from);
      ++distinct_;
    }
    const double scale = squares > 0 ? 1 / std::sqrt(squares) : 0;
    for (double& score : scores_) score *= scale;
  }

  std::size_t size() const { return scores_.size(); }
  std::size_t distinct() const { return distinct_; }
  /// How many values differ from the commonest.
  std::size_t uncommon() const { return size() - commonest_; }
  /// The ranks, with a mean of 0 and squares that add up to 1.
  const std::vector<double>& scores() const { return scores_; }

  /// With the values of `other`, which has as many, `lead` places later. 0 if either is constant.
  double correlation(const Ranks& other, std::size_t lead = 0) const {
    if (lead >= size()) return 0;
    const double* later = other.scores_.data() + lead;
    const std::size_t count = size() - lead;
    std::array<double, 8> sums{};  // So that no addition waits for the last.
    std::size_t i = 0;
    for (; i + sums.size() <= count; i += sums.size()) {
      for (std::size_t k = 0; k < sums.size(); ++k) sums[k] += scores_[i + k] * later[i + k];
    }
    double sum = 0;
    for (; i < count; ++i) sum += scores_[i] * later[i];
    for (const double part : sums) sum += part;
    return sum;
  }

 private:
  std::vector<double> scores_;
  std::size_t commonest_ = 0;
  std::size_t distinct_ = 0;
};

/// The least size that a rank correlation has if chance added `errors` standard errors to it, by
/// Fisher's transformation with the variance of Fieller, Hartley and Pearson. It needs 4 samples.
inline double least_correlation(double measured, double samples, double errors) {
  const double transformed = std::atanh(std::min(std::abs(measured), 0.999));
  return std::tanh(std::max(transformed - errors * std::sqrt(1.06 / (samples - 3)), 0.0));
}

}  // namespace envrack::detail
