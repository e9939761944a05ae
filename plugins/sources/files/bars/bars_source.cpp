// The source `bars`: read, put in order, place in time, align, publish.
#include <algorithm>
#include <envrack/trading/adjusted.hpp>
#include <envrack/trading/bars_export.hpp>
#include <envrack/trading/find_session.hpp>

#include "bars/align_symbols.hpp"
#include "bars/bar_reader.hpp"
#include "bars/from_trades.hpp"
#include "bars/misleading_stamps.hpp"
#include "bars/session_fit.hpp"
#include "bars/start_and_end.hpp"
#include "limits.hpp"
#include "parsing/gather_files.hpp"
#include "sources.hpp"
#include "wording.hpp"

namespace envrack::files {
namespace {

using kit::concat;
using kit::format_time;

bool stamps_are_ends(const Value& given, const BarReading& reading, ReadReport& report) {
  if (given.exists()) return given.text() == "end";
  if (!reading.ends_named) return false;
  if (reading.starts_named) {
    given.refuse("some files stamp bars with their ends and some do not; read them apart");
  }
  report.notice(
      "the stamps are read as the ends of bars, by their column's name; if they are "
      "starts, set `stamps` to start");
  return true;
}

/// The names of the symbols, or none for one that has no name.
std::vector<std::string> name_symbols(ParsedRows& bars) {
  if (bars.symbol == no_column) return {};
  std::vector<std::string> names = bars.columns[bars.symbol].categories;
  if (names.size() > most_symbols) {
    throw Refusal("symbols",
                  concat("the data has ", names.size(), " symbols, over the limit of ",
                         most_symbols, "; choose some here, or correct `columns.symbol`"));
  }
  if (!names[0].empty()) return names;
  if (names.size() > 2) {
    const std::vector<std::int32_t>& codes = bars.columns[bars.symbol].codes;
    const std::size_t row = std::find(codes.begin(), codes.end(), 0) - codes.begin();
    throw Refusal(bars.source_of(row).origin.name +
                  " names no symbol, where the other files name several; set `files` to symbols");
  }
  names[0] = names.back();
  bars.rename_symbols(names);
  return names[0].empty() ? std::vector<std::string>() : std::vector{names[0]};
}

void drop_empty_columns(ParsedRows& bars) {
  for (std::size_t i = bars.columns.size(); i-- > bar_columns;) {
    if (!bars.columns[i].is_blank()) continue;
    bars.columns.erase(bars.columns.begin() + i);
    if (bars.symbol != no_column && bars.symbol > i) --bars.symbol;
  }
}

void describe_timing(const Setup& setup, const BarTiming& timing, const ParsedRows& bars,
                     const SymbolRange& first, ReadReport& report) {
  const Period& period = timing.period;
  report.fact("period",
              concat(period.text(), period.uneven ? ", typically" : "",
                     setup.parameter("period").exists() ? "" : ", inferred",
                     timing.stamps_are_ends ? "; stamps are ends" : "; stamps are starts"));
  if (period.uneven) {
    report.notice(
        "the bars are not evenly spaced, so each is taken to last until the next; if they "
        "have one length, set `period`");
  }
  if (!timing.stamps_are_ends && !setup.parameter("stamps").exists() &&
      look_like_ends(timing, bars, first)) {
    report.notice(
        "the stamps look like the ends of bars but are read as their starts, which shows each bar "
        "late, and lets other tables run ahead of it; set `stamps` to end, or to start if they "
        "are");
  }
}

void describe_clock(const AlignedBars& all, const std::vector<std::string>& symbols,
                    ReadReport& report) {
  report.fact("bars end",
              concat("from ", format_time(all.ends.front()), " to ", format_time(all.ends.back())));
  std::size_t gaps = 0;
  std::size_t longest = 0;
  const auto gap = [&](std::size_t row) {
    return kit::saturating_add(all.starts[row], -all.ends[row - 1]);
  };
  for (std::size_t row = 1; row < all.starts.size(); ++row) {
    if (gap(row) == 0) continue;
    if (gaps++ == 0 || gap(row) > gap(longest)) longest = row;
  }
  report.fact("gaps", gaps == 0
                          ? "none"
                          : concat(gaps, ", the longest from ", format_time(all.ends[longest - 1]),
                                   " to ", format_time(all.starts[longest])));
  if (!symbols.empty()) report.fact("symbols", quoted_list(symbols));
  if (all.traded.empty()) return;
  std::vector<bool> listed(symbols.size());
  std::size_t unlisted = 0;
  std::size_t halted = 0;
  for (std::size_t at = 0; at < all.traded.size(); ++at) {
    const std::size_t symbol = at % symbols.size();
    if (all.traded[at] != 0) listed[symbol] = true;
    if (all.traded[at] == 0) ++(listed[symbol] ? halted : unlisted);
  }
  report.fact("not traded", concat(count_of(unlisted, "bar"), " before a symbol's first, and ",
                                   halted, " after"));
}

void check_trade_settings(const Setup& setup, const std::optional<Period>& period) {
  if (!period || period->months > 0) {
    throw Refusal(
        "period",
        "`from_trades` needs the length of the bars to make, like 1m or 1d, and makes no months");
  }
  for (const char* name : {"stamps", "adjust", "columns.adjusted_close"}) {
    if (setup.parameter(name).exists())
      throw Refusal(name, "it does not apply to `from_trades`; remove it");
  }
}

/// Turns the stamps into starts, and returns the ends.
std::vector<std::int64_t> place_in_time(const BarTiming& timing, ParsedRows& bars,
                                        const std::vector<SymbolRange>& series) {
  std::vector<std::int64_t> ends(bars.rows());
  for (const SymbolRange& one : series) {
    place_bars(timing, std::span(bars.stamps).subspan(one.first, one.size),
               std::span(ends).subspan(one.first, one.size));
  }
  return ends;
}

/// A bar of trades may hold any up to the end of its bin, so no bell cuts it.
std::vector<std::int64_t> ends_of_bins(const trading::Bins& bins, const ParsedRows& bars) {
  std::vector<std::int64_t> ends;
  ends.reserve(bars.rows());
  for (const std::int64_t start : bars.stamps) {
    ends.push_back(
        bins.known_at[std::ranges::lower_bound(bins.stamps, start) - bins.stamps.begin()]);
  }
  return ends;
}

}  // namespace

Jumps publish_bars(Setup& setup) {
  const ReadOptions options(setup);
  const std::optional<Period> period = read_period(setup.parameter("period"));
  BarTiming timing{.period = {}, .zone = options.zone};
  BarReading reading;
  if (setup.parameter("adjust").exists()) reading.adjust = setup.parameter("adjust").boolean();
  if (const Value scale = setup.parameter("price_scale"); scale.exists())
    reading.price_scale = scale.number();
  if (options.from_trades) check_trade_settings(setup, period);

  ReadReport report;
  bool typed_times = false;
  ParsedRows bars = gather_files(setup, options, report, [&](RowReader& rows) {
    ParsedRows one = read_bars(rows, options, reading, report);
    if (options.from_trades) put_oldest_first(one);
    typed_times = typed_times || rows.local_times;
    return one;
  });
  std::optional<SessionCalendar> calendar = read_calendar(setup, options, bars.stamps);
  if (calendar) timing.session = calendar->every_day();
  drop_empty_columns(bars);
  const std::vector<std::string> symbols = name_symbols(bars);
  trading::Bins bins;
  if (options.from_trades && period) {
    report.fact("period", concat(period->text(), "; made from ", count_of(bars.rows(), "trade")));
    bins = join_trades(bars, period->length, options.zone);
  }
  std::vector<SymbolRange> series = sort_bars(bars, setup.parameter("duplicates").text(), report);
  Jumps jumps(bars, series, symbols, reading.adjust == true);

  timing.period = period ? *period : infer_period(bars, series);
  if (!options.from_trades) {
    if (period) check_period(*period, bars, series);
    timing.stamps_are_ends = stamps_are_ends(setup.parameter("stamps"), reading, report);
    timing.dates_only = !bars.has_clocks;
    if (typed_times && timing.dates_only && timing.stamps_are_ends) {
      report.notice(
          "the stamps are midnights with no zone, so each is read as its bar's last day; if they "
          "are the moments at which the bars end, give them a zone, as tz_localize does");
    }
    if (!period) weigh_two_bars_a_day(timing, bars, series, report);
    drop_stray_rows(timing, bars, series, report);
    describe_timing(setup, timing, bars, series[0], report);
  }
  std::vector<std::int64_t> ends =
      options.from_trades ? ends_of_bins(bins, bars) : place_in_time(timing, bars, series);
  if (calendar) fit_to_session(*calendar, timing, bars, ends, series, options.from_trades, report);

  const AlignedBars all = align(std::move(bars), std::move(ends), series);
  describe_clock(all, symbols, report);
  NewTable table{all.starts.size(), all.starts.data(), all.ends.data(), timing.period.length};
  for (const ParsedColumn& column : all.columns) {
    const std::uint32_t flags = column.has_gaps() ? ENVRACK_COLUMN_HAS_GAPS : 0;
    table.columns.push_back(
        {column.name, ENVRACK_F64, column.numbers.data(), series.size(), flags, symbols});
  }
  if (series.size() > 1) {
    table.columns.push_back({"traded", ENVRACK_FLAG, all.traded.data(), series.size(), 0, symbols});
  }
  const Table published = setup.publish(table);
  if (reading.adjust == true) trading::mark_adjusted(setup, published);
  if (calendar) trading::publish_session(setup, calendar->session, published.name());
  report.publish(setup);
  trading::describe_bars_export(setup);
  return jumps;
}

}  // namespace envrack::files
