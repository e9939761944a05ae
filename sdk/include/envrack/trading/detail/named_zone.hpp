// The system's time zones, through the cctz that Abseil carries. The last release of cctz alone
// misreads "slim" zone files: it puts Lisbon's clock changes at the wrong hour, for one.
#pragma once

#include <absl/time/time.h>
#include <dlfcn.h>
#include <glob.h>

#include <cstdint>
#include <cstdlib>
#include <string>
#include <vector>

#include "../../error.hpp"
#include "../../kit/text.hpp"
#include "../../kit/zone.hpp"

namespace envrack::detail {

/// cctz lists none, and would take any path for a name.
inline std::vector<std::string> zone_names_in(const std::string& folder) {
  std::vector<std::string> names;
  for (const char* pattern : {"localtime", "[[:upper:]]*", "[[:upper:]]*/*", "[[:upper:]]*/*/*"}) {
    glob_t found{};
    glob((folder + pattern).c_str(), GLOB_MARK, nullptr, &found);
    for (std::size_t i = 0; i < found.gl_pathc; ++i) {
      const std::string name = found.gl_pathv[i] + folder.size();
      if (!name.ends_with('/') && name != "Factory") names.push_back(name);
    }
    globfree(&found);
  }
  return names;
}

/// cctz keeps each zone that it has loaded, which would be lost if it were unloaded with a plugin.
inline void keep_cctz_loaded() {
  Dl_info library{};
  if (dladdr(reinterpret_cast<void*>(&absl::FormatDuration), &library) == 0) return;
  dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
}

inline std::vector<kit::Zone::Era> eras_of(const absl::TimeZone& zone) {
  constexpr std::int64_t reach = 9'200'000'000;  // The seconds that nanoseconds can hold.
  absl::Time time = absl::FromUnixSeconds(-reach);
  std::vector<kit::Zone::Era> eras{{kit::Zone::dawn, zone.At(time).offset * kit::second}};
  for (absl::TimeZone::CivilTransition change; zone.NextTransition(time, &change);) {
    const absl::Time next = zone.At(change.to).trans;
    if (next <= time || absl::ToUnixSeconds(next) > reach) break;
    time = next;
    const std::int64_t offset = zone.At(time).offset * kit::second;
    if (offset != eras.back().offset) eras.push_back({absl::ToUnixNanos(time), offset});
  }
  return eras;
}

inline kit::Zone named_zone(const std::string& name, const std::string& parameter) {
  const char* const chosen = std::getenv("TZDIR");
  const std::string folder =
      std::string(chosen != nullptr && chosen[0] == '/' ? chosen : "/usr/share/zoneinfo") + "/";
  const std::vector<std::string> names = zone_names_in(folder);
  if (names.empty()) {
    throw Refusal(parameter,
                  "this system has no time zone database; install tzdata, or give an offset such "
                  "as -05:00");
  }
  for (const std::string& known : names) {
    if (kit::lower_case(known) != kit::lower_case(name)) continue;
    keep_cctz_loaded();
    absl::TimeZone zone;
    if (absl::LoadTimeZone(folder + known, &zone)) return {known, eras_of(zone)};
    throw Refusal(parameter, kit::concat("this system's rules for ", known,
                                         " cannot be read; reinstall tzdata, or give an offset"));
  }
  const std::string match = kit::nearest(name, names);
  throw Refusal(
      parameter,
      kit::concat("unknown time zone '", name, "'",
                  match.empty() ? "." : kit::concat("; did you mean '", match, "'?"),
                  " Give an IANA name such as America/New_York, or an offset such as -05:00"));
}

}  // namespace envrack::detail
