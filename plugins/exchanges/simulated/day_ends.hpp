// By row, the end of the trading day that a bar belongs to.
#pragma once

#include <envrack/trading/session.hpp>

#include "market.hpp"

namespace envrack::simulated {

using DayEnds = kit::GrowingArray<std::int64_t>;

DayEnds bells_of(Setup& setup, const Market& market, const trading::Session& session);
/// `day_starts` moves each midnight.
DayEnds midnights_of(Setup& setup, const Market& market, std::int64_t day_starts);

}  // namespace envrack::simulated
