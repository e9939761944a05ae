// Tells from their stamps how long bars last.
#pragma once

#include <cstddef>
#include <vector>

#include "parsing/parsed_rows.hpp"
#include "times/period.hpp"

namespace envrack::files {

/// One symbol's rows, among rows that are sorted by symbol and then by time.
struct SymbolRange {
  std::size_t first;
  std::size_t size;
};

/// Refuses bars whose length cannot be told, or changes.
Period infer_period(const ParsedRows& bars, const std::vector<SymbolRange>& series);
/// Refuses a period that the bars are too close together for.
void check_period(const Period& period, const ParsedRows& bars,
                  const std::vector<SymbolRange>& series);

}  // namespace envrack::files
