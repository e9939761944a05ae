// Stamps of bars that may not mean what they seem to.
#pragma once

#include <vector>

#include "bar_times.hpp"

namespace envrack::files {

/// Whether they fall where weeks, months or minutes end.
bool look_like_ends(const Timing& timing, const Sheet& bars, const Series& series);

/// Drops a symbol's last row if it lies inside the day, week or month of the bar before. Vendors
/// add the latest quote so, and as a bar it would end that one early.
void drop_stray_rows(const Timing& timing, Sheet& bars, std::vector<Series>& series,
                     Report& report);

/// With two bars a day, the one step between them may be that of the shorter. A session settles it,
/// and lengthens an inferred period; with none there is a notice.
void weigh_two_bars_a_day(Timing& timing, const Sheet& bars, const std::vector<Series>& series,
                          Report& report);

}  // namespace envrack::files
