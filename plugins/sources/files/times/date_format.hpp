// Times that are read by a pattern: the parameter `date_format`, and quarters.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "times/written_time.hpp"

namespace envrack::files {

/// With %F, %T, %D and %R spelled out. Refuses an unknown directive, and a format with no year.
std::string checked_format(std::string_view given);

/// The midnight of the date in `cell`, if all of it fits a format from checked_format.
std::optional<std::int64_t> scan_format(std::string_view cell, std::string_view format,
                                        WrittenClock& clock);

/// The first midnight of a quarter like 2019-Q1, 2019Q1 or Q1 2019.
std::optional<std::int64_t> scan_quarter(std::string_view cell);

}  // namespace envrack::files
