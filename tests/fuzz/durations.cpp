// Durations and times, as manifests and flags write them.
#include <envrack/kit/time.hpp>

#include "fuzz.hpp"
#include "manifest/times.hpp"

namespace envrack::fuzz {

void durations(std::string_view input) {
  if (const auto duration = host::parse_duration(input)) {
    require(*duration >= 0, "a duration is not negative");
    require(host::parse_duration(kit::format_duration(*duration)) == duration,
            "a duration reads back as it was written");
    const auto twice = host::parse_duration(std::string(input) + std::string(input));
    require(!twice || *twice == 2 * *duration, "the parts of a duration add up");
  }
  if (const auto time = host::parse_time(input)) {
    require(host::parse_time(kit::format_time(*time)) == time,
            "a time reads back as it was written");
  }
}

}  // namespace envrack::fuzz
