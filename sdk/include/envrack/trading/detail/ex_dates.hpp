// Reads one symbol's splits and dividends from a table, and says on which date each falls.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "../../kit/zone.hpp"
#include "../side_table.hpp"

namespace envrack::detail {

/// The day on which a row's trading falls, in days since 1970.
inline std::int64_t trading_date(const Table& table, std::size_t row, const kit::Zone& zone) {
  const std::int64_t stamp = table.stamps()[row];
  const auto date = [](std::int64_t time) { return kit::floor_divide(time, kit::day); };
  if (table.period() > 0 && table.period() < kit::day) return date(zone.to_local(stamp));
  // A date that was written with no zone is stamped with UTC's midnight.
  if (stamp % kit::day == 0) return date(stamp);
  if (table.period() > 0) {
    // A session may open on the evening before.
    const std::int64_t length = std::min(table.known_at()[row] - stamp, kit::day);
    return date(zone.to_local(stamp + length / 2));
  }
  const bool foreign_midnight = table.dates_only() && zone.to_local(stamp) % kit::day != 0;
  return date(foreign_midnight ? kit::saturating_add(stamp, kit::day / 2) : zone.to_local(stamp));
}

struct ExDate {
  std::int64_t stamp;
  std::int64_t date;
  double split = 1;
  double dividend = 0;  // For a share after the split.

  /// "AAPL on 2014-06-09"
  std::string of(const std::string& symbol) const {
    return kit::concat(symbol, " on ", kit::format_time(date * kit::day).substr(0, 10));
  }
};

class ExDateReader {
 public:
  ExDateReader(const Value& parameter, const Table& table, const std::string& path,
               const kit::Zone& zone)
      : parameter_(parameter), side_(table, path + ".table", 0), zone_(zone) {
    const auto column = [&](const std::string& key) {
      return parameter[key].exists() ? &side_.numbers(parameter[key].text(), path + "." + key)
                                     : nullptr;
    };
    splits_ = column("split");
    dividends_ = column("dividend");
    if (splits_ == nullptr && dividends_ == nullptr) {
      parameter.refuse(kit::concat("name a column for `dividend`, `split` or both. Table '",
                                   table.name(), "' has: ", kit::join(table.column_names())));
    }
  }

  const trading::SideTable& side() const { return side_; }
  /// Whether a figure stood on several bars of one day, in what has been read so far.
  bool repeats() const { return repeats_; }

  bool tells_symbols_apart() const {
    const auto wide = [](const envrack_column* column) {
      return column == nullptr || column->labels != nullptr;
    };
    return side_.is_long() || (wide(splits_) && wide(dividends_));
  }

  /// In the order of time. Those of a table of instants are joined into one a date.
  std::vector<ExDate> read(const std::string& symbol) {
    const trading::SymbolRows own = side_.rows_of(symbol);
    std::vector<ExDate> all;
    if (splits_ != nullptr) collect(own, symbol, true, all);
    if (dividends_ != nullptr) collect(own, symbol, false, all);
    std::stable_sort(all.begin(), all.end(),
                     [](const ExDate& a, const ExDate& b) { return a.stamp < b.stamp; });
    std::vector<ExDate> joined;
    for (const ExDate& one : all) {
      if (joined.empty() || (side_.table().period() > 0 ? joined.back().stamp != one.stamp
                                                        : joined.back().date != one.date)) {
        joined.push_back({one.stamp, one.date});
      }
      joined.back().split *= one.split;
      joined.back().dividend += one.dividend;
    }
    return joined;
  }

 private:
  void collect(const trading::SymbolRows& own, const std::string& symbol, bool is_split,
               std::vector<ExDate>& all) {
    const Table& table = side_.table();
    const envrack_column& column = is_split ? *splits_ : *dividends_;
    const char* const key = is_split ? "split" : "dividend";
    const std::size_t first = all.size();
    for (std::size_t i = 0; i < own.size(); ++i) {
      const double value = own.value(column, i);
      if (std::isnan(value) || value == 0 || (is_split && value == 1)) continue;
      const ExDate found{table.stamps()[own.rows[i]], trading_date(table, own.rows[i], zone_),
                         is_split ? value : 1, is_split ? 0 : value};
      const auto refuse = [&](const char* why) {
        parameter_[key].refuse(
            kit::concat("the ", key, " of ", found.of(symbol), " is ", value, why));
      };
      if (is_split && !(value >= 1e-6 && value <= 1e6)) {
        refuse("; give the new shares for each old one, from 0.000001 to 1000000");
      }
      if (value < 0) refuse("; give the cash for each share, with no sign");
      bool again = false;
      for (std::size_t k = all.size(); k > first && all[k - 1].date == found.date; --k) {
        again = again || (is_split ? all[k - 1].split : all[k - 1].dividend) == value;
      }
      const bool runs_on = table.period() > 0 && i > 0 && own.value(column, i - 1) == value;
      if (again && table.period() == 0) refuse(" in two rows; keep one, or add them up");
      if (runs_on && (table.period() >= kit::day || found.stamp - all.back().stamp >= kit::day)) {
        refuse(
            ", as on the day before, so the column looks filled forward; keep each figure on its "
            "ex-date alone, or list real repeats in a separate `table`");
      }
      repeats_ = repeats_ || again || runs_on;
      if (!again && !runs_on) all.push_back(found);
    }
  }

  const Value& parameter_;
  trading::SideTable side_;
  const kit::Zone& zone_;
  const envrack_column* splits_ = nullptr;
  const envrack_column* dividends_ = nullptr;
  bool repeats_ = false;
};

}  // namespace envrack::detail
