// Stamps of bars that may not mean what they seem to.
#pragma once

#include <vector>

#include "bars/start_and_end.hpp"

namespace envrack::files {

/// Whether they fall where weeks, months or minutes end.
bool look_like_ends(const BarTiming& timing, const ParsedRows& bars, const SymbolRange& series);

/// Drops a symbol's last row if it lies inside the day, week or month of the bar before. Vendors
/// add the latest quote so, and as a bar it would end that one early.
void drop_stray_rows(const BarTiming& timing, ParsedRows& bars, std::vector<SymbolRange>& series,
                     ReadReport& report);

/// With two bars a day, the one step between them may be that of the shorter. A session settles it,
/// and lengthens an inferred period; with none there is a notice.
void weigh_two_bars_a_day(BarTiming& timing, const ParsedRows& bars,
                          const std::vector<SymbolRange>& series, ReadReport& report);

}  // namespace envrack::files
