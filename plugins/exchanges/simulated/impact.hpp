// Price impact by the square-root law.
#pragma once

#include "market.hpp"

namespace envrack::simulated {

/// For each cell, the share of the price that trading a quantity costs, over that quantity's
/// square root. It rests on earlier bars alone, and counts the shares of the last of those. Empty
/// without the parameter `impact`.
std::vector<double> read_impact(Setup& setup, const Market& market);

}  // namespace envrack::simulated
