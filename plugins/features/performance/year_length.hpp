// How many bars make a year, judged from their times alone.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <envrack/kit/text.hpp>
#include <envrack/kit/time.hpp>
#include <span>
#include <string>
#include <vector>

namespace performance {

struct YearLength {
  double periods_per_year;
  std::string reason;
};

template <class T>
T median_of(std::vector<T> values) {
  std::nth_element(values.begin(), values.begin() + values.size() / 2, values.end());
  return values[values.size() / 2];
}

/// Needs two different stamps, in order.
inline YearLength infer_year_length(std::span<const std::int64_t> stamps) {
  using namespace envrack::kit;
  std::vector<std::int64_t> gaps;
  for (std::size_t i = 1; i < stamps.size(); ++i) {
    if (stamps[i] > stamps[i - 1]) gaps.push_back(stamps[i] - stamps[i - 1]);
  }
  const std::int64_t usual_gap = median_of(gaps);
  const double mean_gap =
      (static_cast<double>(stamps.back()) - static_cast<double>(stamps.front())) / gaps.size();
  if (usual_gap > day + hour) {  // A change of clocks stretches a day by an hour.
    if (usual_gap >= 28 * day && usual_gap <= 31 * day + hour) return {12, "monthly bars"};
    if (usual_gap == week) return {52, "weekly bars"};
    return {365. * day / mean_gap, "bars that are days apart"};
  }
  if (mean_gap < 1.1 * usual_gap) {
    return {365. * day / usual_gap,
            concat(format_duration(usual_gap), " bars around the clock, 365 days")};
  }

  // A session may straddle midnight in UTC, so a day of the week with few bars counts as closed.
  std::array<std::size_t, 7> by_weekday{};
  std::vector<std::size_t> by_date;
  for (std::size_t i = 0; i < stamps.size(); ++i) {
    const std::int64_t date = floor_divide(stamps[i], day);
    ++by_weekday[weekday_of(stamps[i])];
    if (i == 0 || date != floor_divide(stamps[i - 1], day)) by_date.push_back(0);
    ++by_date.back();
  }
  const auto [quietest, busiest] = std::minmax_element(by_weekday.begin(), by_weekday.end());
  const std::size_t days = *quietest * 3 >= *busiest ? 365 : 252;
  const std::size_t bars = median_of(by_date);
  return {static_cast<double>(days * bars),
          concat(bars, bars == 1 ? " bar" : " bars", " a day, ", days, " trading days")};
}

}  // namespace performance
