// Sums up episodes as they end, in constant memory.
#pragma once

#include <array>
#include <cstddef>
#include <limits>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "runtime/rack.hpp"

namespace envrack::host {

class Distribution {
 public:
  /// All that it holds, in an order that checkpoints store.
  using Parts = std::array<double, 5>;

  Distribution() = default;
  explicit Distribution(const Parts& parts);
  Parts parts() const { return {static_cast<double>(count_), mean_, squares_, lowest_, highest_}; }

  void add(double value);

  std::size_t count() const { return count_; }
  double mean() const { return mean_; }
  double deviation() const;  // Of the sample; 0 for fewer than two values.
  double lowest() const { return lowest_; }
  double highest() const { return highest_; }

 private:
  std::size_t count_ = 0;
  double mean_ = 0;
  double squares_ = 0;
  double lowest_ = std::numeric_limits<double>::infinity();
  double highest_ = -std::numeric_limits<double>::infinity();
};

struct EpisodeStatistics {
  std::size_t episodes = 0;
  /// "return", "length", and then each scalar signal that is flagged as a result.
  std::vector<std::pair<std::string, Distribution>> results;
  std::map<std::string, std::size_t> end_reasons;

  /// The signals that add() reads. Those that are derived must have been asked for as outputs.
  static std::vector<SignalId> signals_in(const Composition& composition);

  /// Counts the lane's episode as it stands. One that has not ended has the reason "unfinished".
  void add(const Rack& rack, std::size_t lane);
};

}  // namespace envrack::host
