// When each bar starts and ends.
#pragma once

#include <cstdint>
#include <envrack/trading/session.hpp>
#include <optional>
#include <span>

#include "bars/bar_length.hpp"

namespace envrack::files {

struct BarTiming {
  Period period;
  kit::Zone zone;
  bool stamps_are_ends = false;
  bool dates_only = false;                    // No stamp was written with a time of day.
  std::optional<trading::Session> session{};  // Its usual hours.
};

/// Turns one symbol's rising stamps into starts, and fills in the ends. No bar overlaps the next.
void place_bars(const BarTiming& timing, std::span<std::int64_t> stamps,
                std::span<std::int64_t> ends);

/// The end of one whole period from `start`. Days and months follow the calendar of `zone`.
std::int64_t span_end(const Period& period, const kit::Zone& zone, std::int64_t start);

/// Whether a time falls in the last days of its month.
bool near_month_end(std::int64_t local);

}  // namespace envrack::files
