#include "bars/align_symbols.hpp"

#include <algorithm>
#include <envrack/error.hpp>
#include <envrack/kit/time.hpp>
#include <iterator>
#include <numeric>

#include "bars/bar_reader.hpp"
#include "limits.hpp"
#include "wording.hpp"

namespace envrack::files {
namespace {

using kit::concat;
using kit::format_time;

std::string of_symbol(const ParsedRows& bars, std::size_t row) {
  if (bars.symbol == no_column) return "";
  return " of " + in_quotes(bars.columns[bars.symbol].categories[bars.symbol_of(row)]);
}

/// By symbol with a counting sort, and then by time. Rows with one stamp keep their order.
RowList sorted_rows(const ParsedRows& bars, ReadReport& report) {
  const std::size_t count =
      bars.symbol == no_column ? 1 : bars.columns[bars.symbol].categories.size();
  std::vector<std::size_t> ends(count + 1);
  for (std::size_t row = 0; row < bars.rows(); ++row) ++ends[bars.symbol_of(row) + 1];
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  RowList order(bars.rows());
  for (std::size_t row = 0; row < bars.rows(); ++row) order[ends[bars.symbol_of(row)]++] = row;

  const auto earlier = [&](std::size_t a, std::size_t b) {
    return bars.stamps[a] < bars.stamps[b];
  };
  const auto no_later = [&](std::size_t a, std::size_t b) { return !earlier(b, a); };
  for (std::size_t i = 0; i < count; ++i) {
    const auto first = order.begin() + (i == 0 ? 0 : ends[i - 1]);
    const auto last = order.begin() + ends[i];
    if (std::is_sorted(first, last, earlier)) continue;
    if (std::adjacent_find(first, last, no_later) == last) {
      report.fact("order", "newest first");
      std::reverse(first, last);
    } else {
      report.fact("order", "not by time, so the rows were sorted");
      std::stable_sort(first, last, earlier);
    }
  }
  return order;
}

std::size_t first_difference(const ParsedRows& bars, std::size_t a, std::size_t b) {
  std::size_t i = 0;
  while (i < bar_columns && bars.columns[i].numbers[a] == bars.columns[i].numbers[b]) ++i;
  return i;
}

[[noreturn]] void refuse_repeat(const ParsedRows& bars, std::size_t first, std::size_t again) {
  const std::size_t i = first_difference(bars, first, again);
  const Origin& origin = bars.source_of(first).origin;
  const bool one_file = origin.name == bars.source_of(again).origin.name;
  throw Refusal(concat(
      bars.place_of(again), ": the stamp ", format_time(bars.stamps[again]), of_symbol(bars, again),
      " is a duplicate of ",
      one_file ? concat(origin.unit, " ", bars.line_of(first)) : bars.place_of(first),
      ", repeated with other values: its ", bar_names[i], " is ", bars.columns[i].numbers[again],
      " and was ", bars.columns[i].numbers[first],
      ". Set `duplicates` to first or last to keep one; or ",
      one_file
          ? "`columns.symbol` if they are different symbols, or `timezone` if the clocks went back"
          : "`files` to symbols if each file is a symbol"));
}

/// The sorted union of every symbol's starts.
std::vector<std::int64_t> make_clock(const ParsedRows& bars,
                                     const std::vector<SymbolRange>& series) {
  const std::string what = concat(series.size(), " symbols on one clock");
  std::vector<std::int64_t> clock;
  for (const SymbolRange& one : series) {
    const auto first = bars.stamps.begin() + one.first;
    std::vector<std::int64_t> merged;
    std::set_union(clock.begin(), clock.end(), first, first + one.size, std::back_inserter(merged));
    clock = std::move(merged);
    require_room(what, clock.size(), series.size() * (bars.columns.size() - 1));
  }
  return clock;
}

/// Also gives each bar its row of the clock.
std::vector<std::int64_t> find_ends(const ParsedRows& bars,
                                    const std::vector<std::int64_t>& own_ends,
                                    const std::vector<SymbolRange>& series,
                                    const std::vector<std::int64_t>& clock, RowList& slots) {
  std::vector<std::int64_t> ends(clock.size(), no_stamp);
  std::vector<bool> meets_next(clock.size());
  for (const SymbolRange& one : series) {
    std::size_t slot = 0;
    for (std::size_t row = one.first; row < one.first + one.size; ++row) {
      while (clock[slot] != bars.stamps[row]) ++slot;
      slots[row] = slot;
      ends[slot] = std::max(ends[slot], own_ends[row]);
      if (slot + 1 < clock.size() && own_ends[row] == clock[slot + 1]) meets_next[slot] = true;
    }
  }
  for (std::size_t slot = 0; slot + 1 < clock.size(); ++slot) {
    if (ends[slot] <= clock[slot + 1]) continue;
    // A short bar shows only in a symbol that also has the one after it.
    if (meets_next[slot]) {
      ends[slot] = clock[slot + 1];
      continue;
    }
    const auto row_at = [&](std::size_t at) {
      return std::find(slots.begin(), slots.end(), at) - slots.begin();
    };
    const std::size_t row = row_at(slot);
    const std::size_t next = row_at(slot + 1);
    throw Refusal(concat(bars.place_of(next), ": the bar", of_symbol(bars, next), " starts at ",
                         format_time(clock[slot + 1]), ", inside the bar", of_symbol(bars, row),
                         " from ", format_time(clock[slot]), " (", bars.place_of(row),
                         "), so one clock would show its future. Stamp them alike, such as with "
                         "plain dates, or choose among them with `symbols`"));
  }
  return ends;
}

}  // namespace

std::vector<SymbolRange> sort_bars(ParsedRows& bars, const std::string& duplicates,
                                   ReadReport& report) {
  RowList order = sorted_rows(bars, report);
  std::vector<SymbolRange> series;
  std::size_t kept = 0;
  for (const std::size_t row : order) {
    const std::size_t last = kept > 0 ? order[kept - 1] : 0;
    if (kept == 0 || bars.symbol_of(row) != bars.symbol_of(last)) series.push_back({kept, 0});
    if (series.back().size == 0 || bars.stamps[row] != bars.stamps[last]) {
      order[kept++] = row;
      ++series.back().size;
      continue;
    }
    const bool same = first_difference(bars, last, row) == bar_columns;
    if (!same && duplicates == "refuse") refuse_repeat(bars, last, row);
    const std::size_t dropped = duplicates == "last" ? last : row;
    if (duplicates == "last") order[kept - 1] = row;
    report.drop(same ? "repeating another exactly" : "repeating a stamp with other values",
                bars.source_of(dropped).origin, bars.line_of(dropped));
  }
  order.resize(kept);
  bars.keep(order);
  return series;
}

AlignedBars align(ParsedRows bars, std::vector<std::int64_t> ends,
                  const std::vector<SymbolRange>& series) {
  AlignedBars all;
  const std::size_t width = series.size();
  RowList slots(width > 1 ? bars.rows() : 0);
  all.starts = width > 1 ? make_clock(bars, series) : std::move(bars.stamps);
  all.ends = width > 1 ? find_ends(bars, ends, series, all.starts, slots) : std::move(ends);
  ends = std::vector<std::int64_t>();
  all.columns = std::move(bars.columns);
  if (bars.symbol != no_column) all.columns.erase(all.columns.begin() + bars.symbol);
  bars = ParsedRows();
  if (width == 1) return all;

  all.traded.resize(all.starts.size() * width);
  for (std::size_t symbol = 0; symbol < width; ++symbol) {
    const SymbolRange& one = series[symbol];
    for (std::size_t i = 0; i < one.size; ++i)
      all.traded[slots[one.first + i] * width + symbol] = 1;
  }
  const auto spread = [&](std::size_t column) {
    const std::vector<double> own = std::move(all.columns[column].numbers);
    std::vector<double>& wide = all.columns[column].numbers =
        std::vector<double>(all.traded.size());
    const std::vector<double>& carried = column < close_at ? all.columns[close_at].numbers : wide;
    std::vector<std::size_t> taken(width);
    for (std::size_t row = 0, at = 0; row < all.starts.size(); ++row) {
      for (std::size_t symbol = 0; symbol < width; ++symbol, ++at) {
        if (all.traded[at] != 0) {
          wide[at] = own[series[symbol].first + taken[symbol]++];
        } else if (row > 0 && column != volume_at) {
          wide[at] = carried[at - width];
        }
      }
    }
  };
  spread(close_at);
  for (std::size_t column = 0; column < all.columns.size(); ++column) {
    if (column != close_at) spread(column);
  }
  return all;
}

}  // namespace envrack::files
