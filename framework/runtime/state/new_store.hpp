// What swaps and restores both do to a new store, once the old state is in it.
#pragma once

#include <vector>

#include "runtime/step/pipeline.hpp"
#include "runtime/step/runs.hpp"

namespace envrack::host {

/// Calls `work(run)` for each longest run of lanes that have been reset.
template <class Work>
void for_started_lanes(const LaneStore& store, const Work& work) {
  const auto started = [&](std::size_t lane) { return store.status()[lane] != LaneStatus::idle; };
  for_each_run({0, store.lanes()}, started, work);
}

inline void zero_signals_of(const LaneStore& store, InstanceId id) {
  for (const SignalId signal : store.composition().plan.stored) {
    if (store.composition().signals[signal].owner == id) store.zero({signal}, {0, store.lanes()});
  }
}

/// Starts those of `views` that look at a signal of `owner` from its present value, since nobody
/// kept them until now.
inline void start_views(const LaneStore& store, const std::vector<SignalId>& views,
                        InstanceId owner, Range range) {
  const std::vector<SignalInfo>& signals = store.composition().signals;
  for (const SignalId id : views) {
    const SignalId viewed = signals[id].view_of;
    if (signals[viewed].owner == owner)
      store.copy(id, store.column(viewed), store.column(id), range);
  }
}

}  // namespace envrack::host
