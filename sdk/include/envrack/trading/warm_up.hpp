// Says which tables start with gaps because their columns need history, as a moving mean does.
// Episodes wait for a window of such a column to fill. This constant extends the trading contract:
//
//   trading.warms_up.TABLE  From a source: 1, where TABLE is the name of such a table.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "../kit/tables.hpp"

#define ENVRACK_TRADING_WARMS_UP_PREFIX "trading.warms_up."

namespace envrack::trading {

inline bool warms_up(const Setup& setup, const Table& table) {
  return setup.constant(ENVRACK_TRADING_WARMS_UP_PREFIX + table.name()).exists();
}

/// Marks as one of those the table that `publish()` publishes and returns. It has a column.
template <class Publish>
Table publish_warming_up(Setup& setup, const Publish& publish) {
  const std::vector<std::string> before = kit::table_names(setup);
  Table published = publish();
  // A source is not told its table's name. That is the new one, unless a frame has it too. It is
  // tried first, since looking at another table makes this source depend on that.
  std::vector<std::string> names = kit::table_names(setup);
  std::partition(names.begin(), names.end(),
                 [&](const auto& one) { return std::ranges::count(before, one) == 0; });
  const std::string column = published.column_names().at(0);
  for (const std::string& name : names) {
    if (setup.table(name).find_column(column) != &published.column(column)) continue;
    setup.publish_constant(ENVRACK_TRADING_WARMS_UP_PREFIX + name, 1);
    break;
  }
  return published;
}

}  // namespace envrack::trading
