// Computes a plan's columns.
#pragma once

#include <envrack/setup.hpp>
#include <vector>

#include "panel.hpp"
#include "plan.hpp"

namespace envrack::derived {

/// For each use of a function or an indicator, in the order of evaluation.
using Pasts = std::vector<std::vector<SymbolPast>>;

/// The cells of each of the plan's columns.
/// The panel's rows follow those that `pasts` has seen.
std::vector<Series> compute_columns(const Setup& setup, const DerivedPlan& plan, const Panel& panel,
                                    Pasts& pasts);

}  // namespace envrack::derived
