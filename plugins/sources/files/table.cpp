// The source `table`: any time-stamped rows.
#include <algorithm>
#include <envrack/kit/time.hpp>

#include "gather.hpp"
#include "names.hpp"
#include "sheet_reader.hpp"
#include "sources.hpp"
#include "table_times.hpp"

namespace envrack::files {
namespace {

using kit::concat;
using kit::day;
using kit::format_time;

Sheet read_table(Rows& rows, const Options& options, Report& report) {
  const std::vector<std::string>& names = rows.header.names;
  std::size_t stamped_by = 0;
  Sheet sheet =
      read_sheet(rows, options, report, [&](const Survey& survey, const TimeColumn& stamps) {
        stamped_by = stamps.column;
        Plan plan;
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
  if (!options.columns.contains("timestamp"))
    doubt_early_stamps(sheet, names[stamped_by], options, report);
  UniqueNames unique;
  if (sheet.symbol != no_column) {
    std::string& name = sheet.columns[sheet.symbol].name;
    name = unique.claim(options.columns.contains("symbol") ? "symbol" : name);
  }
  for (std::size_t i = 0; i < sheet.columns.size(); ++i) {
    std::string& name = sheet.columns[i].name;
    if (i != sheet.symbol) name = unique.claim(name.empty() ? "unnamed" : name);
  }
  if (sheet.symbol != no_column)
    report.fact("symbol", "column " + in_quotes(sheet.columns[sheet.symbol].name));
  return sheet;
}

void sort_by_time(Sheet& sheet, Report& report) {
  if (std::is_sorted(sheet.stamps.begin(), sheet.stamps.end())) return;
  const bool falling = std::is_sorted(sheet.stamps.rbegin(), sheet.stamps.rend());
  report.fact("order", falling ? "newest first" : "not by time, so the rows were sorted");
  sheet.sort_by_time();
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

void describe_gaps(const std::vector<std::int64_t>& stamps, Report& report) {
  if (stamps.front() == stamps.back()) return;
  const auto step = [&](std::size_t row) {
    return kit::saturating_add(stamps[row], -stamps[row - 1]);
  };
  std::size_t longest = 1;
  for (std::size_t row = 2; row < stamps.size(); ++row) {
    if (step(row) > step(longest)) longest = row;
  }
  report.fact("gaps", concat("the longest from ", format_time(stamps[longest - 1]), " to ",
                             format_time(stamps[longest])));
}

NewColumn to_publish(Column& column) {
  if (column.holds == Holds::times) return {column.name, ENVRACK_TIME, column.times.data()};
  if (column.holds == Holds::numbers) {
    const std::uint32_t flags = column.has_gaps() ? ENVRACK_COLUMN_HAS_GAPS : 0;
    return {column.name, ENVRACK_F64, column.numbers.data(), 1, flags};
  }
  column.index.clear();
  return {column.name, ENVRACK_I32, column.codes.data(), 1, 0, {}, std::move(column.categories)};
}

}  // namespace

void publish_table(Setup& setup, bool follow) {
  Options options(setup);
  options.follow = follow;
  const std::optional<Period> period = read_period(setup.parameter("period"));
  Report report;
  bool own_symbols = options.files == "symbols";
  Sheet sheet = gather(setup, options, report, [&](Rows& rows) {
    Sheet one = read_table(rows, options, report);
    own_symbols = own_symbols || one.symbol != no_column;
    return one;
  });
  // The name that a few pieces of one series share is no symbol that bars would have.
  if (sheet.symbol != no_column && !own_symbols && options.symbols.empty() &&
      sheet.columns[sheet.symbol].categories.size() == 1) {
    sheet.columns.erase(sheet.columns.begin() + sheet.symbol);
    sheet.symbol = no_column;
  }
  sort_by_time(sheet, report);
  describe_gaps(sheet.stamps, report);

  const Value stated = setup.parameter("dates_only");
  const bool dates_only =
      stated.exists() ? stated.boolean() : sheet.all_midnight && (!period || period->length < day);
  if (!period && sheet.all_midnight) note_month_starts(sheet.stamps, options.zone, report);
  if (!period && !stated.exists() && !dates_only && may_be_dates(sheet.stamps)) {
    report.notice(
        concat("every row is stamped at about ", format_time(sheet.stamps[0]).substr(11, 5),
               " UTC, and is taken to be known from then; set `dates_only` to true if these "
               "are only dates in another zone, or to false if they are real times"));
  }
  NewTable table{.rows = sheet.rows(), .stamps = sheet.stamps.data()};
  std::vector<std::int64_t> ends;
  if (period) {
    ends = span_ends(sheet.stamps, *period, options);
    table.known_at = ends.data();
    table.period = period->length;
    report.fact("period", period->text() + "; a row is known at its end");
  }
  if (dates_only) table.flags = ENVRACK_TABLE_DATES_ONLY;
  if (options.follow) table.flags |= ENVRACK_TABLE_OPEN;
  sheet.lines = RowList();
  for (Column& column : sheet.columns) table.columns.push_back(to_publish(column));
  setup.publish(table);
  report.publish(setup);
}

}  // namespace envrack::files
