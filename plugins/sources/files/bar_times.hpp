// When each bar starts and ends.
#pragma once

#include <cstdint>
#include <envrack/kit/zone.hpp>
#include <optional>
#include <span>

#include "period.hpp"

namespace envrack::files {

/// A market's hours, as times of day.
struct Session {
  std::optional<std::int64_t> open;
  std::int64_t close = 0;
  kit::Zone zone;
};

struct Timing {
  Period period;
  kit::Zone zone;
  bool stamps_are_ends = false;
  bool dates_only = false;  // No stamp was written with a time of day.
  std::optional<Session> session{};
};

/// Turns one symbol's rising stamps into starts, and fills in the ends. No bar overlaps the next.
void place_bars(const Timing& timing, std::span<std::int64_t> stamps, std::span<std::int64_t> ends);

/// Whether a time falls in the last days of its month.
bool near_month_end(std::int64_t local);

}  // namespace envrack::files
