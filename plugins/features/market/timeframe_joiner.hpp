// Turns one symbol's rows into the bars of a timeframe, as they come.
#pragma once

#include <cstdint>
#include <envrack/trading/bins.hpp>
#include <optional>
#include <vector>

#include "table_reader.hpp"

namespace envrack::market {

/// Some columns of one symbol, at one timeframe.
struct TimeframeRows {
  std::vector<std::int64_t> known_at;
  std::vector<Flag> present;
  std::vector<Series> columns;  // Gaps hold the last value, and NaN before the first.
  Factors factors;              // Empty if nothing is adjusted.
};

class TimeframeJoiner {
 public:
  struct Wanted {
    const TableReader& reader;
    const std::vector<const envrack_column*>& columns;
    std::int64_t timeframe;
    trading::BinClock clock;
  };

  /// The bars that the symbol's new rows complete. A bar that further rows may change is held back
  /// until the env reaches it. Returns nothing if the rows change a bar that was given out.
  std::optional<TimeframeRows> extend(const Wanted& wanted, std::size_t symbol, PickedRows added);

 private:
  /// The bins of `waiting_` that are finished.
  trading::Bins finished_bins(const Wanted& wanted);

  PickedRows waiting_;
  std::optional<std::int64_t> first_stamp_;
  std::int64_t closed_until_ = INT64_MIN;  // The end of the last bar that was given out.
  Series newest_;                          // By column.
};

}  // namespace envrack::market
