// The policy that every environment is first tried with.
#pragma once

#include <cstdint>
#include <string>

#include "runtime/rack.hpp"

namespace envrack::host {

/// Fills the rack's action buffers, evenly within bounds and normally where there are none. A
/// lane's action depends only on its seed, episode and step, on `salt`, and on its masks, which
/// rule choices out. A mask that leaves a running lane no choice is a Failure.
void draw_random_actions(Rack& rack, std::uint64_t salt = 0);

/// Random actions drawn beforehand, so that a benchmark does not time the drawing. There are too
/// many for a branch predictor to learn. Only the masks of that moment apply.
class ActionTape {
 public:
  explicit ActionTape(Rack& rack);
  /// Copies the next step's actions into the rack.
  void play(Rack& rack);

 private:
  std::string bytes_;
  std::size_t next_ = 0;
};

}  // namespace envrack::host
