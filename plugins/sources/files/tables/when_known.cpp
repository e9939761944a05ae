#include "tables/when_known.hpp"

#include <algorithm>
#include <array>
#include <envrack/error.hpp>

#include "bars/start_and_end.hpp"
#include "layout/column_names.hpp"
#include "wording.hpp"

namespace envrack::files {
namespace {

/// The first row in which a column's time, or its number like 20200515, is after the stamp.
std::optional<std::size_t> first_later_row(const ParsedRows& parsed, const ParsedColumn& column,
                                           const kit::Zone& zone) {
  // A reader of dates waits out the day anyway.
  const std::int64_t margin = parsed.all_midnight ? kit::day - kit::hour : 1;
  std::optional<std::size_t> first;
  for (std::size_t row = 0; row < parsed.rows(); ++row) {
    std::int64_t time = column.holds == Holds::times ? column.times[row] : no_stamp;
    if (column.holds == Holds::numbers && column.numbers[row] > 0) {
      const TimeNumber digits{static_cast<std::int64_t>(std::min(column.numbers[row], 1e18))};
      const auto date = digits.as_calendar(DateOrder::unknown);
      if (!date) return {};  // They are amounts, of which some only look like dates.
      time = zone.to_utc(*date);
    }
    if (!first && time >= parsed.stamps[row] + margin) first = row;
  }
  return first;
}

bool names_periods_end(const std::string& name) {
  const std::string lower = kit::lower_case(name);
  const auto holds = [&](const char* stem) { return lower.find(stem) != lower.npos; };
  return !is_publication_name(name) &&
         (time_rank(name) == end_time ||
          std::ranges::any_of(std::array{"period", "fiscal", "quarter", "datadate"}, holds));
}

}  // namespace

void doubt_early_stamps(const ParsedRows& parsed, const std::string& stamps_name,
                        const ReadOptions& options, ReadReport& report) {
  const auto ends_month = [&](std::int64_t stamp) {
    return near_month_end(options.zone.to_local(stamp));
  };
  const bool end_periods = parsed.all_midnight && (time_rank(stamps_name) == end_time ||
                                                   std::ranges::all_of(parsed.stamps, ends_month));
  bool tells_publication = false;
  for (const ParsedColumn& column : parsed.columns) {
    const bool named = is_publication_name(column.name);
    const bool possible =
        end_periods && column.holds == Holds::times && time_rank(column.name) != other_time;
    const auto row =
        named || possible ? first_later_row(parsed, column, options.zone) : std::nullopt;
    if (!row) continue;
    tells_publication = true;
    const std::string why = kit::concat(parsed.place_of(*row), ": column ", in_quotes(column.name),
                                        " is later than the stamp in ", in_quotes(stamps_name),
                                        ", so the row may be shown before it was published; name "
                                        "the time at which it became known in `columns.timestamp`");
    if (named && end_periods) throw Refusal(why + ", or name the present column there to keep it");
    report.notice(why);
  }
  const auto at_month_ends = std::ranges::count_if(parsed.stamps, ends_month);
  if (!tells_publication && parsed.all_midnight && names_periods_end(stamps_name) &&
      2 * at_month_ends > std::ssize(parsed.stamps)) {
    report.notice(kit::concat(
        "the stamps in ", in_quotes(stamps_name),
        " end months or quarters, and a report comes out weeks after its period ends; stamp each "
        "row with its filing date, or give its readers a `delay` such as 90d and name this column "
        "in `columns.timestamp`"));
  }
}

void note_month_starts(const std::vector<std::int64_t>& stamps, const kit::Zone& zone,
                       ReadReport& report) {
  const auto starts_month = [&](std::int64_t stamp) {
    return kit::date_of(zone.to_local(stamp)).day() == std::chrono::day(1);
  };
  if (stamps.front() == stamps.back() || !std::ranges::all_of(stamps, starts_month)) return;
  report.notice(
      "every row is stamped on the 1st of a month; if it describes the month, quarter or year "
      "that starts then, set `period` to 1mo, 3mo or 1y, so that it is not known before that ends");
}

void note_short_period(const std::vector<std::int64_t>& stamps, const Period& period,
                       ReadReport& report) {
  constexpr std::int64_t long_weekend = 3 * kit::day;  // Months differ by as much.
  std::size_t steps = 0;
  std::size_t longer = 0;
  for (std::size_t row = 1; row < stamps.size(); ++row) {
    if (stamps[row] == stamps[row - 1]) continue;
    ++steps;
    if (stamps[row] > kit::saturating_add(stamps[row - 1], period.length + long_weekend)) ++longer;
  }
  if (steps < 2 || 2 * longer <= steps) return;
  report.notice(kit::concat(
      "`period` is ", period.text(),
      ", and most rows lie much further apart; if a row describes all the time up to the next, it "
      "is shown too early, so give that length, such as 1mo or 3mo. For a lag in publishing, give "
      "its readers a `delay`"));
}

std::vector<std::int64_t> span_ends(const std::vector<std::int64_t>& stamps, const Period& period,
                                    const ReadOptions& options) {
  // A row that a followed file gains must not move the end of one before it.
  const bool may_stretch = period.length >= kit::day && !options.follow;
  std::vector<std::int64_t> ends(stamps.size());
  std::size_t next = 0;
  for (std::size_t row = 0; row < stamps.size(); ++row) {
    std::int64_t end = span_end(period, options.zone, stamps[row]);
    while (next + 1 < stamps.size() && stamps[next] < end) ++next;
    // The clocks went back in the zone that the stamps were written in.
    if (may_stretch && stamps[next] == kit::saturating_add(end, kit::hour)) end = stamps[next];
    ends[row] = row == 0 ? end : std::max(end, ends[row - 1]);
  }
  return ends;
}

}  // namespace envrack::files
