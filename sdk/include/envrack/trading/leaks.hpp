// Finds observed columns that were computed from the future, by what they know of later returns.
//
//   LeakSearch search(setup, {.columns = 1});
//   search.examine({.observation = "mine", .label = "score"}, times, values);
//   for (const Leak& leak : search.leaks()) setup.notice(leak.text());
//
// docs/reference/check.md has the method. `envrack check` uses it on every observation, whoever
// makes it.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "../ext/audit.h"
#include "../kit/time.hpp"
#include "detail/foresight_meter.hpp"

namespace envrack::trading {

/// Says which column of an observation some values come from.
struct ObservedColumn {
  std::string observation{};  // The signal's name.
  std::string label{};        // Empty if the signal has one column, with no name.
  std::string symbol{};       // If the column is one symbol's.

  /// As the manifest's `intended_leaks` has it.
  std::string name() const { return label.empty() ? observation : observation + "." + label; }
};

/// A column that seems to know the future.
struct Leak {
  bool is_certain = false;  // No honest predictor reaches it. Otherwise it is only suspicious.
  std::string finding{};    // Names the column.
  std::string evidence{};   // The figures.
  std::string advice{};     // The likely cause, and what to do.

  std::string text() const { return kit::concat(finding, ": ", evidence, ". ", advice); }
};

/// Give it every column through `examine`, and then ask for `leaks`.
class LeakSearch {
 public:
  struct Scope {
    std::size_t columns = 1;     // How many will be examined, each symbol's counted apart.
    std::size_t samples = 4096;  // The most that one comparison takes.
    std::int64_t until = std::numeric_limits<std::int64_t>::max();  // Later bars are not read.
    /// Whether a column may come from a table with no `period`. It changes the advice alone.
    bool may_lack_period = true;
  };

  /// Refuses an env that has no bars.
  LeakSearch(const Setup& setup, const Scope& scope)
      : symbols_(setup.constant(ENVRACK_TRADING_SYMBOLS).texts()),
        intended_(setup.constant(ENVRACK_INTENDED_LEAKS).texts()),
        period_may_help_(scope.may_lack_period),
        meter_({setup, scope.until}, scope.columns, scope.samples) {
    symbols_.resize(meter_.returns().symbols());
  }

  /// Whether the manifest marks the column, or its whole observation. It is then not examined.
  bool is_intended(const ObservedColumn& column) const {
    return std::any_of(intended_.begin(), intended_.end(), [&](const std::string& mark) {
      return mark == column.observation || mark == column.name();
    });
  }

  /// The agent sees each value at the time beside it. Times rise, and NaN is a gap. Returns whether
  /// the column changed often enough to be judged.
  bool examine(const ObservedColumn& column, std::span<const std::int64_t> times,
               std::span<const double> values) {
    if (is_intended(column)) return false;
    std::optional<std::size_t> own;
    const auto listed = std::find(symbols_.begin(), symbols_.end(), column.symbol);
    if (listed != symbols_.end()) own = static_cast<std::size_t>(listed - symbols_.begin());
    const Finding found{
        column, meter_.measure(times.first(std::min(times.size(), values.size())), values, own)};
    if (found.foresight.samples == 0) return false;
    const auto [kept, fresh] = by_name_.emplace(column.name(), found);
    if (!fresh && is_stronger(found, kept->second)) kept->second = found;
    return true;
  }

  /// One for each column's name, from its worst symbol. The strongest comes first.
  std::vector<Leak> leaks() const {
    std::vector<Leak> all;
    for (const Finding& found : findings()) {
      if (found.foresight.strength < detail::Foresight::suspicious) break;
      const bool is_certain = found.foresight.is_certain;
      all.push_back(
          {is_certain,
           kit::concat(subject(found), is_certain ? " knows the future" : " may know the future"),
           evidence(found),
           kit::concat(cause(found), ". If it is meant to, add \"", found.column.name(),
                       R"(" to the manifest's "intended_leaks")")});
    }
    return all;
  }

  /// The column that came nearest to a leak, with its figures. Empty if chance explains all.
  std::string strongest() const {
    const std::vector<Finding> all = findings();
    if (all.empty() || all[0].foresight.strength < 0.005) return "";
    return kit::concat(subject(all[0]), ": ", evidence(all[0]));
  }

 private:
  struct Finding {
    ObservedColumn column;
    detail::Foresight foresight;
  };

  static bool is_stronger(const Finding& a, const Finding& b) {
    return a.foresight.outweighs(b.foresight);
  }

  std::vector<Finding> findings() const {
    std::vector<Finding> all;
    all.reserve(by_name_.size());
    for (const auto& named : by_name_) all.push_back(named.second);
    std::stable_sort(all.begin(), all.end(), is_stronger);
    return all;
  }

  static std::string subject(const Finding& found) {
    const ObservedColumn& column = found.column;
    return kit::concat("'", column.name(), "'", column.symbol.empty() ? "" : " of ", column.symbol);
  }

  std::string evidence(const Finding& found) const {
    const detail::Foresight& foresight = found.foresight;
    const auto rounded = [](double value) { return std::round(100 * value) / 100 + 0.0; };
    const std::string bars = foresight.span == 1 ? "bar" : kit::concat(foresight.span, " bars");
    return kit::concat(
        "its ", foresight.of_change ? "change" : "level", " has a rank correlation of ",
        rounded(foresight.correlation), " with the return",
        symbols_.size() > 1 ? " of " + symbols_[foresight.symbol] : "", " over the ",
        foresight.lead == 0
            ? "next " + bars
            : kit::concat(bars, " after the next ", foresight.lead * foresight.stride),
        " (strength ", rounded(foresight.strength), ", from ", foresight.samples, " samples)");
  }

  std::string cause(const Finding& found) const {
    const detail::Foresight& foresight = found.foresight;
    if (foresight.is_label) {
      return "It looks like a label: leave it out, or give the feature a `delay` until it is known";
    }
    if (foresight.reaches_past_next_sample()) {
      return "It seems to come from later rows, as a centred window, a negative shift or a label "
             "does: compute it from earlier rows alone, or give the feature a `delay`";
    }
    if (!period_may_help_) {
      return "It seems to be shown before it was known: look for a negative shift, a centred "
             "window, a label, or code that reads a later row. If its rows are published later, "
             "give the feature a `delay`";
    }
    return kit::concat(
        "It seems to be shown before the span that it describes has ended. If its rows describe "
        "bars, give its table their length as `period` (they come about every ",
        usual_length(foresight.stride),
        "). If they are published later, give the feature a `delay`. Otherwise look for a "
        "negative shift, a centred window or a label");
  }

  /// The time that so many bars take, with nights and weekends, as `period` has it.
  std::string usual_length(std::size_t bars) const {
    const std::span<const std::int64_t> ends = meter_.returns().ends();
    std::vector<std::int64_t> lengths{};
    for (std::size_t row = bars; row < ends.size() && row < bars + 4096; ++row) {
      lengths.push_back(kit::saturating_add(ends[row], -ends[row - bars]));
    }
    if (lengths.empty()) return kit::format_duration(meter_.returns().period());
    std::sort(lengths.begin(), lengths.end());
    const std::int64_t usual = lengths[lengths.size() / 2];
    const double months = static_cast<double>(usual) / static_cast<double>(kit::day) / 30.44;
    for (const int whole : {1, 3, 6, 12}) {
      if (std::abs(months / whole - 1) < 0.15) return whole == 12 ? "1y" : kit::concat(whole, "mo");
    }
    return kit::format_duration(usual);
  }

  std::vector<std::string> symbols_;
  std::vector<std::string> intended_;
  bool period_may_help_;
  detail::ForesightMeter meter_;
  std::map<std::string, Finding> by_name_;
};

}  // namespace envrack::trading
