// When a contract ends, and on which bar.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "../kit/time.hpp"
#include "../value.hpp"

namespace envrack::trading {

/// Reads a parameter. A date with no time of day stands for the end of that day, in UTC.
inline std::int64_t expiry_time(const Value& value) {
  const bool date_alone =
      value.text().find(':') == std::string::npos && value.time() % kit::day == 0;
  return kit::saturating_add(value.time(), date_alone ? kit::day : 0);
}

/// Whether a contract is gone once bar `row` has closed. `starts` are the bars' stamps. This reads
/// the next bar's start, which is no look at the future: a trading calendar tells it in advance.
inline bool expires_with(std::span<const std::int64_t> starts, std::int64_t period, std::size_t row,
                         std::int64_t expiry) {
  return (row + 1 < starts.size() ? starts[row + 1] : starts[row] + period) >= expiry;
}

}  // namespace envrack::trading
