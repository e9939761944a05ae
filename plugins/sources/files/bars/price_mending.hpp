// Puts right, before any bar is checked, what only the values of a file's columns can show.
#pragma once

#include "bars/price_columns.hpp"

namespace envrack::files {

/// Multiplies every price by `scale`. With none, gives a notice if they look like they need one.
void scale_prices(ParsedRows& read, const BarLayout& layout, std::optional<double> scale,
                  ReadReport& report);

/// Leaves in the group's volumes a column that holds the whole volume, with no sign for a side.
void mend_volume(const RowReader& rows, const ReadOptions& options, ParsedRows& read,
                 ColumnPlan& plan, BarGroup& group, ReadReport& report);

}  // namespace envrack::files
