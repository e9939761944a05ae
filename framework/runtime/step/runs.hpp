// Cuts a range of lanes into the dense runs that a call can take.
#pragma once

#include <cstring>

#include "runtime/step/lane_store.hpp"

namespace envrack::host {

/// Calls `work(run)` for each longest run of lanes in `range` for which `test(lane)` holds.
template <class Test, class Work>
void for_each_run(Range range, const Test& test, const Work& work) {
  for (std::size_t begin = range.begin; begin < range.end; ++begin) {
    if (!test(begin)) continue;
    std::size_t end = begin + 1;
    while (end < range.end && test(end)) ++end;
    work(Range{begin, end});
    begin = end;
  }
}

/// The first lane of the range with that status, or its end.
inline std::size_t find_status(const LaneStore& store, Range range, LaneStatus status) {
  const void* found =
      std::memchr(store.status() + range.begin, static_cast<int>(status), range.end - range.begin);
  if (found == nullptr) return range.end;
  return static_cast<std::size_t>(static_cast<const LaneStatus*>(found) - store.status());
}

/// Splits a range into runs of running lanes and runs of ended ones, leaving out masked lanes.
template <class Running, class Ended>
void split_by_status(const LaneStore& store, Range range, Mask mask, const Running& running,
                     const Ended& ended) {
  const auto split = [&](Range rest) {
    while (rest.begin < rest.end) {
      const std::size_t first_ended = find_status(store, rest, LaneStatus::ended);
      const std::size_t next = find_status(store, {first_ended, rest.end}, LaneStatus::running);
      if (first_ended > rest.begin) running(Range{rest.begin, first_ended});
      if (next > first_ended) ended(Range{first_ended, next});
      rest.begin = next;
    }
  };
  if (mask.empty()) {
    split(range);
  } else {
    for_each_run(
        range, [&](std::size_t lane) { return mask[lane] != 0; }, split);
  }
}

inline void skip(Range /*range*/) {}

}  // namespace envrack::host
