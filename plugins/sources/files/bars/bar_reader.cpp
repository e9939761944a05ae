#include "bars/bar_reader.hpp"

#include <algorithm>
#include <cmath>
#include <envrack/error.hpp>

#include "bars/price_columns.hpp"
#include "bars/price_mending.hpp"
#include "layout/column_names.hpp"
#include "limits.hpp"
#include "wording.hpp"

namespace envrack::files {
namespace {

using kit::concat;
using Numbers = std::vector<double>;

/// Makes one group's columns into sound bars.
class BarMaker {
 public:
  /// Where the group is the only one, its columns are moved out of `read`.
  BarMaker(const RowReader& rows, const BarLayout& layout, const BarGroup& group, ParsedRows& read,
           const ReadOptions& options, ReadReport& report)
      : rows_(rows),
        layout_(layout),
        group_(group),
        read_(read),
        options_(options),
        report_(report) {}

  ParsedRows make(std::optional<bool> adjust) {
    ParsedRows bars;
    const std::size_t volume = choose_volume();
    const std::vector<std::size_t> used = add_columns(volume, bars);
    const bool alone = layout_.groups.size() == 1;
    for (std::size_t i = 0; i < used.size(); ++i) {
      Numbers& numbers = bars.columns[i].numbers;
      if (used[i] == no_column) {
        numbers.resize(read_.rows());
      } else if (alone && std::find(used.begin() + i + 1, used.end(), used[i]) == used.end()) {
        numbers = std::move(read_.columns[used[i]].numbers);
      } else {
        numbers = read_.columns[used[i]].numbers;
      }
    }
    if (read_.symbol != no_column || !group_.symbol.empty()) add_symbol(bars);
    bars.stamps = alone ? std::move(read_.stamps) : read_.stamps;
    bars.lines = alone ? std::move(read_.lines) : read_.lines;
    bars.sources = read_.sources;
    bars.has_clocks = read_.has_clocks;
    bars.all_midnight = read_.all_midnight;

    RowList kept = all_rows(bars.rows());
    std::erase_if(kept, [&](std::size_t row) { return !is_sound(bars, row, adjust == true); });
    bars.keep(kept);
    use_adjusted_close(bars, adjust);
    return bars;
  }

 private:
  Numbers& numbers_of(const NamedColumn& member) { return read_.columns[member.planned].numbers; }

  std::string describe(const NamedColumn& member) const {
    return rows_.describe(layout_.plan.columns[member.planned].column);
  }

  std::string name_of(const NamedColumn& member) const {
    return rows_.header.written ? in_quotes(member.name) : describe(member);
  }

  /// Whether `money` is `units` at this row's prices. Near a price of 1, nothing tells them apart.
  bool is_worth(std::size_t row, double units, double money) {
    const double low = numbers_of(group_.prices[low_at])[row];
    const double high = numbers_of(group_.prices[high_at])[row];
    return units > 0 && (low > 1.25 || high < 0.8) && money > 0.97 * low * units &&
           money < 1.03 * high * units;
  }

  /// The volume in units of the asset: an index into the group's volumes, or no_column.
  std::size_t choose_volume() {
    std::vector<std::size_t> live;
    std::size_t idle = no_column;
    for (std::size_t i = 0; i < group_.volumes.size(); ++i) {
      const Numbers& values = numbers_of(group_.volumes[i]);
      const auto counts = [](double value) { return std::abs(value) > 0; };
      // Some brokers write -1 throughout where a market reports no volume.
      if (std::count(values.begin(), values.end(), -1.0) == std::ssize(values)) continue;
      if (std::any_of(values.begin(), values.end(), counts)) live.push_back(i);
      idle = std::min(idle, i);
    }
    if (live.empty()) return idle;
    const NamedColumn& best = group_.volumes[live[0]];
    for (std::size_t i = 1; i < live.size(); ++i) {
      const NamedColumn& other = group_.volumes[live[i]];
      if (volume_rank(other.name) == tick_volume) continue;
      Numbers& first = numbers_of(best);
      Numbers& second = numbers_of(other);
      std::size_t active = 0;
      std::size_t as_named = 0;
      RowList swapped;
      for (std::size_t row = 0; row < first.size(); ++row) {
        active += first[row] > 0 && second[row] > 0 ? 1 : 0;
        as_named += is_worth(row, first[row], second[row]) ? 1 : 0;
        if (is_worth(row, second[row], first[row])) swapped.push_back(row);
      }
      if (2 * (as_named + swapped.size()) <= active) continue;
      if (as_named == 0) return live[i];
      // Some vendors' files change the order of the two partway.
      const std::string what = concat("had the volumes ", name_of(best), " and ", name_of(other),
                                      " swapped, by their prices, and were put right");
      for (const std::size_t row : swapped) {
        std::swap(first[row], second[row]);
        report_.remark(what, rows_.origin, read_.lines[row]);
      }
      return live[0];
    }
    if (live.size() > 1 && volume_rank(best.name) == volume_rank(group_.volumes[live[1]].name)) {
      report_.notice(concat(name_of(best), " is the volume, and not ",
                            name_of(group_.volumes[live[1]]),
                            ", unless `columns.volume` says otherwise"));
    }
    return live[0];
  }

  /// Returns each new column's place in the plan.
  std::vector<std::size_t> add_columns(std::size_t volume, ParsedRows& bars) {
    std::vector<std::size_t> used;
    UniqueNames names;
    const auto add = [&](const std::string& name, std::size_t planned) {
      bars.columns.push_back({names.claim(name)});
      used.push_back(planned);
    };
    std::vector<std::string> facts;
    for (std::size_t i = 0; i < group_.prices.size(); ++i) {
      add(bar_names[i], group_.prices[i].planned);
      facts.push_back(concat(bar_names[i], " is ", name_of(group_.prices[i])));
    }
    if (volume != no_column) volume_ = group_.volumes[volume];
    add("volume", volume_.planned);
    facts.push_back(volume == no_column ? "no volume" : "volume is " + name_of(volume_));
    if (volume == no_column) {
      report_.notice("found no column with the volume, so it is 0; name one in `columns.volume`");
    }
    if (read_.symbol != no_column) {
      facts.push_back("symbol is " + name_of({read_.symbol, read_.columns[read_.symbol].name}));
    }
    report_.fact("bar", kit::join(facts));

    names.claim("traded");
    if (group_.adjusted_close.planned != no_column) {
      add(group_.adjusted_close.name, group_.adjusted_close.planned);
    }
    for (const auto* members : {&group_.volumes, &group_.extras}) {
      for (const NamedColumn& member : *members) {
        if (member.planned != volume_.planned) add(member.name, member.planned);
      }
    }
    return used;
  }

  void add_symbol(ParsedRows& bars) {
    bars.symbol = bars.columns.size();
    if (read_.symbol != no_column) {
      bars.columns.push_back(std::move(read_.columns[read_.symbol]));
    } else {
      ParsedColumn& column = bars.columns.emplace_back(ParsedColumn{"symbol", Holds::text});
      column.codes.assign(read_.rows(), column.code_of(group_.symbol));
    }
    for (const std::string& symbol : bars.columns.back().categories) {
      const auto& wanted = options_.symbols;
      unwanted_.push_back(!wanted.empty() && options_.files != "symbols" &&
                          !wanted.contains(symbol));
    }
  }

  /// Refuses a bar that cannot be, unless such rows are to be dropped.
  bool is_sound(ParsedRows& bars, std::size_t row, bool adjusting) {
    const auto at = [&](std::size_t column) -> double& {
      return bars.columns[column].numbers[row];
    };
    const auto reject = [&](const char* kind, const std::string& why) {
      reject_row(rows_.origin, bars.lines[row], kind, why, options_, report_);
      return false;
    };
    const auto price = [&](std::size_t i) {
      return concat("the ", bar_names[i], " ", at(i), " (", describe(group_.prices[i]), ")");
    };
    if (!unwanted_.empty() && unwanted_[bars.symbol_of(row)]) return true;  // Left out later.
    if (std::isnan(at(open_at)) && std::isnan(at(high_at)) && std::isnan(at(low_at)) &&
        std::isnan(at(close_at))) {
      // In a wide file that is only a symbol that did not trade.
      if (layout_.groups.size() == 1) report_.drop("with no prices", rows_.origin, bars.lines[row]);
      return false;
    }
    for (std::size_t i = 0; i < group_.prices.size(); ++i) {
      if (std::isnan(at(i))) {
        return reject("with a missing price",
                      concat("the ", bar_names[i], " (", describe(group_.prices[i]),
                             ") is missing; fill it"));
      }
      if (at(i) <= 0) {
        return reject("with a price at or below zero",
                      price(i) + " is at or below zero; correct it");
      }
    }
    constexpr const char* impossible = "whose high and low do not enclose the open and close";
    constexpr const char* advice = "; correct it, map mixed-up columns in `columns`";
    // Prices that were adjusted one by one may cross in their last bits.
    constexpr double slack = 1 + 1e-13;
    if (at(high_at) * slack < at(low_at)) {
      return reject(impossible, concat(price(high_at), " is below ", price(low_at), advice));
    }
    for (const std::size_t i : {open_at, close_at}) {
      const bool below = at(i) * slack < at(low_at);
      if (!below && at(i) <= at(high_at) * slack) continue;
      if (options_.widen_bars) {
        report_.remark("had the high or low widened to enclose the open and close", rows_.origin,
                       bars.lines[row]);
        break;
      }
      return reject(
          impossible,
          concat(price(i), below ? " is below " : " is above ", price(below ? low_at : high_at),
                 i == close_at ? ", as when only the close is adjusted" : "", advice,
                 ", set `bad_rows` to widen to move the high and low"));
    }
    enclose(bars, row);
    if (at(volume_at) < 0) {
      return reject("with a negative volume",
                    concat("the volume ", at(volume_at), " (", describe(volume_),
                           ") is negative; correct it"));
    }
    if (adjusting && group_.adjusted_close.planned != no_column) {
      const double factor = at(bar_columns) / at(close_at);
      if (!(at(low_at) * factor > 0) || std::isinf(at(high_at) * factor)) {
        return reject(
            "with no adjusted close",
            concat(describe(group_.adjusted_close),
                   " is missing, at or below zero, or out of all proportion; correct it"));
      }
    }
    if (std::isnan(at(volume_at))) {
      at(volume_at) = 0;
      report_.remark("had no volume, which is read as 0", rows_.origin, bars.lines[row]);
    }
    return true;
  }

  static void enclose(ParsedRows& bars, std::size_t row) {
    const auto at = [&](std::size_t column) -> double& {
      return bars.columns[column].numbers[row];
    };
    at(high_at) = std::max({at(high_at), at(open_at), at(close_at)});
    at(low_at) = std::min({at(low_at), at(open_at), at(close_at)});
  }

  void use_adjusted_close(ParsedRows& bars, std::optional<bool> adjust) {
    if (group_.adjusted_close.planned == no_column) {
      if (adjust != true) return;
      throw Refusal("adjust", concat(rows_.origin.name, " has no adjusted close among ",
                                     quoted_list(rows_.header.names),
                                     "; name it in `columns.adjusted_close`"));
    }
    bool differs = false;
    for (std::size_t row = 0; row < bars.rows(); ++row) {
      const double adjusted = bars.columns[bar_columns].numbers[row];
      const double factor = adjusted / bars.columns[close_at].numbers[row];
      differs = differs || std::abs(factor - 1) > 1e-6;
      if (adjust != true) continue;
      for (const std::size_t i : {open_at, high_at, low_at}) bars.columns[i].numbers[row] *= factor;
      bars.columns[close_at].numbers[row] = adjusted;
      enclose(bars, row);
    }
    if (adjust == true) report_.fact("adjusted", "by " + name_of(group_.adjusted_close));
    if (!differs || adjust.has_value()) return;
    report_.notice(
        concat("the adjusted close ", name_of(group_.adjusted_close),
               " differs from the close and is not used. With `corporate_actions` that is right, "
               "and `adjust` set to false says so. Without them, dividends and splits look like "
               "losses, unless `adjust` set to true scales the prices"));
  }

  const RowReader& rows_;
  const BarLayout& layout_;
  const BarGroup& group_;
  ParsedRows& read_;
  const ReadOptions& options_;
  ReadReport& report_;
  NamedColumn volume_;
  std::vector<bool> unwanted_;  // By symbol.
};

void count_empty_rows(const ParsedRows& read, const BarLayout& layout, ReadReport& report) {
  for (std::size_t row = 0; row < read.rows(); ++row) {
    const auto absent = [&](const BarGroup& group) {
      return std::isnan(read.columns[group.prices[close_at].planned].numbers[row]);
    };
    if (std::all_of(layout.groups.begin(), layout.groups.end(), absent)) {
      report.drop("with no prices", read.sources[0].origin, read.lines[row]);
    }
  }
}

}  // namespace

ParsedRows read_bars(RowReader& rows, const ReadOptions& options, BarReading& reading,
                     ReadReport& report) {
  BarLayout layout;
  ParsedRows read =
      parse_rows(rows, options, report, [&](const ColumnSurvey& survey, const TimeColumn& stamps) {
        const bool ends = time_rank(rows.header.names[stamps.column]) == end_time;
        (ends ? reading.ends_named : reading.starts_named) = true;
        layout = find_bar_layout(rows, survey, stamps, options, report);
        return layout.plan;
      });
  ParsedRows bars;
  if (read.rows() == 0) return bars;
  std::size_t columns = 0;
  for (const BarGroup& group : layout.groups) columns += bar_columns + group.extras.size();
  require_room(rows.origin.name, read.rows(), columns);
  if (layout.groups.size() > 1) count_empty_rows(read, layout, report);
  scale_prices(read, layout, reading.price_scale, report);
  for (BarGroup& group : layout.groups) {
    mend_volume(rows, options, read, layout.plan, group, report);
    bars.append(BarMaker(rows, layout, group, read, options, report).make(reading.adjust));
  }
  return bars;
}

}  // namespace envrack::files
