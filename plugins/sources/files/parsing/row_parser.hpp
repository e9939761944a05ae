// Parses cells into columns of values, by a plan that `bars` or `table` makes from a survey.
#pragma once

#include <functional>
#include <vector>

#include "layout/time_columns.hpp"
#include "parsing/parsed_rows.hpp"

namespace envrack::files {

struct PlannedColumn {
  std::size_t column;
  Holds holds = Holds::numbers;
  /// A cell that does not fit is an error. In another column it makes the column one of text.
  bool strict = false;
  TimeColumn time{};
};

struct ColumnPlan {
  std::vector<PlannedColumn> columns;  // Those of the result, in order.
  std::size_t symbol = no_column;      // An index into them.
};

/// Called again whenever a row shows that the survey was too short.
using MakePlan = std::function<ColumnPlan(const ColumnSurvey& survey, const TimeColumn& stamps)>;

ParsedRows parse_rows(RowReader& rows, const ReadOptions& options, ReadReport& report,
                      const MakePlan& make_plan);

/// Refuses a bad row for `why`, or with `bad_rows` counts it as dropped under `kind`.
void reject_row(const Origin& origin, std::size_t line, const char* kind, const std::string& why,
                const ReadOptions& options, ReadReport& report);

/// What a column that is not strict holds. Gives a notice if one word keeps it from being numbers.
PlannedColumn plan_column(const RowReader& rows, const ColumnSurvey& survey,
                          const ReadOptions& options, std::size_t column, ReadReport& report);

/// The column that `columns.symbol` gives, or else the best whose name ranks at least `least_rank`.
std::size_t find_symbol_column(const RowReader& rows, const ReadOptions& options, int least_rank);

}  // namespace envrack::files
