// Reads the parameter `session`: hours and days that are given, or an exchange's by its name.
#pragma once

#include <cstdint>
#include <envrack/trading/session.hpp>
#include <limits>
#include <optional>
#include <span>
#include <string>

#include "options.hpp"

namespace envrack::files {

struct SessionCalendar {
  trading::Session session;
  std::string name{};  // Empty unless it is an exchange's.
  /// It says nothing of the dates outside these.
  std::int64_t first_date = std::numeric_limits<std::int64_t>::min();
  std::int64_t last_date = std::numeric_limits<std::int64_t>::max();

  /// The usual hours, with no closed or special days.
  trading::Session every_day() const { return {session.usual, session.states_open, session.zone}; }
};

/// An exchange's calendar is made for the span of `stamps`, by a Python helper.
std::optional<SessionCalendar> read_calendar(const Setup& setup, const ReadOptions& options,
                                             std::span<const std::int64_t> stamps);

}  // namespace envrack::files
