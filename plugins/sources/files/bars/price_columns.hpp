// Which columns hold each symbol's prices and volume.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "parsing/row_parser.hpp"

namespace envrack::files {

/// A column of the plan, under its name without any symbol.
struct NamedColumn {
  std::size_t planned = no_column;
  std::string name{};
};

/// One set of bars. A wide file has one for each symbol.
struct BarGroup {
  std::string symbol;
  std::array<NamedColumn, 4> prices{};
  NamedColumn adjusted_close{};
  std::vector<NamedColumn> volumes{};       // The likeliest first.
  std::vector<NamedColumn> volume_parts{};  // To be added to the one volume.
  std::vector<NamedColumn> extras{};
};

struct BarLayout {
  ColumnPlan plan;
  std::vector<BarGroup> groups;
};

/// Refuses a file that lacks a price, or has two columns that could be the same one.
BarLayout find_bar_layout(const RowReader& rows, const ColumnSurvey& survey,
                          const TimeColumn& stamps, const ReadOptions& options, ReadReport& report);

}  // namespace envrack::files
