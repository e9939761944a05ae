// Steps and resets on tables that grow: the host's side of ext/live.h. Catching up and stepping may
// move the store on to a new composition.
#pragma once

#include <cstdint>
#include <vector>

#include "runtime/step/lane_store.hpp"
#include "runtime/step/worker.hpp"

namespace envrack::host {

/// Takes up the rows that have come, without waiting. A failure leaves the lanes as they were.
/// `time` is the moment that the lanes are about to stand on, if that is known.
void catch_up(LaneStore& store, const Listeners& listeners, std::int64_t time = INT64_MIN);

/// `next`, with the tables that `present` has from the live sources that the two share.
CompositionPtr with_rows_of(const Composition& present, const CompositionPtr& next);

enum class Attendance {
  waits,
  does_not_wait,  // The step's passes end with the rows that have come.
  unattended,     // One pass with no action, as ext/persist.h describes.
};

/// The movers' part of a step, on the calling thread. It waits for rows where it must.
void move_live(LaneStore& store, Worker& worker, const std::vector<Range>& running,
               const Listeners& listeners, Attendance attendance);
/// Follows the step.
void idle_live(LaneStore& store, Worker& worker, const std::vector<Range>& running,
               const Listeners& listeners);

}  // namespace envrack::host
