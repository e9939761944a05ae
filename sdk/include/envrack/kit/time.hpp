// Calendar arithmetic on nanoseconds since 1970, in UTC.
#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <utility>

namespace envrack::kit {

inline constexpr std::int64_t second = 1'000'000'000;
inline constexpr std::int64_t minute = 60 * second;
inline constexpr std::int64_t hour = 60 * minute;
inline constexpr std::int64_t day = 24 * hour;
inline constexpr std::int64_t week = 7 * day;

/// Rounds down, also before 1970. `divisor` is above 0.
constexpr std::int64_t floor_divide(std::int64_t value, std::int64_t divisor) {
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}

/// `time + duration`, held at the ends of the range.
constexpr std::int64_t saturating_add(std::int64_t time, std::int64_t duration) {
  using Limits = std::numeric_limits<std::int64_t>;
  if (duration > 0 && time > Limits::max() - duration) return Limits::max();
  if (duration < 0 && time < Limits::min() - duration) return Limits::min();
  return time + duration;
}

/// 0 for Monday, up to 6 for Sunday.
constexpr std::int64_t weekday_of(std::int64_t time) {
  return (floor_divide(time, day) % 7 + 10) % 7;
}

inline std::chrono::year_month_day date_of(std::int64_t time) {
  return std::chrono::sys_days(std::chrono::days(floor_divide(time, day)));
}

/// "2020-03-12T00:00:00Z", with a fraction only where there is one.
inline std::string format_time(std::int64_t time) {
  const auto date = date_of(time);
  const std::int64_t in_day = (time % day + day) % day;
  auto text = std::to_array("0000-00-00T00:00:00.000000000");
  const auto put = [&text](std::size_t end, auto number) {
    for (auto rest = static_cast<std::uint32_t>(number); rest != 0; rest /= 10) {
      text[--end] = static_cast<char>('0' + rest % 10);
    }
  };
  put(4, static_cast<int>(date.year()));
  put(7, static_cast<unsigned>(date.month()));
  put(10, static_cast<unsigned>(date.day()));
  put(13, in_day / hour);
  put(16, in_day % hour / minute);
  put(19, in_day % minute / second);
  const std::int64_t fraction = in_day % second;
  put(29, fraction);
  std::size_t length = fraction % 1'000'000 == 0 ? 23 : fraction % 1'000 == 0 ? 26 : 29;
  if (fraction == 0) length = 19;
  text[length] = 'Z';
  return {text.data(), length + 1};
}

/// "4h", in the largest unit that divides it.
inline std::string format_duration(std::int64_t duration) {
  constexpr std::array<std::pair<std::int64_t, const char*>, 6> units{
      {{day, "d"}, {hour, "h"}, {minute, "m"}, {second, "s"}, {1'000'000, "ms"}, {1'000, "us"}}};
  for (const auto& [length, suffix] : units) {
    if (duration % length == 0) return std::to_string(duration / length) + suffix;
  }
  return std::to_string(duration) + "ns";
}

}  // namespace envrack::kit
