// Computes a plan's columns.
#pragma once

#include <envrack/setup.hpp>
#include <vector>

#include "panel.hpp"
#include "plan.hpp"

namespace envrack::derived {

/// The cells of each of the plan's columns.
std::vector<Series> compute_columns(const Setup& setup, const Plan& plan, const Panel& panel);

}  // namespace envrack::derived
