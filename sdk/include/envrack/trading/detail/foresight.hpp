// What a column knows of a later return, and how much of that is too much.
#pragma once

#include <cmath>
#include <cstddef>
#include <tuple>

namespace envrack::detail {

/// A column's strongest correlation with a later return.
struct Foresight {
  static constexpr double suspicious = 0.2;
  /// No honest predictor has this strength. Such predictors fade, so less is enough for a return
  /// that ends after the next sample and more than a minute ahead.
  static constexpr double certain = 0.5;
  static constexpr double certain_if_far = 0.35;

  bool is_certain = false;
  /// The correlation that is left once chance and the prices' own past are allowed for.
  double strength = 0;
  double correlation = 0;
  std::size_t samples = 0;  // 0 if nothing could be compared.
  std::size_t symbol = 0;
  bool of_change = false;
  bool is_label = false;   // It takes three values at most.
  std::size_t stride = 1;  // The usual number of bars from one sample to the next.
  std::size_t span = 1;    // The return is over this many bars,
  std::size_t lead = 0;    // and starts this many samples later.

  bool reaches_past_next_sample() const { return lead > 0 || span > stride; }
  bool outweighs(const Foresight& other) const {
    return std::tuple(is_certain, strength, std::abs(correlation)) >
           std::tuple(other.is_certain, other.strength, std::abs(other.correlation));
  }
};

}  // namespace envrack::detail
