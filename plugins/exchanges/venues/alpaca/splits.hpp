// Finds the splits that a stock's bars show as a fall or a rise.
#pragma once

#include <envrack/live/market_data.hpp>

#include "api.hpp"

namespace envrack::live::alpaca {

/// A notice for each split that Alpaca lists, unless the prices are adjusted for it. Alpaca may
/// list one late, so a night's move that is as large as a split's gets a notice too.
std::vector<std::string> splits_in(Api& api, const Site& site, const std::string& symbol,
                                   const std::vector<Bar>& bars, std::int64_t period);

}  // namespace envrack::live::alpaca
