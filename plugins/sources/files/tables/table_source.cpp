// The source `table`: any time-stamped rows.
#include <algorithm>
#include <cmath>
#include <envrack/kit/time.hpp>

#include "layout/column_names.hpp"
#include "parsing/gather_files.hpp"
#include "parsing/row_parser.hpp"
#include "sources.hpp"
#include "tables/when_known.hpp"
#include "wording.hpp"

namespace envrack::files {
namespace {

using kit::concat;
using kit::day;
using kit::format_time;

ParsedRows read_table(RowReader& rows, const ReadOptions& options, ReadReport& report) {
  const std::vector<std::string>& names = rows.header.names;
  std::size_t stamped_by = 0;
  ParsedRows parsed =
      parse_rows(rows, options, report, [&](const ColumnSurvey& survey, const TimeColumn& stamps) {
        stamped_by = stamps.column;
        ColumnPlan plan;
        const std::size_t symbol = find_symbol_column(rows, options, 3);
        for (std::size_t column = 0; column < names.size(); ++column) {
          if (column == stamps.column || column == stamps.clock) continue;
          const bool row_numbers = column == 0 && survey[0].numbers == survey[0].filled;
          if (column == symbol) {
            plan.symbol = plan.columns.size();
            plan.columns.push_back({column, Holds::text});
          } else if (!is_index_name(names[column]) || (survey[column].filled > 0 && !row_numbers)) {
            plan.columns.push_back(plan_column(rows, survey, options, column, report));
          }
        }
        return plan;
      });
  if (rows.header.timed && !options.columns.contains("timestamp"))
    doubt_early_stamps(parsed, names[stamped_by], options, report);
  UniqueNames unique;
  if (parsed.symbol != no_column) {
    std::string& name = parsed.columns[parsed.symbol].name;
    name = unique.claim(options.columns.contains("symbol") ? "symbol" : name);
  }
  for (std::size_t i = 0; i < parsed.columns.size(); ++i) {
    std::string& name = parsed.columns[i].name;
    if (i != parsed.symbol) name = unique.claim(name.empty() ? "unnamed" : name);
  }
  if (parsed.symbol != no_column)
    report.fact("symbol", "column " + in_quotes(parsed.columns[parsed.symbol].name));
  return parsed;
}

void sort_by_time(ParsedRows& parsed, ReadReport& report) {
  if (std::is_sorted(parsed.stamps.begin(), parsed.stamps.end())) return;
  const bool falling = std::is_sorted(parsed.stamps.rbegin(), parsed.stamps.rend());
  report.fact("order", falling ? "newest first" : "not by time, so the rows were sorted");
  parsed.sort_by_time();
}

/// Whether all rows share a time of day, give or take a clock change, as another zone's dates do.
bool may_be_dates(const std::vector<std::int64_t>& stamps) {
  const std::int64_t first = stamps.front() % day;
  const auto alike = [&](std::int64_t stamp) {
    const std::int64_t apart = ((stamp % day - first) % day + day) % day;
    return apart == 0 || apart == kit::hour || apart == day - kit::hour;
  };
  return stamps.back() / day - stamps.front() / day > 2 &&
         std::all_of(stamps.begin(), stamps.end(), alike);
}

void describe_gaps(const std::vector<std::int64_t>& stamps, ReadReport& report) {
  if (stamps.front() == stamps.back()) return;
  const auto step = [&](std::size_t row) {
    return kit::saturating_add(stamps[row], -stamps[row - 1]);
  };
  std::size_t longest = 1;
  std::int64_t shortest = INT64_MAX;
  for (std::size_t row = 1; row < stamps.size(); ++row) {
    if (step(row) > step(longest)) longest = row;
    if (step(row) > 0) shortest = std::min(shortest, step(row));
  }
  // Months differ in length, and so do days when the clocks change.
  if (step(longest) - shortest <= shortest / 4) return report.fact("gaps", "none");
  report.fact("gaps", concat("the longest from ", format_time(stamps[longest - 1]), " to ",
                             format_time(stamps[longest])));
}

/// Some readers refuse a column with a missing value, and none of them knows its line. One notice
/// has them all, as a wide table may have many. It has no count, so that it stays the same, and is
/// given once, as a followed file grows.
void note_missing_values(const ParsedRows& parsed, ReadReport& report) {
  constexpr std::size_t most = 8;
  const auto is_missing_value = [](double value) { return std::isnan(value); };
  std::vector<std::string> columns;
  for (const ParsedColumn& column : parsed.columns) {
    if (column.holds != Holds::numbers || !column.has_gaps() || column.is_blank()) continue;
    if (columns.size() == most) {
      columns.emplace_back("and more columns");
      break;
    }
    const std::vector<double>& values = column.numbers;
    const std::size_t first = std::ranges::find_if(values, is_missing_value) - values.begin();
    columns.push_back(concat("column ", in_quotes(column.name), " has its first missing value at ",
                             parsed.place_of(first)));
  }
  if (!columns.empty()) report.notice(kit::join(columns, "; "));
}

NewColumn to_publish(ParsedColumn& column) {
  if (column.holds == Holds::times) return {column.name, ENVRACK_TIME, column.times.data()};
  if (column.holds == Holds::numbers) {
    const std::uint32_t flags = column.has_gaps() ? ENVRACK_COLUMN_HAS_GAPS : 0;
    return {column.name, ENVRACK_F64, column.numbers.data(), 1, flags};
  }
  column.index.clear();
  return {column.name, ENVRACK_I32, column.codes.data(), 1, 0, {}, std::move(column.categories)};
}

/// A setting that speaks of times says that there are some.
std::optional<bool> stated_timing(const Setup& setup) {
  const Value timed = setup.parameter("timed");
  std::string setting = setup.parameter("columns")["timestamp"].exists() ? "columns.timestamp" : "";
  for (const char* name : {"date", "date_format", "time_unit", "period", "dates_only"}) {
    if (setup.parameter(name).exists()) setting = name;
  }
  if (!timed.exists()) return setting.empty() ? std::nullopt : std::optional(true);
  if (!timed.boolean() && !setting.empty())
    timed.refuse("it is false, so remove `" + setting + "`");
  return timed.boolean();
}

/// With no stamps, so that whatever must know when a row is known refuses the table.
void publish_list(Setup& setup, ParsedRows& parsed, ReadReport& report) {
  NewTable table{.rows = parsed.rows()};
  for (ParsedColumn& column : parsed.columns) table.columns.push_back(to_publish(column));
  setup.publish(table);
  report.publish(setup);
}

}  // namespace

bool publish_table(Setup& setup, bool follow) {
  ReadOptions options(setup);
  options.follow = follow;
  options.timed = stated_timing(setup);
  const std::optional<Period> period = read_period(setup.parameter("period"));
  ReadReport report;
  bool own_symbols = options.files == "symbols";
  bool timed = true;
  ParsedRows parsed = gather_files(setup, options, report, [&](RowReader& rows) {
    ParsedRows one = read_table(rows, options, report);
    own_symbols = own_symbols || one.symbol != no_column;
    timed = rows.header.timed;
    return one;
  });
  // The name that a few pieces of one series share is no symbol that bars would have.
  if (parsed.symbol != no_column && !own_symbols && options.symbols.empty() &&
      parsed.columns[parsed.symbol].categories.size() == 1) {
    parsed.columns.erase(parsed.columns.begin() + parsed.symbol);
    parsed.symbol = no_column;
  }
  note_missing_values(parsed, report);
  if (!timed) {
    if (!follow) publish_list(setup, parsed, report);
    return !follow;
  }
  sort_by_time(parsed, report);
  describe_gaps(parsed.stamps, report);

  const Value stated = setup.parameter("dates_only");
  const bool dates_only =
      stated.exists() ? stated.boolean() : parsed.all_midnight && (!period || period->length < day);
  if (!period && parsed.all_midnight) note_month_starts(parsed.stamps, options.zone, report);
  if (!period && !stated.exists() && !dates_only && may_be_dates(parsed.stamps)) {
    report.notice(
        concat("every row is stamped at about ", format_time(parsed.stamps[0]).substr(11, 5),
               " UTC, and is taken to be known from then; set `dates_only` to true if these "
               "are only dates in another zone, or to false if they are real times"));
  }
  NewTable table{.rows = parsed.rows(), .stamps = parsed.stamps.data()};
  std::vector<std::int64_t> ends;
  if (period) {
    note_short_period(parsed.stamps, *period, report);
    ends = span_ends(parsed.stamps, *period, options);
    table.known_at = ends.data();
    table.period = period->length;
    report.fact("period", period->text() + "; a row is known at its end");
  }
  if (dates_only) table.flags = ENVRACK_TABLE_DATES_ONLY;
  if (options.follow) table.flags |= ENVRACK_TABLE_OPEN;
  parsed.lines = RowList();
  for (ParsedColumn& column : parsed.columns) table.columns.push_back(to_publish(column));
  setup.publish(table);
  report.publish(setup);
  return true;
}

}  // namespace envrack::files
