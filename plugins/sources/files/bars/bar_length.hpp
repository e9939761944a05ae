// How long a bar lasts.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "parsing/parsed_rows.hpp"

namespace envrack::files {

struct Period {
  std::int64_t length = 0;  // Nominal for months, and typical for uneven bars.
  int months = 0;
  bool uneven = false;  // Each bar lasts until the next begins.

  static Period of_months(int months);
  bool is_whole_days() const { return length % kit::day == 0 && !uneven; }
  std::string text() const;
};

/// The parameter `period`, if it is given.
std::optional<Period> read_period(const Value& given);

/// One symbol's rows, among rows that are sorted by symbol and then by time.
struct SymbolRows {
  std::size_t first;
  std::size_t size;
};

/// Refuses bars whose length cannot be told, or changes.
Period infer_period(const ParsedRows& bars, const std::vector<SymbolRows>& series);
/// Refuses a period that the bars are too close together for.
void check_period(const Period& period, const ParsedRows& bars,
                  const std::vector<SymbolRows>& series);

}  // namespace envrack::files
