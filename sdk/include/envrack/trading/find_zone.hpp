// Finds a time zone by its name. Link the CMake target envrack::zones for IANA names; without it
// only UTC and fixed offsets are known.
#pragma once

#include <string>

#include "../kit/text.hpp"
#include "../kit/zone.hpp"
#include "../setup.hpp"
#include "contract.h"

#ifdef ENVRACK_NAMED_ZONES
#include "detail/named_zone.hpp"
#endif

namespace envrack::trading {

/// Takes an IANA name, UTC or an offset such as -05:00. Refuses anything else, blaming `parameter`.
inline kit::Zone find_zone(const std::string& name, const std::string& parameter = "timezone") {
  if (const auto offset = kit::parse_offset(name)) return {name, {{kit::Zone::dawn, *offset}}};
#ifdef ENVRACK_NAMED_ZONES
  return detail::named_zone(name, parameter);
#else
  throw Refusal(parameter, kit::concat("this build has no named time zones, so it cannot use '",
                                       name, "'; give UTC or an offset such as -05:00"));
#endif
}

/// The zone in which the env's days begin. It is UTC if the env does not say.
inline kit::Zone env_zone(const Setup& setup) {
  const Value name = setup.constant(ENVRACK_TRADING_TIMEZONE);
  return name.exists() ? find_zone(name.text()) : kit::Zone();
}

/// The zone in a component's parameter `timezone`, or else the env's.
inline kit::Zone read_timezone(const Setup& setup) {
  const Value name = setup.parameter("timezone");
  return name.exists() ? find_zone(name.text()) : env_zone(setup);
}

}  // namespace envrack::trading
