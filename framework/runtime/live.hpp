// Steps and resets on tables that grow: the host's side of ext/live.h. Catching up and stepping may
// move the store on to a new composition.
#pragma once

#include <vector>

#include "runtime/lane_store.hpp"
#include "runtime/worker.hpp"

namespace envrack::host {

/// Takes up the rows that have come, without waiting. A failure leaves the lanes as they were.
void catch_up(LaneStore& store, const Listeners& listeners);

/// `next`, with the tables that `present` has from the live sources that the two share.
CompositionPtr with_rows_of(const Composition& present, const CompositionPtr& next);

/// The movers' part of a step, on the calling thread. It waits for rows where it must.
void move_live(LaneStore& store, Worker& worker, const std::vector<Range>& running,
               const Listeners& listeners);
/// Follows the step.
void idle_live(LaneStore& store, Worker& worker, const std::vector<Range>& running,
               const Listeners& listeners);

}  // namespace envrack::host
