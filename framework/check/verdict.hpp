// What a check finds, and how that travels from the checker to its supervisor.
#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <string_view>

namespace envrack::host {

/// `refused` is never shown as a line. From `compose` it means that the manifest is bad input, and
/// from a later check that there is nothing of its kind to check.
enum class Status { ok, warning, skipped, failed, refused };

inline constexpr std::array<std::string_view, 5> status_names{"ok", "warning", "skipped", "failed",
                                                              "refused"};

struct Verdict {
  Status status;
  std::string detail;
};

/// The checks that run components, in the order in which the checker makes them. It writes a
/// line for each: the status as a digit, and then the detail. An empty line is a sign of life.
inline constexpr std::array<std::string_view, 16> check_names{
    "compose", "outputs", "episodes", "rewards", "float-mode", "observe", "seed",  "vectors",
    "resets",  "lanes",   "snapshot", "swap",    "look-ahead", "leaks",   "audit", "unload"};

}  // namespace envrack::host
