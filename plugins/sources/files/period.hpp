// How long a bar lasts.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sheet.hpp"

namespace envrack::files {

struct Period {
  std::int64_t length = 0;  // Nominal for months, and typical for uneven bars.
  int months = 0;
  bool uneven = false;  // Each bar lasts until the next begins.

  static Period of_months(int months);
  std::string text() const;
};

/// The parameter `period`, if it is given.
std::optional<Period> read_period(const Value& given);

/// One symbol's rows, in a sheet that is sorted by symbol and then by time.
struct Series {
  std::size_t first;
  std::size_t size;
};

/// Refuses bars whose length cannot be told, or changes.
Period infer_period(const Sheet& bars, const std::vector<Series>& series);
/// Refuses a period that the bars are too close together for.
void check_period(const Period& period, const Sheet& bars, const std::vector<Series>& series);

}  // namespace envrack::files
