// Tries a run's swaps before it starts, so that a slip does not cost the steps before them.
#pragma once

#include <vector>

#include "cli/run/recorder.hpp"
#include "cli/run/run_plan.hpp"

namespace envrack::host::cli {

/// Throws what a swap would throw at its step, but for what depends on where the lanes are by then.
/// Where a component is live or acts on the world outside, only types and parameters are checked.
void rehearse_swaps(const std::vector<PlannedSwap>& swaps, const CompositionPtr& first,
                    const SwapOptions& options, const Recorder& recorder);

}  // namespace envrack::host::cli
