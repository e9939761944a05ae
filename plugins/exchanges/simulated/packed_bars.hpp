// All that the engine needs of each bar, side by side, so that a lane misses the cache once.
#pragma once

#include "carry.hpp"

namespace envrack::simulated {

class PackedBars {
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

  PackedBars(Setup& setup, const Settings& settings, const Market& market, const Carry& carry);

  /// The open is 0 where the cell is unusual. The last four are there only if a setting calls for
  /// one of them. Funding is the sum of the rates that fall due.
  enum Field { open, last_close, high, low, volume, impact, funding_before, funding_within };

  /// Each row has `fields` fields in turn, each with a value for every asset.
  const double* values() const { return values_.data(); }

  std::size_t fields;
  kit::GrowingArray<std::uint8_t> conditions;  // By cell.

 private:
  kit::GrowingArray<double> values_;
};

}  // namespace envrack::simulated
