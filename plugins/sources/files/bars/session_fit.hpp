// Moves the starts and ends of bars to a market's hours.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "bars/session_calendar.hpp"
#include "bars/start_and_end.hpp"
#include "report.hpp"

namespace envrack::files {

/// Where the bars and the calendar disagree, the later time holds, and the report says so. A day
/// that has bars against the calendar gets hours in its session, which last as long as any could.
/// With `only_compare`, the bars stay as they are.
void fit_to_session(SessionCalendar& calendar, const BarTiming& timing, ParsedRows& bars,
                    std::span<std::int64_t> ends, const std::vector<SymbolRange>& series,
                    bool only_compare, ReadReport& report);

}  // namespace envrack::files
