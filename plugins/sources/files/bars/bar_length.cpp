#include "bars/bar_length.hpp"

#include <algorithm>
#include <envrack/error.hpp>
#include <envrack/kit/time.hpp>
#include <numeric>
#include <span>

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
  Steps(const ParsedRows& bars, const std::vector<SymbolRange>& series) {
    for (const SymbolRange& one : series) {
      for (std::size_t row = one.first + 1; row < one.first + one.size; ++row) {
        add(step_to(bars, row), 1);
        ++total_;
      }
    }
    merge([](std::int64_t step) { return step; });
  }

  template <class Change>
  void merge(Change change) {
    std::vector<StepCount> old = std::move(counts_);
    counts_.clear();
    std::sort(old.begin(), old.end(), [](StepCount a, StepCount b) { return a.step < b.step; });
    for (const StepCount& one : old) add(change(one.step), one.count);
  }

  struct StepCount {
    std::int64_t step;
    std::size_t count;
  };

  std::size_t total() const { return total_; }
  StepCount shortest() const { return counts_.front(); }
  StepCount commonest() const {
    return *std::max_element(counts_.begin(), counts_.end(),
                             [](StepCount a, StepCount b) { return a.count < b.count; });
  }
  /// The longest step below `limit` that is nearly as common as any other below it, or 0.
  std::int64_t longest_usual(std::int64_t limit) const {
    std::size_t most = 0;
    std::int64_t longest = 0;
    for (const StepCount& one : counts_) {
      if (one.step >= limit) break;
      most = std::max(most, one.count);
      if (4 * one.count >= 3 * most) longest = one.step;
    }
    return longest;
  }
  /// The step that `percent` of them are no longer than.
  std::int64_t percentile(std::size_t percent) const {
    std::size_t seen = 0;
    for (const StepCount& one : counts_) {
      if ((seen += one.count) * 100 >= percent * total_) return one.step;
    }
    return 0;
  }
  std::int64_t divisor() const {
    std::int64_t common = 0;
    for (const StepCount& one : counts_) common = std::gcd(common, one.step);
    return common;
  }

 private:
  void add(std::int64_t step, std::size_t count) {
    if (counts_.empty() || counts_.back().step != step) counts_.push_back({step, 0});
    counts_.back().count += count;
  }

  std::vector<StepCount> counts_;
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
  const Steps::StepCount common = steps.commonest();
  const Steps::StepCount shortest = steps.shortest();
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
                     const std::vector<SymbolRange>& series) {
  constexpr std::size_t most_short_bars = 3;  // In a row: around a close and the next open.
  std::size_t all = 0;
  std::size_t recurring = 0;
  for (const SymbolRange& one : series) {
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
void refuse_longer_bars(const Period& period, const ParsedRows& bars, const SymbolRange& series) {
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

Period infer_period(const ParsedRows& bars, const std::vector<SymbolRange>& series) {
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
  for (const SymbolRange& one : series) refuse_longer_bars(period, bars, one);
  return period;
}

void check_period(const Period& period, const ParsedRows& bars,
                  const std::vector<SymbolRange>& series) {
  const Steps steps(bars, series);
  if (steps.total() == 0 || steps.percentile(75) > period.length / 4 * 3) return;
  throw Refusal("period", concat("most bars are ", kit::format_duration(steps.percentile(50)),
                                 " apart, so they cannot last ", period.text(),
                                 ". This is the length of the file's bars; coarser ones are made "
                                 "by the env's `execute_on` or a feature's `timeframe`"));
}

}  // namespace envrack::files
