// A market's hours. find_session.hpp finds those of a table or of the env.
#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "../kit/zone.hpp"

namespace envrack::trading {

/// One day's hours, as durations from its midnight on the wall clock.
struct Hours {
  std::int64_t open = 0;  // Below 0 for a session that opens on the evening before.
  std::int64_t close = kit::day;
  /// Equal if the market does not stop for lunch.
  std::int64_t break_start = 0;
  std::int64_t break_end = 0;

  bool has_break() const { return break_start < break_end; }
};

/// A "date" here is its midnight on the wall clock, counted as if that were UTC. An overnight
/// session goes by the date of its morning.
struct Session {
  Hours usual;
  bool states_open = false;  // If not, sessions are taken to open at midnight.
  kit::Zone zone;
  /// A bit for each day of the week on which it is closed, from Monday. Never all seven.
  std::uint8_t weekend = 0;
  /// By date, the days that differ from the above. A holiday has no hours.
  std::map<std::int64_t, std::optional<Hours>> special_days{};

  bool trades_on(std::int64_t date) const {
    const auto special = special_days.find(date);
    if (special != special_days.end()) return special->second.has_value();
    return ((weekend >> kit::weekday_of(date)) & 1) == 0;
  }
  /// That date's hours. A date on which the market is closed gives the usual ones.
  Hours hours(std::int64_t date) const {
    const auto special = special_days.find(date);
    return special == special_days.end() ? usual : special->second.value_or(usual);
  }
  /// The nearest date on which it trades, which may be `date` itself.
  std::int64_t on_or_after(std::int64_t date) const {
    while (!trades_on(date)) date += kit::day;
    return date;
  }
  std::int64_t on_or_before(std::int64_t date) const {
    while (!trades_on(date)) date -= kit::day;
    return date;
  }

  /// The date of the session that is in progress at `time`, or next to come.
  std::int64_t date_of(std::int64_t time) const {
    const std::int64_t local = zone.to_local(time);
    std::int64_t date = on_or_after((kit::floor_divide(local, kit::day) - 1) * kit::day);
    while (date + hours(date).close <= local) date = on_or_after(date + kit::day);
    return date;
  }

  /// When the session of that date opens and closes, in UTC.
  std::int64_t opening(std::int64_t date) const { return zone.to_utc(date + hours(date).open); }
  std::int64_t closing(std::int64_t date) const { return zone.to_utc(date + hours(date).close); }
};

}  // namespace envrack::trading
