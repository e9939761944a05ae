// Finds a time zone by its name. Link the CMake target envrack::zones for IANA names; without it
// only UTC and fixed offsets are known. This header is slow to compile: a file that is handed a
// Zone needs only kit/zone.hpp.
#pragma once

#include <chrono>
#include <cstdint>
#include <fstream>
#include <iterator>
#include <stdexcept>
#include <string>
#include <vector>

#ifdef ENVRACK_NAMED_ZONES
#include <date/tz.h>
#endif

#include "../kit/text.hpp"
#include "../kit/zone.hpp"
#include "../setup.hpp"
#include "contract.h"
#include "detail/zone_file.hpp"

namespace envrack::detail {

#ifdef ENVRACK_NAMED_ZONES

inline std::vector<kit::Zone::Era> eras_of(const date::time_zone& zone) {
  constexpr std::chrono::seconds reach(9'000'000'000);  // Nanoseconds hold 9.2e9 seconds.
  date::sys_info info = zone.get_info(date::sys_seconds(-reach));
  std::vector<kit::Zone::Era> eras{{kit::Zone::dawn, info.offset.count() * kit::second}};
  while (info.end.time_since_epoch() < reach) {
    const std::int64_t start = info.end.time_since_epoch().count() * kit::second;
    info = zone.get_info(info.end);
    const std::int64_t offset = info.offset.count() * kit::second;
    if (offset != eras.back().offset) eras.push_back({start, offset});
  }
  std::ifstream file("/usr/share/zoneinfo/" + zone.name(), std::ios::binary);
  add_ruled_eras(std::string(std::istreambuf_iterator<char>(file), {}), eras);
  return eras;
}

inline kit::Zone named_zone(const std::string& name, const std::string& parameter) {
  const date::tzdb* database = nullptr;
  try {
    database = &date::get_tzdb();
  } catch (const std::runtime_error&) {
    throw Refusal(parameter,
                  "this system has no time zone database; install tzdata, or give an offset such "
                  "as -05:00");
  }
  std::vector<std::string> names;
  for (const date::time_zone& zone : database->zones) {
    if (kit::lower_case(zone.name()) != kit::lower_case(name)) {
      names.push_back(zone.name());
      continue;
    }
    try {
      return {zone.name(), eras_of(zone)};
    } catch (const std::exception&) {
      throw Refusal(parameter, kit::concat("this system's rules for ", zone.name(),
                                           " cannot be read; reinstall tzdata, or give an offset"));
    }
  }
  const std::string match = kit::nearest(name, names);
  throw Refusal(
      parameter,
      kit::concat("unknown time zone '", name, "'",
                  match.empty() ? "." : kit::concat("; did you mean '", match, "'?"),
                  " Give an IANA name such as America/New_York, or an offset such as -05:00"));
}

#else

inline kit::Zone named_zone(const std::string& name, const std::string& parameter) {
  throw Refusal(parameter, kit::concat("this build has no named time zones, so it cannot use '",
                                       name, "'; give UTC or an offset such as -05:00"));
}

#endif

}  // namespace envrack::detail

namespace envrack::trading {

/// Takes an IANA name, UTC or an offset such as -05:00. Refuses anything else, blaming `parameter`.
inline kit::Zone find_zone(const std::string& name, const std::string& parameter = "timezone") {
  if (const auto offset = kit::parse_offset(name)) return {name, {{kit::Zone::dawn, *offset}}};
  return detail::named_zone(name, parameter);
}

/// Where the env's days begin. UTC if it does not say.
inline kit::Zone env_zone(const Setup& setup) {
  const Value name = setup.constant(ENVRACK_TRADING_TIMEZONE);
  return name.exists() ? find_zone(name.text()) : kit::Zone();
}

/// The zone in a component's parameter `timezone`, or else the env's.
inline kit::Zone zone_of(const Setup& setup) {
  const Value name = setup.parameter("timezone");
  return name.exists() ? find_zone(name.text()) : env_zone(setup);
}

}  // namespace envrack::trading
