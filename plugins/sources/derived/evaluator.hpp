// Computes a plan's columns.
#pragma once

#include <envrack/setup.hpp>
#include <vector>

#include "panel.hpp"
#include "plan.hpp"

namespace envrack::derived {

/// For each use of a function or an indicator, in the order of evaluation.
using Recalls = std::vector<std::vector<Recall>>;

/// The cells of each of the plan's columns.
/// The panel's rows follow those that `recalls` has seen.
std::vector<Series> compute_columns(const Setup& setup, const Plan& plan, const Panel& panel,
                                    Recalls& recalls);

}  // namespace envrack::derived
