// Says which tables start with gaps because their columns need history, as a moving mean does.
// Episodes wait for a window of such a column to fill. This constant extends the trading contract:
//
//   trading.warms_up.TABLE  From a source: 1, where TABLE is the name of such a table.
#pragma once

#include <string>

#include "../kit/table_tools.hpp"

#define ENVRACK_TRADING_WARMS_UP_PREFIX "trading.warms_up."

namespace envrack::trading {

inline bool warms_up(const Setup& setup, const Table& table) {
  return setup.constant(ENVRACK_TRADING_WARMS_UP_PREFIX + table.name()).exists();
}

/// Marks the table that Setup::publish has just returned.
inline void mark_warming_up(Setup& setup, const Table& published) {
  setup.publish_constant(ENVRACK_TRADING_WARMS_UP_PREFIX + published.name(), 1);
}

}  // namespace envrack::trading
