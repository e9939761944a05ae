// The regular hours of the American stock markets. Alpaca's data host serves no calendar, and a
// holiday needs none, since it has no bars.
#pragma once

#include <chrono>
#include <envrack/kit/time.hpp>

#include "api.hpp"

namespace envrack::live::alpaca {

inline constexpr std::int64_t opening_bell = 9 * kit::hour + 30 * kit::minute;
inline constexpr std::int64_t early_closing_bell = 13 * kit::hour;
inline constexpr std::int64_t closing_bell = 16 * kit::hour;

/// On New York's wall clock.
inline std::int64_t time_of_day(std::int64_t time) { return new_york().to_local(time) % kit::day; }

/// On the eves of Independence Day and Christmas, and on the day after Thanksgiving.
inline bool closes_early(std::chrono::year_month_day date) {
  using namespace std::chrono;
  const month_day in_year = date.month() / date.day();
  const sys_days thanksgiving(date.year() / November / Thursday[4]);
  return in_year == July / 3 || in_year == December / 24 ||
         sys_days(date) == thanksgiving + days(1);
}

/// For a time on a day with trades.
inline bool in_regular_hours(std::int64_t time) {
  const bool early = closes_early(kit::date_of(new_york().to_local(time)));
  const std::int64_t clock = time_of_day(time);
  return clock >= opening_bell && clock < (early ? early_closing_bell : closing_bell);
}

}  // namespace envrack::live::alpaca
