// An episode as arrays of numbers that depend on no price level, for ordinary learners.
#pragma once

#include <array>
#include <envrack/lanes.hpp>
#include <envrack/setup.hpp>
#include <vector>

#include "game.hpp"
#include "universe.hpp"

namespace envrack::alpha {

class Tensors {
 public:
  Tensors(Setup& setup, const Universe& universe);

  void write(const Lanes& lanes, const Universe& universe, const Episode* episodes) const;

 private:
  /// The columns of a stock that depend on its StockDay alone, in two cache lines.
  struct alignas(64) DayColumns {
    std::array<float, 32> values;
  };

  Output<float> stocks_, portfolio_, macro_, history_;
  std::vector<DayColumns> days_;
};

}  // namespace envrack::alpha
