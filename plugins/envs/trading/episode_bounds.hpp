// Where in the bars episodes may start and must end.
#pragma once

#include <cstdint>
#include <envrack/lanes.hpp>
#include <envrack/setup.hpp>
#include <limits>
#include <string>
#include <vector>

namespace envrack::trading {

class EpisodeBounds {
 public:
  static constexpr std::int64_t unlimited = std::numeric_limits<std::int64_t>::max();

  /// Reads the parameter `episode`. Call it in `ready`, when the warm-up is known.
  EpisodeBounds(Setup& setup, Table bars);

  std::int64_t steps() const { return steps_; }
  /// The row at which the data run out.
  std::int64_t last_row() const { return growing_ ? unlimited : last_; }

  /// The row that a lane's new episode stands on. `forced` is a time, or 0.
  std::int64_t start(const Lanes& lanes, std::size_t lane, std::int64_t forced) const;

 private:
  std::int64_t row_from(std::int64_t time) const;
  std::string stamp_of(std::int64_t row) const;
  /// Why no episode can start on this row, or "".
  std::string fault_of(std::int64_t row) const;
  void read_starts(Setup& setup);

  Table bars_;
  std::int64_t steps_ = unlimited;
  bool growing_ = false;
  bool real_account_ = false;
  std::int64_t first_ = 0;
  std::int64_t last_ = 0;
  std::int64_t last_start_ = 0;
  std::string first_because_;
  std::vector<std::int64_t> starts_;  // Empty for random ones.
  std::uint64_t random_starts_ = 0;
};

}  // namespace envrack::trading
