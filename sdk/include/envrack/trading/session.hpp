// A market's hours. sessions.hpp finds those of a table or of the env.
#pragma once

#include <cstdint>
#include <optional>

#include "../kit/zone.hpp"

namespace envrack::trading {

/// The same on every day: there are no weekends, holidays or half days. A date is its midnight on
/// the wall clock, and a session goes by the date on which it closes.
struct Session {
  /// Times of day. An open that is not before the close is on the day before.
  std::optional<std::int64_t> open;
  std::int64_t close = kit::day;
  kit::Zone zone;

  /// Of the session that is in progress at `time`, or next to come.
  std::int64_t date_of(std::int64_t time) const {
    return (kit::floor_divide(zone.to_local(time) - close, kit::day) + 1) * kit::day;
  }
  /// From its date's midnight to its open. With no open, it starts at that midnight.
  std::int64_t opens_after() const { return open.value_or(0) - (open < close ? 0 : kit::day); }

  /// These two are in UTC.
  std::int64_t opening(std::int64_t date) const { return zone.to_utc(date + opens_after()); }
  std::int64_t closing(std::int64_t date) const { return zone.to_utc(date + close); }
};

}  // namespace envrack::trading
