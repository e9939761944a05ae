// The parameter `period`: how long a bar, or a row of a table, lasts.
#pragma once

#include <cstdint>
#include <envrack/kit/time.hpp>
#include <envrack/value.hpp>
#include <optional>
#include <string>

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

}  // namespace envrack::files
