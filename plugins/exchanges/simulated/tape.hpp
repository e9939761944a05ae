// All that the engine needs of each bar, side by side, so that a lane misses the cache once.
#pragma once

#include "carry.hpp"

namespace envrack::simulated {

class Tape {
 public:
  /// What makes a cell unusual. Those that start with "was" are of the bar before.
  enum Condition : std::uint8_t {
    halted = 1,
    was_halted = 2,
    dry = 4,  // It has no volume.
    was_dry = 8,
    expired = 16,
    eventful = 32  // It rolls, splits or pays a dividend.
  };

  Tape(Setup& setup, const Settings& settings, const Market& market, const Carry& carry);

  /// `stride` values for each cell: the close before, the open (0 if the cell is unusual), the
  /// high and the low. If the settings call for any of them, then the volume, the scale of impact,
  /// and the rates of funding that fall due before the open and within the bar.
  const double* values() const { return lines_.front().values.data(); }

  std::size_t stride;
  std::vector<std::uint8_t> conditions;  // By cell.

 private:
  struct alignas(64) Line {
    std::array<double, 8> values;
  };
  std::vector<Line> lines_;
};

}  // namespace envrack::simulated
