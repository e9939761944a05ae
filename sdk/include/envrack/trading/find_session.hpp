// Passes a market's hours from the source of its bars to the env, and on to venues and features.
// These constants extend the trading contract:
//
//   trading.session.TABLE  From a source, three texts: its zone; "open" if it states one; and whole
//                          numbers. Those are Session::weekend, the four of its usual Hours, and
//                          for each special day its date and four more, which a holiday has as 0.
//   trading.session        From the env: the same, for its bars.
//   trading.bins           From the env: "session", if joined bars are counted from the open.
#pragma once

#include <cstdint>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

#include "find_zone.hpp"
#include "session.hpp"

#define ENVRACK_TRADING_SESSION "trading.session"
#define ENVRACK_TRADING_BINS "trading.bins"

namespace envrack::detail {

inline std::string session_constant(const std::string& table) {
  return ENVRACK_TRADING_SESSION + (table.empty() ? "" : "." + table);
}

inline std::string hours_text(const trading::Hours& hours) {
  return kit::concat(" ", hours.open, " ", hours.close, " ", hours.break_start, " ",
                     hours.break_end);
}

inline std::istream& read_hours(std::istream& numbers, trading::Hours& hours) {
  return numbers >> hours.open >> hours.close >> hours.break_start >> hours.break_end;
}

}  // namespace envrack::detail

namespace envrack::trading {

/// States the hours of the table of that name, or with none those of the env. A source gives the
/// name of the table that Setup::publish returned.
inline void publish_session(Setup& setup, const Session& session, const std::string& table = "") {
  std::string numbers = kit::concat(int{session.weekend}, detail::hours_text(session.usual));
  for (const auto& [date, hours] : session.special_days) {
    numbers += kit::concat(" ", date, detail::hours_text(hours.value_or(Hours{0, 0})));
  }
  const std::vector<std::string> parts{session.zone.name(), session.states_open ? "open" : "",
                                       numbers};
  setup.publish_constant(detail::session_constant(table), parts);
}

/// The hours of the table of that name, or with none those of the env, if they were stated.
inline std::optional<Session> find_session(const Setup& setup, const std::string& table = "") {
  const std::vector<Value> parts = setup.constant(detail::session_constant(table)).items();
  if (parts.size() < 3) return std::nullopt;
  Session session{{}, parts[1].text() == "open", find_zone(parts[0].text())};
  std::istringstream numbers(parts[2].text());
  int weekend = 0;
  detail::read_hours(numbers >> weekend, session.usual);
  session.weekend = static_cast<std::uint8_t>(weekend);
  Hours hours;
  for (std::int64_t date = 0; detail::read_hours(numbers >> date, hours);) {
    session.special_days[date] = hours.open < hours.close ? std::optional(hours) : std::nullopt;
  }
  return session;
}

/// The env's hours, if it counts joined bars from their open.
inline std::optional<Session> session_of_bins(const Setup& setup) {
  const Value bins = setup.constant(ENVRACK_TRADING_BINS);
  return bins.is_text() && bins.text() == "session" ? find_session(setup) : std::nullopt;
}

}  // namespace envrack::trading
