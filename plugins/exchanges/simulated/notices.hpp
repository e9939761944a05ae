// Tells of settings that run, but are unlikely to be what was meant.
#pragma once

#include "market.hpp"

namespace envrack::simulated {

void give_notices(Setup& setup, const Settings& settings, const Market& market);

}  // namespace envrack::simulated
