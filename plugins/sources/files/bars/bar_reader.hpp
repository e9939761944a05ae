// Reads one file or frame as bars, and checks each.
#pragma once

#include <array>
#include <cstddef>

#include "parsing/parsed_rows.hpp"

namespace envrack::files {

/// Parsed bars start with these columns.
enum BarColumn : std::uint8_t { open_at, high_at, low_at, close_at, volume_at, bar_columns };
inline constexpr std::array<const char*, bar_columns> bar_names{"open", "high", "low", "close",
                                                                "volume"};

struct BarReading {
  std::optional<bool> adjust;
  std::optional<double> price_scale;
  /// Set if a file's stamps are named as ends, and if any are not.
  bool ends_named = false;
  bool starts_named = false;
};

/// Reads one file or frame as sound bars, a row for each symbol and stamp, in the file's order.
ParsedRows read_bars(RowReader& rows, const ReadOptions& options, BarReading& reading,
                     ReadReport& report);

}  // namespace envrack::files
