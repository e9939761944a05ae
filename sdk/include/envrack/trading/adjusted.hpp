// Says which tables hold prices that were scaled, for splits, dividends or rolls. Nobody traded at
// those, so whatever counts units or money a unit is wrong on them.
#pragma once

#include <string>

#include "../kit/table_tools.hpp"
#include "contract.h"

namespace envrack::trading {

inline bool prices_are_adjusted(const Setup& setup, const Table& bars) {
  return setup.constant(ENVRACK_TRADING_ADJUSTED_PREFIX + bars.name()).exists();
}

/// Whether the env's bars are.
inline bool prices_are_adjusted(const Setup& setup) {
  const Value name = setup.constant(ENVRACK_TRADING_BARS);
  return name.is_text() && setup.constant(ENVRACK_TRADING_ADJUSTED_PREFIX + name.text()).exists();
}

/// Marks the bars that Setup::publish has just returned. Bars made from marked ones need it too.
inline void mark_adjusted(Setup& setup, const Table& published) {
  setup.publish_constant(ENVRACK_TRADING_ADJUSTED_PREFIX + published.name(), 1);
}

}  // namespace envrack::trading
