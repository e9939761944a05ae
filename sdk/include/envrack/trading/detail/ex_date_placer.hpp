// Finds the bar before which a split or a dividend takes effect, and checks it against the prices.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "ex_dates.hpp"

namespace envrack::detail {

/// All that happens between two of a symbol's bars.
struct PlacedExDate {
  std::size_t row;
  std::size_t row_before;
  ExDate action;
  double last_close;
};

class ExDatePlacer {
 public:
  ExDatePlacer(const Value& parameter, const Table& bars, const std::string& path,
               const kit::Zone& zone)
      : parameter_(parameter),
        bars_(bars, path, 0),
        zone_(zone),
        close_(&bars_.numbers("close", path)),
        open_(kit::find_any_column(bars, {"open"}) != nullptr ? &bars_.numbers("open", path)
                                                              : close_) {}

  /// Leaves out what has no bar of the symbol on either side. `from` is the table of the actions.
  std::vector<PlacedExDate> place(const std::vector<ExDate>& actions, const Table& from,
                                  const std::string& symbol) {
    std::vector<PlacedExDate> placed;
    if (actions.empty()) return placed;
    const trading::SymbolRows own = bars_.rows_of(symbol);
    std::vector<double> opens;
    for (const ExDate& action : actions) {
      const auto at = std::partition_point(own.rows.begin(), own.rows.end(), [&](std::size_t row) {
        return is_before(row, action, from);
      });
      if (at == own.rows.end()) next_.emplace(symbol, action);
      if (at == own.rows.begin()) continue;
      if (!goes_by_stamp(from)) refuse_if_inside(at[-1], action, symbol);
      if (at == own.rows.end()) break;
      if (placed.empty() || placed.back().row != *at) {
        const auto index = static_cast<std::size_t>(at - own.rows.begin());
        std::size_t priced = index - 1;
        while (priced > 0 && std::isnan(own.value(*close_, priced))) --priced;
        placed.push_back({*at, at[-1], action, own.value(*close_, priced)});
        opens.push_back(own.value(*open_, index));
        continue;
      }
      ExDate& both = placed.back().action;
      both.split *= action.split;
      both.dividend = both.dividend / action.split + action.dividend;
    }
    for (std::size_t i = 0; i < placed.size(); ++i) {
      check(placed[i].action, symbol, placed[i].last_close, opens[i]);
    }
    return placed;
  }

  /// For each symbol that has one, the first action that came after its last bar.
  const std::map<std::string, ExDate>& next() const { return next_; }

  /// Whether the symbol has a bar that the action comes before.
  bool reaches(const ExDate& action, const Table& from, const std::string& symbol) const {
    const trading::SymbolRows own = bars_.rows_of(symbol);
    return own.size() > 0 && !is_before(own.rows.back(), action, from);
  }

  /// Tells of the splits that the prices do not bear out.
  void report(std::vector<std::string>& notices) const {
    const auto tell = [&](const std::vector<std::string>& splits, const char* what) {
      if (splits.empty()) return;
      notices.push_back(kit::concat(
          "at the split of ", splits[0],
          splits.size() > 1 ? kit::concat(", and ", splits.size() - 1, " more,") : "", what));
    };
    tell(unmatched_,
         " the price makes no matching jump, so the split would count as a gain or a loss; the "
         "prices look adjusted already, or the date is wrong");
    tell(inverted_,
         " the price jumps the other way, so the ratio looks inverted; give the new shares for "
         "each old one, such as 2 where the price halves");
    tell(missized_,
         " the price jumps by another factor than the ratio, so the difference would count as a "
         "gain or a loss; check the ratio");
  }

 private:
  bool goes_by_stamp(const Table& from) const {
    const Table& table = bars_.table();
    return from.name() == table.name() ||
           (from.period() == table.period() && from.period() < kit::day);
  }

  bool is_before(std::size_t row, const ExDate& action, const Table& from) const {
    return goes_by_stamp(from) ? bars_.table().stamps()[row] < action.stamp
                               : trading_date(bars_.table(), row, zone_) < action.date;
  }

  void refuse_if_inside(std::size_t row, const ExDate& action, const std::string& symbol) const {
    const Table& table = bars_.table();
    if (table.period() <= kit::day) return;
    const std::int64_t length = table.known_at()[row] - table.stamps()[row];
    if (action.date >= trading_date(table, row, zone_) + (length + kit::day / 2) / kit::day) return;
    parameter_.refuse(kit::concat("the action of ", action.of(symbol), " falls inside a ",
                                  kit::format_duration(table.period()), " bar of table '",
                                  table.name(), "', which so mixes two prices; use daily bars"));
  }

  void check(const ExDate& action, const std::string& symbol, double close, double open) {
    if (action.dividend > 0 && !(action.dividend * action.split < close)) {
      parameter_["dividend"].refuse(kit::concat(
          "the dividend of ", action.of(symbol), " is ", action.dividend,
          ", and a share was worth only ", close / action.split,
          " at the close before; give it in the unit of the prices, for a share after any split"));
    }
    if (action.split == 1) return;
    const double stated = std::log(action.split);
    const double seen = std::log(close / (open + action.dividend));
    // A smaller change is lost among a night's ordinary moves.
    const auto shows = [](double change) { return std::abs(change) >= std::log(1.2); };
    if (shows(stated) && seen / stated < -0.5) {
      inverted_.push_back(action.of(symbol));
    } else if (shows(seen) && shows(seen - stated)) {
      missized_.push_back(action.of(symbol));
    } else if (shows(stated) && seen / stated < 0.5) {
      unmatched_.push_back(action.of(symbol));
    }
  }

  const Value& parameter_;
  trading::SideTable bars_;
  const kit::Zone& zone_;
  const envrack_column* close_;
  const envrack_column* open_;
  std::map<std::string, ExDate> next_;
  std::vector<std::string> unmatched_;
  std::vector<std::string> inverted_;
  std::vector<std::string> missized_;
};

}  // namespace envrack::detail
