// Puts bars in order, and many symbols on one clock.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "bars/bar_length.hpp"

namespace envrack::files {

/// Sorts by symbol and then by time, and leaves one bar a stamp. `duplicates` is the parameter.
std::vector<SymbolRange> sort_bars(ParsedRows& bars, const std::string& duplicates,
                                   ReadReport& report);

/// Columns hold rows x symbols values.
struct AlignedBars {
  std::vector<std::int64_t> starts;
  std::vector<std::int64_t> ends;
  std::vector<ParsedColumn> columns;
  std::vector<std::uint8_t> traded;  // Empty for one symbol.
};

/// Where a symbol has no bar it keeps its last values, and never takes a later one. Refuses symbols
/// whose bars overlap without starting together.
AlignedBars align(ParsedRows bars, std::vector<std::int64_t> ends,
                  const std::vector<SymbolRange>& series);

}  // namespace envrack::files
