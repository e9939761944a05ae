// Lets `envrack data --out` write a source's bars.
#pragma once

#include <string>
#include <vector>

#include "../ext/data_report.h"
#include "../setup.hpp"

namespace envrack::trading {

/// Call it in the source's constructor. The file then has the columns timestamp, open, high, low,
/// close and volume, and symbol if there are several.
inline void describe_bars_export(Setup& setup) {
  if (!setup.constant(ENVRACK_DATA_ASKED).exists()) return;
  const std::vector<std::string> columns{"open", "high", "low", "close", "volume"};
  setup.publish_constant(ENVRACK_DATA_COLUMNS, columns);
  setup.publish_constant(ENVRACK_DATA_LABEL, std::string("symbol"));
  setup.publish_constant(ENVRACK_DATA_PRESENT, std::string("traded"));
}

}  // namespace envrack::trading
