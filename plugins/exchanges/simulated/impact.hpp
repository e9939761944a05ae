// Price impact by the square-root law.
#pragma once

#include <deque>

#include "market.hpp"

namespace envrack::simulated {

/// Follows one asset from bar to bar.
class ImpactMeter {
 public:
  ImpactMeter(double coefficient, std::size_t window)
      : coefficient_(coefficient), window_(window) {}

  /// The share of the price that trading a quantity costs, over that quantity's square root. It
  /// rests on earlier bars alone, and counts the shares of the last of those. Ask for each row in
  /// turn.
  double next(const Market& market, std::size_t row, std::size_t asset);

 private:
  struct PastBar {
    double square;
    double volume;  // In the shares of the first bar.
  };

  double coefficient_;
  std::size_t window_;
  std::deque<PastBar> past_;
  PastBar sum_{};
  double shares_ = 1;  // That each of the first bar's has become.
  double last_close_ = 0;
};

/// Reads the parameter `impact`, and states its warm-up. One meter an asset, or none without it.
std::vector<ImpactMeter> read_impact(Setup& setup, const Market& market);

}  // namespace envrack::simulated
