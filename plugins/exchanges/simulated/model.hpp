// What all lanes share.
#pragma once

#include <envrack/trading/account.hpp>

#include "packed_bars.hpp"
#include "state.hpp"

namespace envrack::simulated {

struct SimulatedModel {
  explicit SimulatedModel(Setup& setup);

  Settings settings;
  trading::Account account;
  Market market;
  Carry carry;
  PackedBars packed;
  VenueState state;
  Input<double> price;
  bool has_friction;  // A market order can fill away from the bar's price.

  // From `ready`.
  trading::Orders orders;
  bool orders_have_terms = false;            // Any column beyond a size, a unit and an asset.
  kit::GrowingArray<std::int64_t> day_ends;  // By row, if any order can end with its day.
  /// Against `day_ends`. A daily bar that ends at the bell still reaches midnight.
  std::int64_t least_bar_length = 0;
  /// Only under the tests' probe, which must know which compilation of the engine played a lane.
  Output<std::int64_t> probed_pack, probed_scope;
};

}  // namespace envrack::simulated
