#include "parsing/row_parser.hpp"

#include <algorithm>
#include <cmath>
#include <envrack/error.hpp>
#include <envrack/signal.hpp>
#include <limits>
#include <utility>

#include "cells/numbers.hpp"
#include "layout/chosen_column.hpp"
#include "layout/column_names.hpp"
#include "limits.hpp"
#include "parsing/utc_converter.hpp"
#include "wording.hpp"

namespace envrack::files {
namespace {

using kit::concat;

/// One try at reading all rows.
class RowParser {
 public:
  RowParser(RowReader& rows, const ReadOptions& options, const ColumnSurvey& survey,
            const TimeColumn& stamps, ColumnPlan plan, ReadReport& report)
      : rows_(rows),
        options_(options),
        survey_(survey),
        stamps_(stamps),
        plan_(std::move(plan)),
        report_(report),
        converter_(rows, options) {
    parsed.sources = {{rows.origin, 0}};
    parsed.symbol = plan_.symbol;
    for (const PlannedColumn& planned : plan_.columns) {
      parsed.columns.push_back({rows.header.names[planned.column], planned.holds});
      marks_.push_back(survey.decimal_mark(planned.column));
    }
  }

  /// False if it stopped at a row that calls for a longer survey.
  bool run() {
    for (rows_.rewind(); rows_.next();) {
      if (rows_.line % 65536 == 0) options_.throw_if_cancelled();
      read_row();
      if (survey_too_short_) return false;
    }
    for (const std::size_t line : footer_)
      report_.drop("with no time, after the data", rows_.origin, line);
    if (rows_.header.timed) converter_.finish(parsed, report_);
    return true;
  }

  ParsedRows parsed;

 private:
  [[noreturn]] void refuse(const std::string& why) const {
    throw Refusal(concat(rows_.origin.at(rows_.line), ": ", why));
  }

  void reject(std::size_t line, const char* kind, const std::string& why) {
    reject_row(rows_.origin, line, kind, why, options_, report_);
  }

  std::string cell_in(std::size_t column) {
    return concat(in_quotes(rows_.text(column)), " in ", rows_.describe(column));
  }

  void read_row() {
    WallTime moment;
    if (rows_.header.timed && !stamps_.read(rows_, moment)) return pass_over();
    for (const std::size_t line : footer_) {
      reject(line, "with no time",
             concat("there is no time in ", rows_.describe(stamps_.column), "; correct the row"));
    }
    footer_.clear();
    if (!has_its_cells()) return;
    require_room(rows_.origin.name, parsed.rows() + 1, parsed.columns.size());
    for (std::size_t i = 0; i < plan_.columns.size(); ++i) {
      if (read_cell(i)) continue;
      for (ParsedColumn& column : parsed.columns) column.resize(parsed.rows());
      return;
    }
    converter_.stamp(moment, parsed);
    parsed.lines.push_back(static_cast<std::uint32_t>(rows_.line));
  }

  bool has_its_cells() {
    const Header& header = rows_.header;
    const auto& cells = rows_.record.cells;
    if (cells.size() < header.least_cells) {
      reject(rows_.line, "cut short",
             concat("the line is cut short: it has ", cells.size(), " of ", header.least_cells,
                    " cells, and ends before ", rows_.describe(cells.size()),
                    "; complete or remove it"));
      return false;
    }
    for (std::size_t i = header.names.size(); i < cells.size(); ++i) {
      if (cells[i].empty()) continue;
      reject(rows_.line, "with too many cells",
             concat("the line has ", cells.size(), " cells where there are ", header.names.size(),
                    " columns; put quotes around any cell that holds the separator"));
      return false;
    }
    return true;
  }

  /// Decides what a row with no readable time is: a note, a total, or a fault.
  void pass_over() {
    const std::string_view time = rows_.text(stamps_.column);
    const auto& cells = rows_.record.cells;
    if (!settled_date(stamps_)) return;
    const bool any_number = std::any_of(cells.begin(), cells.end(), is_number);
    const bool sentence = time.size() > 2 && is_letter(time.back()) &&
                          time.find(' ') != time.npos &&
                          std::count(cells.begin(), cells.end(), "") + 1 == std::ssize(cells);
    const bool damaged_time = has_digit(time) && (any_number || (is_digit(time[0]) && !sentence));
    const bool torn = !rows_.record.ended && stamps_.column >= cells.size() &&
                      (any_number || cells[0].find_first_of(" `") == cells[0].npos);
    if (cells[0].starts_with('#') && !any_number) {
      report_.drop("of comment", rows_.origin, rows_.line);
    } else if (((damaged_time || torn) && !is_total()) || rows_.is_frame()) {
      if (has_its_cells()) reject_time();
    } else if (!any_number && is_heading()) {
      report_.drop("of text among the data", rows_.origin, rows_.line);
    } else {
      footer_.push_back(rows_.line);
    }
  }

  bool is_total() const {
    const std::string label = plain_name(rows_.record.cells[0]);
    return label == "total" || label == "totals" || label == "grandtotal" || label == "average";
  }

  void reject_time() {
    TimeColumn date_alone = stamps_;
    date_alone.clock = no_column;
    WallTime moment;
    const bool bad_clock = stamps_.clock != no_column && date_alone.read(rows_, moment);
    const bool ordered = stamps_.order != DateOrder::unknown && !bad_clock;
    reject(rows_.line, "with no time",
           concat(in_quotes(rows_.text(bad_clock ? stamps_.clock : stamps_.column)),
                  " is not a time in ",
                  bad_clock ? rows_.describe(stamps_.clock) : date_alone.describe(rows_),
                  ordered ? "; correct it or `date_order`" : "; correct it"));
  }

  /// A title or a header, as where files were pasted together. Refuses a header in another order.
  bool is_heading() const {
    const std::vector<std::string>& names = rows_.header.names;
    std::size_t filled = 0;
    std::size_t same = 0;
    std::size_t moved = 0;
    for (std::size_t i = 0; i < rows_.record.cells.size(); ++i) {
      const std::string_view cell = rows_.record.cells[i];
      if (cell.empty()) continue;
      ++filled;
      if (i < names.size() && plain_name(names[i]) == plain_name(cell)) {
        ++same;
      } else if (is_known_name(cell) && rows_.header.written) {
        ++moved;
      }
    }
    if (moved > 1) {
      refuse("a second header names the columns differently; put each part in a file of its own");
    }
    return same > 1 || filled == 1 || filled < rows_.header.least_cells / 2;
  }

  /// False if the cell is a date whose order is not known yet. Refuses one that stays so.
  bool settled_date(const TimeColumn& column) {
    WrittenTime time;
    if (column.form != TimeForm::written || column.order != DateOrder::unknown ||
        !scan_time(rows_.text(column.column), time) || time.certain) {
      return true;
    }
    if (!time.date(DateOrder::dmy) && !time.date(DateOrder::mdy) && !time.date(DateOrder::ymd)) {
      return true;
    }
    if (ask_for_longer_survey()) return false;
    refuse(
        concat(cell_in(column.column), " reads both ",
               time.short_year ? "with the day, month or year first" : "day first and month first",
               ", and no date in the file settles it; set `date_order` to ",
               time.short_year ? "dmy, mdy or ymd" : "dmy or mdy"));
  }

  bool ask_for_longer_survey() { return survey_too_short_ = !survey_.covers(rows_.line); }

  bool read_cell(std::size_t i) {
    PlannedColumn& planned = plan_.columns[i];
    ParsedColumn& column = parsed.columns[i];
    if (planned.holds == Holds::numbers) {
      double& value = column.numbers.emplace_back();
      if (const envrack_column* typed = rows_.typed(planned.column)) {
        value = number_at(typed->values, typed->type, rows_.line - 1);
        if (!std::isinf(value)) return true;
      } else if (parse_number(rows_.text(planned.column), marks_[i], value)) {
        return true;
      }
      value = std::numeric_limits<double>::quiet_NaN();
      return is_gap(planned, marks_[i]);
    }
    const std::string_view cell = rows_.text(planned.column);
    if (planned.holds == Holds::text) {
      column.codes.push_back(column.code_of(rows_.is_frame() ? cell : unguarded(cell)));
      if (!planned.strict || !cell.empty()) return true;
      reject(rows_.line, "with no symbol",
             concat(rows_.describe(planned.column), " is blank; fill it"));
      return false;
    }
    WallTime moment;
    const bool good = planned.time.read(rows_, moment);
    column.times.push_back(good ? converter_.to_utc(moment) : no_stamp);
    if (good || is_missing(cell) || is_failed_value(cell)) return true;
    if (settled_date(planned.time) && !ask_for_longer_survey()) {
      reject(rows_.line, "with a bad time",
             concat(cell_in(planned.column), " is not a time like the others; correct it"));
    }
    return false;
  }

  /// Whether the file ends at the separator before a column that is otherwise always filled.
  bool stops_before(std::size_t column) const {
    const auto& cells = rows_.record.cells;
    const std::size_t filled = survey_[column].filled;
    return !rows_.record.ended && column > 0 && column + 1 == cells.size() &&
           cells[column].empty() && !cells[column - 1].empty() && filled > 0 &&
           filled + 1 >= survey_.rows();
  }

  /// Deals with a cell that is not a number, and returns whether the row goes on.
  bool is_gap(const PlannedColumn& planned, char mark) {
    const std::string_view cell = rows_.text(planned.column);
    if (planned.strict && stops_before(planned.column)) {
      reject(rows_.line, "cut short",
             concat("the line is cut short: the file ends before ", rows_.describe(planned.column),
                    "; complete or remove it"));
      return false;
    }
    if (is_missing(cell)) return true;
    if (!planned.strict && is_failed_value(cell)) {
      if (std::exchange(last_failed_line_, rows_.line) != rows_.line) {
        report_.remark("had an infinity or a spreadsheet's error, which is read as missing",
                       rows_.origin, rows_.line);
      }
      return true;
    }
    const bool by_other_mark = is_number(cell);
    if ((by_other_mark || !planned.strict) && ask_for_longer_survey()) return false;
    if (by_other_mark && mark == 0) {
      refuse(concat(cell_in(planned.column),
                    " may have a decimal point or a decimal comma, and no "
                    "number in the file settles it; set `decimal` to \".\" or \",\""));
    }
    reject(rows_.line, "with a bad number",
           concat(cell_in(planned.column), " is not a number",
                  by_other_mark
                      ? concat(" with the decimal mark '", mark, "'; correct it or `decimal`")
                      : "; correct it"));
    return false;
  }

  RowReader& rows_;
  const ReadOptions& options_;
  const ColumnSurvey& survey_;
  TimeColumn stamps_;
  ColumnPlan plan_;
  ReadReport& report_;
  UtcConverter converter_;
  std::vector<char> marks_;
  std::vector<std::size_t> footer_;  // Lines with no time: a fault if more data follows.
  std::size_t last_failed_line_ = 0;
  bool survey_too_short_ = false;
};

/// A name like "Time (ET)" is a warning that the stamps are not in UTC.
void heed_zone_in_name(const RowReader& rows, const ColumnSurvey& survey, const TimeColumn& stamps,
                       const ReadOptions& options, ReadReport& report) {
  if (!options.zone.is_utc() || stamps.form == TimeForm::epoch ||
      survey[stamps.column].with_zone > 0) {
    return;
  }
  for (const std::size_t column : {stamps.column, stamps.clock}) {
    if (column == no_column) continue;
    for (const std::string_view word : words_of(rows.header.names[column])) {
      if (!abbreviation_offset(word) && word != "ET" && word != "CT" && word != "IST" &&
          word != "CST" && word != "Local" && word != "local") {
        continue;
      }
      report.notice(concat("the stamps are read as UTC, but the name of ", rows.describe(column),
                           " speaks of another zone; set `timezone`"));
    }
  }
}

}  // namespace

ParsedRows parse_rows(RowReader& rows, const ReadOptions& options, ReadReport& report,
                      const MakePlan& make_plan) {
  const ReadReport before = report;
  // Doubling keeps the time linear, however often the survey proves too short.
  for (std::size_t least_line = 0;; least_line = 2 * rows.line) {
    const ColumnSurvey survey(rows, options, least_line);
    if (survey.rows() == 0) {
      rows.rewind();
      if (!rows.next()) return {};
      if (rows.record.cells.size() < rows.header.least_cells) {
        throw Refusal(concat(rows.origin.at(rows.line),
                             ": the line is cut short, or the header names "
                             "too many columns: it has ",
                             rows.record.cells.size(), " of ", rows.header.least_cells,
                             " cells, and ends before ", rows.describe(rows.record.cells.size())));
      }
    }
    const bool timed = rows.header.timed;
    const TimeColumn stamps = timed ? find_stamps(rows, survey, options) : TimeColumn{};
    report.fact("time", timed ? stamps.describe(rows) : "none");
    if (timed) heed_zone_in_name(rows, survey, stamps, options, report);
    if (survey.guessed_mark()) {
      report.notice(
          "the commas in numbers are read as marking thousands; if they mark decimals, set "
          "`decimal` to \",\"");
    }
    ColumnPlan plan = make_plan(survey, stamps);
    for (const PlannedColumn& planned : plan.columns) {
      if (planned.holds == Holds::numbers && survey.decimal_mark(planned.column) == ',') {
        report.fact("numbers", "with a decimal comma");
      }
    }
    RowParser pass(rows, options, survey, stamps, std::move(plan), report);
    if (pass.run()) return std::move(pass.parsed);
    report = before;
  }
}

void reject_row(const Origin& origin, std::size_t line, const char* kind, const std::string& why,
                const ReadOptions& options, ReadReport& report) {
  if (!options.drop_bad_rows) {
    throw Refusal(
        concat(origin.at(line), ": ", why, ", or set `bad_rows` to drop to leave such rows out"));
  }
  report.drop(kind, origin, line);
}

PlannedColumn plan_column(const RowReader& rows, const ColumnSurvey& survey,
                          const ReadOptions& options, std::size_t column, ReadReport& report) {
  if (const auto time = as_times(rows, survey, options, column)) {
    return {column, Holds::times, false, *time};
  }
  const CellCounts& profile = survey[column];
  if (const envrack_column* typed = rows.typed(column); typed && typed->type == ENVRACK_TIME) {
    return {column, Holds::times, false, {column, TimeForm::written}};
  }
  const std::string& name = rows.header.names[column];
  if (profile.codes > 0 && is_code_name(name)) return {column, Holds::text};
  if (profile.numbers == profile.filled) {
    if (profile.mostly(profile.codes) && volume_rank(name) == no_volume) {
      report.notice(
          concat(rows.describe(column),
                 " is read as numbers, with K, M, B and T as thousands, millions and so on; "
                 "if a cell like 3M is a code, put the word `code` in the column's name"));
    }
    return {column};
  }
  if (profile.mostly(profile.numbers)) {
    report.notice(concat(rows.origin.at(profile.first_word_line), ": ",
                         in_quotes(profile.first_word), " is not a number, so ",
                         rows.describe(column), " is not read as numbers"));
  }
  return {column, Holds::text};
}

std::size_t find_symbol_column(const RowReader& rows, const ReadOptions& options, int least_rank) {
  const std::vector<std::string>& names = rows.header.names;
  if (const auto given = options.columns.find("symbol"); given != options.columns.end()) {
    return chosen_column(rows, names, given->second[0]);
  }
  std::size_t best = no_column;
  for (std::size_t column = 0; column < names.size(); ++column) {
    if (symbol_rank(names[column]) < least_rank) continue;
    best = column;
    least_rank = symbol_rank(names[column]) + 1;
  }
  return best;
}

}  // namespace envrack::files
