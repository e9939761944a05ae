// A feature with a few named values for each symbol at each bar.
#pragma once

#include <cstdint>
#include <envrack/trading/bar_observation.hpp>
#include <string>
#include <vector>

namespace envrack::market {

class PerBarFeature {
 public:
  void observe(const Lanes& lanes) const { observe_strided(lanes, 0); }
  void observe_strided(const Lanes& lanes, std::size_t stride) const {
    observation_.observe(lanes, stride);
  }

 protected:
  /// With no symbols, the observation has no axis for them.
  void declare(Setup& setup, const std::string& description,
               const std::vector<std::string>& symbols, const std::vector<std::string>& columns,
               std::uint32_t flags = 0) {
    Signal signal{.description = description, .flags = flags};
    for (const auto* labels : {&symbols, &columns}) {
      if (labels->empty()) continue;
      signal.shape.push_back(labels->size());
      signal.labels.push_back(*labels);
    }
    observation_ = trading::BarObservation(setup, signal);
  }

  trading::BarObservation observation_;
};

}  // namespace envrack::market
