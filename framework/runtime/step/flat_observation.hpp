// The whole observation as one row of floats a lane.
#pragma once

#include "runtime/step/lane_store.hpp"
#include "runtime/step/worker.hpp"

namespace envrack::host {

/// Observes for `store.current`, and writes the tile's rows of `flat`. An observation may or may
/// not be left in the rack's own column too.
void observe_flat(LaneStore& store, Worker& worker, Range tile, float* flat);

}  // namespace envrack::host
