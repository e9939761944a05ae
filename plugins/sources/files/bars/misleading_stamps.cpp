#include "bars/misleading_stamps.hpp"

#include <algorithm>
#include <array>
#include <span>

namespace envrack::files {
namespace {

using kit::day;
using kit::floor_divide;
using kit::hour;

/// From Monday, which is 0. The dates are days since 1970.
std::int64_t usual_weekday(const std::vector<std::int64_t>& dates) {
  std::array<std::size_t, 7> counts{};
  for (const std::int64_t date : dates) ++counts[kit::weekday_of(date * day)];
  return std::ranges::max_element(counts) - counts.begin();
}

/// In days since 1970, on a clock that is `ahead` of the file's.
std::vector<std::int64_t> dates_of(const BarTiming& timing, const ParsedRows& bars,
                                   const SymbolRange& series, std::int64_t ahead) {
  std::vector<std::int64_t> dates(series.size);
  for (std::size_t i = 0; i < series.size; ++i) {
    dates[i] = floor_divide(timing.zone.to_local(bars.stamps[series.first + i]) + ahead, day);
  }
  return dates;
}

bool ends_with_stray_row(const BarTiming& timing, const ParsedRows& bars,
                         const SymbolRange& series) {
  if (series.size < 3 || look_like_ends(timing, bars, series)) return false;
  // A day that starts in the evening is the next one, give or take a clock change. A stamp in the
  // afternoon may be a bell, which a half day brings forward.
  const std::int64_t start = timing.zone.to_local(bars.stamps[series.first + series.size - 2]);
  const std::int64_t time_of_day = start - floor_divide(start, day) * day;
  std::vector<std::int64_t> spans =
      dates_of(timing, bars, series, time_of_day >= 17 * hour ? day + hour - time_of_day : 0);
  const auto month = [](std::int64_t date) {
    const auto civil = kit::date_of(date * day);
    return 12 * std::int64_t{static_cast<int>(civil.year())} + static_cast<unsigned>(civil.month());
  };
  const Period& period = timing.period;
  std::int64_t origin = spans[spans.size() - 2];
  if (period.length % kit::week == 0)
    origin -= kit::weekday_of((origin - usual_weekday(spans)) * day);
  for (std::int64_t& date : spans) {
    date = period.months > 0 ? floor_divide(month(date) - month(origin), period.months)
                             : floor_divide(date - origin, period.length / day);
  }
  return std::ranges::adjacent_find(spans) == spans.end() - 2;
}

}  // namespace

bool look_like_ends(const BarTiming& timing, const ParsedRows& bars, const SymbolRange& series) {
  const Period& period = timing.period;
  if (period.uneven) return false;
  const std::int64_t first = timing.zone.to_local(bars.stamps[series.first]);
  if (period.length >= kit::minute && first % kit::minute >= 59 * kit::second) return true;
  // Half a day on, another zone's midnight and an evening's open fall on the day that they start.
  if (period.months > 0) return near_month_end(first + 12 * hour);
  constexpr std::int64_t friday = 4;
  return period.length % kit::week == 0 &&
         usual_weekday(dates_of(timing, bars, series, 12 * hour)) >= friday;
}

void drop_stray_rows(const BarTiming& timing, ParsedRows& bars, std::vector<SymbolRange>& series,
                     ReadReport& report) {
  if (timing.stamps_are_ends || timing.period.uneven || timing.period.length % day != 0) return;
  RowList kept;
  for (SymbolRange& one : series) {
    if (ends_with_stray_row(timing, bars, one)) {
      const std::size_t row = one.first + --one.size;
      report.drop("at the end, stamped inside the bar before", bars.source_of(row).origin,
                  bars.line_of(row));
    }
    for (std::size_t i = 0; i < one.size; ++i) kept.push_back(one.first + i);
    one.first = kept.size() - one.size;
  }
  bars.keep(kept);
}

void weigh_two_bars_a_day(BarTiming& timing, const ParsedRows& bars,
                          const std::vector<SymbolRange>& series, ReadReport& report) {
  Period& period = timing.period;
  if (period.uneven || period.length >= 12 * hour) return;
  std::size_t pair = 0;
  std::size_t pairs = 0;
  for (const SymbolRange& one : series) {
    for (std::size_t row = one.first + 1; row < one.first + one.size; ++row) {
      if (bars.stamps[row] > kit::saturating_add(bars.stamps[row - 1], 12 * hour)) continue;
      if (row == pair + 1 && row > one.first + 1 && pairs > 0) return;
      pair = row;
      ++pairs;
    }
  }
  if (pairs < 2) return;
  const std::optional<trading::Session>& session = timing.session;
  if (session && !timing.stamps_are_ends) {
    const std::int64_t last =
        session->closing(session->date_of(bars.stamps[pair - 1])) - bars.stamps[pair];
    period.length = std::max(period.length, last);
  } else if (session && session->states_open) {
    const std::int64_t first =
        bars.stamps[pair - 1] - session->opening(session->date_of(bars.stamps[pair - 1] - 1));
    period.length = std::max(period.length, first);
  } else {
    report.notice(kit::concat("there are two bars a day, and both are taken to last ",
                              period.text(), "; if one is longer, set `period` or `session`"));
  }
}

}  // namespace envrack::files
