// Reads the shapes and labels of anyone's observations as named columns of symbols.
#pragma once

#include <cstddef>
#include <envrack/envrack.hpp>
#include <envrack/trading/leaks.hpp>
#include <vector>

namespace envrack::audits {

/// One element of an observation.
struct ObservedCell {
  NumberInput signal;
  std::size_t count;  // The signal's elements a lane.
  std::size_t index;
  trading::ObservedColumn column;
};

/// Asks for every observation declared so far. Of a long window it lists only the two ends, since
/// the rows between repeat them.
std::vector<ObservedCell> observed_cells(Setup& setup);

}  // namespace envrack::audits
