#include "bars/bar_length.hpp"

#include <algorithm>
#include <charconv>
#include <envrack/error.hpp>
#include <envrack/kit/time.hpp>
#include <envrack/value.hpp>
#include <numeric>
#include <span>

#include "layout/column_names.hpp"

namespace envrack::files {
namespace {

using kit::concat;
using kit::day;
using kit::hour;

/// From the bar before `row`, held within what can be added to a time.
std::int64_t step_to(const ParsedRows& bars, std::size_t row) {
  const std::int64_t step = kit::saturating_add(bars.stamps[row], -bars.stamps[row - 1]);
  return std::min(step, 36500 * day);
}

std::int64_t in_whole_days(std::int64_t step) {
  return std::max(day, (step + day / 2) / day * day);
}

/// How often each step between a symbol's bars occurs.
class Steps {
 public:
  Steps(const ParsedRows& bars, const std::vector<SymbolRows>& series) {
    for (const SymbolRows& one : series) {
      for (std::size_t row = one.first + 1; row < one.first + one.size; ++row) {
        add(step_to(bars, row), 1);
        ++total_;
      }
    }
    merge([](std::int64_t step) { return step; });
  }

  template <class Change>
  void merge(Change change) {
    std::vector<Tally> old = std::move(tallies_);
    tallies_.clear();
    std::sort(old.begin(), old.end(), [](Tally a, Tally b) { return a.step < b.step; });
    for (const Tally& tally : old) add(change(tally.step), tally.count);
  }

  struct Tally {
    std::int64_t step;
    std::size_t count;
  };

  std::size_t total() const { return total_; }
  Tally shortest() const { return tallies_.front(); }
  Tally commonest() const {
    return *std::max_element(tallies_.begin(), tallies_.end(),
                             [](Tally a, Tally b) { return a.count < b.count; });
  }
  /// The longest step below `limit` that is nearly as common as any other below it, or 0.
  std::int64_t longest_usual(std::int64_t limit) const {
    std::size_t most = 0;
    std::int64_t longest = 0;
    for (const Tally& tally : tallies_) {
      if (tally.step >= limit) break;
      most = std::max(most, tally.count);
      if (4 * tally.count >= 3 * most) longest = tally.step;
    }
    return longest;
  }
  /// The step that `percent` of them are no longer than.
  std::int64_t percentile(std::size_t percent) const {
    std::size_t seen = 0;
    for (const Tally& tally : tallies_) {
      if ((seen += tally.count) * 100 >= percent * total_) return tally.step;
    }
    return 0;
  }
  std::int64_t divisor() const {
    std::int64_t common = 0;
    for (const Tally& tally : tallies_) common = std::gcd(common, tally.step);
    return common;
  }

 private:
  void add(std::int64_t step, std::size_t count) {
    if (tallies_.empty() || tallies_.back().step != step) tallies_.push_back({step, 0});
    tallies_.back().count += count;
  }

  std::vector<Tally> tallies_;
  std::size_t total_ = 0;
};

/// Holidays move the first day of a week or a month, so these are told by their typical step.
Period in_days(Steps& steps) {
  steps.merge(in_whole_days);
  const std::int64_t typical = steps.percentile(50) / day;
  const std::int64_t divisor = steps.divisor();
  const bool steady = steps.total() > 2 && divisor == steps.commonest().step;
  for (const int months : {1, 3, 6, 12}) {
    const std::int64_t usual = months * 365 / 12;
    if (std::abs(typical - usual) <= 4 && !(steady && steps.total() > 4 && months == 1)) {
      return Period::of_months(months);
    }
  }
  if (steps.commonest().step == kit::week && typical >= 6 && typical <= 14) return {kit::week};
  // Bars of a few trading days each have no common length.
  if (steps.total() > 3 && steps.percentile(10) > divisor) return {typical * day, 0, true};
  return {divisor};
}

Period within_days(const Steps& steps) {
  const std::int64_t divisor = steps.divisor();
  const Steps::Tally common = steps.commonest();
  const Steps::Tally shortest = steps.shortest();
  // Bars with no trades are often left out, and a session's first or last bar may be short.
  if (shortest.step == divisor && 4 * shortest.count >= common.count &&
      50 * shortest.count >= steps.total()) {
    return {divisor};
  }
  if (2 * common.count > steps.total()) return {common.step};
  const std::int64_t typical = steps.percentile(50);
  if (divisor >= kit::minute && (typical < 12 * hour || shortest.step == divisor)) return {divisor};
  return {typical, 0, true};
}

/// Whether the steps up to `length` come back at the same times each day, and the shorter ones only
/// singly. Bars that are cut at a market's open or close do so, and bars that are missing do not.
bool keeps_timetable(std::int64_t length, const ParsedRows& bars,
                     const std::vector<SymbolRows>& series) {
  constexpr std::size_t most_short_bars = 3;  // In a row: around a close and the next open.
  std::size_t all = 0;
  std::size_t recurring = 0;
  for (const SymbolRows& one : series) {
    const auto stamps = std::span(bars.stamps).subspan(one.first, one.size);
    std::size_t short_bars = 0;
    for (std::size_t i = 1; i < stamps.size(); ++i) {
      const std::int64_t step = step_to(bars, one.first + i);
      short_bars = step < length ? short_bars + 1 : 0;
      if (short_bars > most_short_bars) return false;
      if (step > length) continue;
      const auto recurs = [&](std::int64_t shift) {
        const auto at = std::ranges::lower_bound(stamps, stamps[i - 1] + shift);
        return stamps.end() - at > 1 && at[0] == stamps[i - 1] + shift &&
               at[1] == stamps[i] + shift;
      };
      ++all;
      recurring += recurs(day) || recurs(-day) ? 1 : 0;
    }
  }
  return 2 * recurring > all;
}

/// Longer bars that were read as short ones would be known too early.
void refuse_longer_bars(const Period& period, const ParsedRows& bars, const SymbolRows& series) {
  constexpr std::size_t telling_run = 24;
  std::size_t run = 0;
  std::int64_t divisor = 0;
  std::int64_t shortest = 0;
  for (std::size_t row = series.first + 1; row < series.first + series.size; ++row) {
    std::int64_t step = step_to(bars, row);
    if (step >= 22 * hour) step = in_whole_days(step);
    if (step <= period.length) {
      run = 0;
      continue;
    }
    divisor = run == 0 ? step : std::gcd(divisor, step);
    shortest = run == 0 ? step : std::min(shortest, step);
    if (++run < telling_run) continue;
    run = 0;
    if (divisor != shortest && shortest < 26 * day) continue;
    throw Refusal(
        concat(bars.place_of(row - telling_run), ": from here the bars are at least ",
               kit::format_duration(shortest), " apart, but most last ", period.text(),
               "; read each length as a table of its own, or if these are only sparse, set "
               "`period` to ",
               period.text()));
  }
}

}  // namespace

Period Period::of_months(int months) {
  return {(months % 12 == 0 ? months / 12 * 365 : months * 30) * day, months};
}

std::string Period::text() const {
  return months > 0 ? concat(months, "mo") : kit::format_duration(length);
}

std::optional<Period> read_period(const Value& given) {
  if (!given.exists()) return {};
  const std::string text = given.text();
  int count = 0;
  const char* const end = text.data() + text.size();
  const std::string unit = plain_name({std::from_chars(text.data(), end, count).ptr, end});
  const bool months =
      unit == "mo" || unit == "month" || unit == "months" || text == concat(count, "M");
  const bool years = unit == "y" || unit == "year" || unit == "years";
  if ((months || years) && count > 0 && count <= 120)
    return Period::of_months(years ? 12 * count : count);
  if (given.duration() <= 0) given.refuse("a bar must last some time; write it like 5m, 1d or 1mo");
  return Period{given.duration()};
}

Period infer_period(const ParsedRows& bars, const std::vector<SymbolRows>& series) {
  Steps steps(bars, series);
  if (steps.total() == 0) {
    if (bars.all_midnight) return {day};
    throw Refusal(
        concat(bars.place_of(0), ": one bar does not show how long it lasts; set `period`"));
  }
  Period period = steps.percentile(10) >= 20 * hour ? in_days(steps) : within_days(steps);
  if (period.months > 0 || period.uneven) return period;
  const std::int64_t usual = steps.longest_usual(12 * hour);
  if (usual > period.length && keeps_timetable(usual, bars, series)) period.length = usual;
  for (const SymbolRows& one : series) refuse_longer_bars(period, bars, one);
  return period;
}

void check_period(const Period& period, const ParsedRows& bars,
                  const std::vector<SymbolRows>& series) {
  const Steps steps(bars, series);
  if (steps.total() == 0 || steps.percentile(75) > period.length / 4 * 3) return;
  throw Refusal("period", concat("most bars are ", kit::format_duration(steps.percentile(50)),
                                 " apart, so they cannot last ", period.text(),
                                 ". This is the length of the file's bars; coarser ones are made "
                                 "by the env's `execute_on` or a feature's `timeframe`"));
}

}  // namespace envrack::files
