// What every source of bars tells `envrack data`.
#pragma once

#include <string>
#include <vector>

#include "../ext/data_report.h"
#include "../setup.hpp"

namespace envrack::trading {

/// Makes --out write timestamp, open, high, low, close, volume and, if there are several, symbol.
inline void describe_bars_export(Setup& setup) {
  if (!setup.constant(ENVRACK_DATA_ASKED).exists()) return;
  const std::vector<std::string> columns{"open", "high", "low", "close", "volume"};
  setup.publish_constant(ENVRACK_DATA_COLUMNS, columns);
  setup.publish_constant(ENVRACK_DATA_LABEL, std::string("symbol"));
  setup.publish_constant(ENVRACK_DATA_PRESENT, std::string("traded"));
}

}  // namespace envrack::trading
