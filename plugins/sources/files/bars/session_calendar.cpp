#include "bars/session_calendar.hpp"

#include <algorithm>
#include <cstring>
#include <envrack/kit/csv.hpp>
#include <envrack/kit/decode.hpp>
#include <envrack/kit/helper.hpp>
#include <envrack/kit/json_writer.hpp>
#include <envrack/setup.hpp>
#include <envrack/trading/find_zone.hpp>
#include <set>

#include "bytes/inputs.hpp"
#include "cells/numbers.hpp"
#include "wording.hpp"

namespace envrack::files {
namespace {

using kit::concat;
using kit::day;
using trading::Hours;
using trading::Session;

constexpr std::size_t most_listed_days = 100'000;

std::int64_t read_time_of_day(const Value& given) {
  const std::string text = given.text();
  WrittenClock clock;
  if (!scan_clock(text, clock) || clock.offset || !clock.zone.empty()) {
    given.refuse(in_quotes(text) + " is not a time of day; write it like 16:00");
  }
  return clock.since_midnight;
}

/// From times of day. An open that is not before the close is on the day before.
Hours hours_between(std::optional<std::int64_t> open, std::int64_t close) {
  if (close == 0) close = day;
  return {!open ? 0 : *open < close ? *open : *open - day, close};
}

/// With the break of `other`, if that falls within them.
Hours with_break_of(const Hours& other, Hours hours) {
  if (hours.open >= other.break_start || other.break_end >= hours.close) return hours;
  return {hours.open, hours.close, other.break_start, other.break_end};
}

Hours add_break(const Value& given, const Hours& hours) {
  const auto within_session = [&](const Value& time) {
    const std::int64_t read = read_time_of_day(time);
    return read > hours.close ? read - day : read;
  };
  const std::vector<Value> times = given.items();
  const Hours with =
      with_break_of({0, 0, within_session(times[0]), within_session(times[1])}, hours);
  if (!with.has_break()) given.refuse("it must start and then end between `open` and `close`");
  return with;
}

std::uint8_t read_weekend(const Value& given) {
  const std::vector<std::string> names{"mon", "tue", "wed", "thu", "fri", "sat", "sun"};
  unsigned days = 0;
  for (const std::string& name : given.texts()) {
    days |= 1U << static_cast<unsigned>(std::ranges::find(names, name) - names.begin());
  }
  return static_cast<std::uint8_t>(days);
}

Session stated_session(const Value& given, const kit::Zone& file_zone) {
  if (!given["close"].exists()) {
    given["close"].refuse("missing; give the time of the bell, or name a `calendar` such as XNYS");
  }
  std::optional<std::int64_t> open;
  if (given["open"].exists()) open = read_time_of_day(given["open"]);
  Session session{hours_between(open, read_time_of_day(given["close"])), open.has_value(),
                  file_zone};
  if (given["break"].exists()) session.usual = add_break(given["break"], session.usual);
  if (given["weekend"].exists()) session.weekend = read_weekend(given["weekend"]);
  if (given["timezone"].exists()) {
    session.zone = trading::find_zone(given["timezone"].text(), "session.timezone");
  } else if (file_zone.is_utc()) {
    given["timezone"].refuse("missing; give the market's zone, such as America/New_York or UTC");
  }
  return session;
}

/// envrack/_helper/calendars.py explains the answer.
SessionCalendar exchange_calendar(const Setup& setup, const Value& name,
                                  std::span<const std::int64_t> stamps) {
  const auto [first, last] = std::ranges::minmax(stamps);
  kit::JsonWriter keywords;
  keywords.open('{').field("name", name.text());
  keywords.field("first", first / day).field("last", last / day).close('}');
  std::vector<std::string> answer;
  try {
    answer = kit::Helper(setup.host())
                 .call({.function = "envrack._helper.calendars:hours",
                        .keywords = keywords.text(),
                        .cancelled = [&] { return setup.cancelled(); }});
  } catch (const Refusal& refusal) {
    name.refuse(concat(refusal.what(), ". Or state the hours, with `holidays` and `half_days`"));
  }
  std::vector<std::int64_t> numbers(answer.at(1).size() / sizeof(std::int64_t));
  std::memcpy(numbers.data(), answer[1].data(), answer[1].size());
  constexpr std::size_t head = 3;
  constexpr std::size_t width = 5;
  const auto hours_at = [&](std::size_t at) {
    return Hours{numbers[at + 1], numbers[at + 2], numbers[at + 3], numbers[at + 4]};
  };
  Session session{hours_at(head), true, trading::find_zone(answer[0], "session"),
                  static_cast<std::uint8_t>(numbers[2])};
  for (std::size_t at = head + width; at < numbers.size(); at += width) {
    const Hours hours = hours_at(at);
    session.special_days[numbers[at] * day] =
        hours.open < hours.close ? std::optional(hours) : std::nullopt;
  }
  return {std::move(session), name.text(), numbers[0] * day, numbers[1] * day};
}

struct ListedDay {
  std::string place;
  std::int64_t date = 0;
  std::vector<std::int64_t> times{};
};

/// A date, a time of day, or both.
struct DateOrClock {
  std::optional<std::int64_t> date{};
  std::optional<std::int64_t> time{};
  bool zoned = false;
};

std::optional<DateOrClock> read_date_or_clock(std::string_view cell, DateOrder order) {
  const auto with = [](std::optional<std::int64_t> date, const WrittenClock& clock) {
    return DateOrClock{date, clock.since_midnight, clock.offset || !clock.zone.empty()};
  };
  if (WrittenClock clock; scan_clock(cell, clock)) return with({}, clock);
  if (WrittenTime written; scan_time(cell, written)) {
    const auto date = written.date(order);
    if (!date) return {};
    return written.clock.since_midnight == 0 ? DateOrClock{date} : with(date, written.clock);
  }
  TimeNumber digits;
  const auto date = scan_time_number(cell, digits) ? digits.as_calendar(order) : std::nullopt;
  return date ? std::optional(DateOrClock{date}) : std::nullopt;
}

/// A line's dates and times of day. Other cells, such as a holiday's name, are passed over.
std::vector<DateOrClock> dates_and_clocks(std::string_view line, DateOrder order) {
  if (const auto whole = read_date_or_clock(line, order)) return {*whole};
  const std::size_t separator = line.find_first_of(",;\t");
  kit::CsvRecord record;
  record.split(line, separator == line.npos ? ' ' : line[separator]);
  std::vector<DateOrClock> found;
  for (std::size_t i = 0; i < record.cells.size(); ++i) {
    // A time goes on through the cells after it, as in 1:00 PM ET.
    std::string cell(record.cells[i]);
    WrittenClock clock;
    while (i + 1 < record.cells.size() && !has_digit(record.cells[i + 1]) &&
           scan_clock(concat(cell, " ", record.cells[i + 1]), clock)) {
      cell = concat(cell, " ", record.cells[++i]);
    }
    if (auto read = read_date_or_clock(cell, order)) found.push_back(*read);
  }
  return found;
}

ListedDay read_listed_day(const Value& given, const std::string& place, std::string_view line,
                          DateOrder order) {
  std::set<std::int64_t> dates;
  std::vector<std::int64_t> times;
  for (const auto& [date, time, zoned] : dates_and_clocks(line, order)) {
    if (date) dates.insert(kit::floor_divide(*date, day) * day);
    if (zoned)
      given.refuse(place + " has a zone; write the time on the market's own clock, with none");
    if (time) times.push_back(*time);
  }
  if (dates.size() > 1) given.refuse(place + " has several dates; give each day by itself");
  if (dates.empty())
    given.refuse(place + " has no sure date; write it like 2024-07-04, or set `date_order`");
  return {place, *dates.begin(), std::move(times)};
}

/// From a list, or from a file with one a line, whose headings and comments are passed over.
std::vector<ListedDay> read_listed_days(const Value& given, const ReadOptions& options) {
  std::vector<ListedDay> days;
  const auto add = [&](const std::string& place, std::string_view line) {
    if (days.size() == most_listed_days) given.refuse("it has over the limit of 100,000 days");
    days.push_back(read_listed_day(given, place, line, options.date_order));
  };
  if (given.is_list()) {
    for (const std::string& line : given.texts()) add(in_quotes(line), line);
  } else if (given.exists()) {
    ReadReport unused;
    std::vector<InputFile> files;
    try {
      files = list_inputs(given.path(), unused);
    } catch (const Refusal& refusal) {
      given.refuse(refusal.what());
    }
    for (const InputFile& file : files) {
      const std::string text = kit::decode_text(read_all(file.open(), file.name));
      if (text.find('\0') != text.npos) given.refuse(file.name + " is not text; save it as CSV");
      for (std::size_t at = 0, number = 1; at < text.size(); ++number) {
        const std::size_t end = std::min(text.find_first_of("\r\n", at), text.size());
        const std::string_view line = std::string_view(text).substr(at, end - at);
        if (has_digit(line) && !line.starts_with('#')) add(Origin{file.name}.at(number), line);
        at = end + (text.compare(end, 2, "\r\n") == 0 ? 2 : 1);
      }
    }
    if (days.empty())
      given.refuse(given.path() + " is empty: it has no date; fill it, or remove this");
  }
  return days;
}

void add_listed_days(const Value& given, const ReadOptions& options, Session& session) {
  for (const ListedDay& listed : read_listed_days(given["holidays"], options)) {
    if (!listed.times.empty()) {
      given["holidays"].refuse(listed.place + " has a time of day; list that in `half_days`");
    }
    session.special_days[listed.date] = std::nullopt;
  }
  for (const ListedDay& listed : read_listed_days(given["half_days"], options)) {
    const std::vector<std::int64_t>& times = listed.times;
    const Hours before = session.hours(listed.date);
    const Hours hours = times.size() == 2   ? hours_between(times[0], times[1])
                        : times.size() == 1 ? Hours{before.open, hours_between({}, times[0]).close}
                                            : Hours{0, 0};
    // With no open to show it, 1:00 for the afternoon would end the day twelve hours early.
    const bool at_night =
        times.size() == 1 && !session.states_open && hours.close + day / 2 <= before.close;
    if (hours.close <= hours.open || (hours.open < 0 && before.open >= 0) || at_night) {
      given["half_days"].refuse(listed.place +
                                " needs a close that is after the open, as in '2024-07-03 13:00', "
                                "or both, as in '2024-07-03 09:30 13:00'");
    }
    session.special_days[listed.date] = with_break_of(before, hours);
  }
}

}  // namespace

std::optional<SessionCalendar> read_calendar(const Setup& setup, const ReadOptions& options,
                                             std::span<const std::int64_t> stamps) {
  const Value given = setup.parameter("session");
  if (!given.exists()) return {};
  if (given.is_text()) return exchange_calendar(setup, given, stamps);
  const Value name = given["calendar"];
  for (const char* key : {"open", "close", "break", "weekend", "timezone"}) {
    if (name.exists() && given[key].exists()) {
      given[key].refuse("the calendar states this; remove it, or remove `calendar`");
    }
  }
  SessionCalendar calendar = name.exists() ? exchange_calendar(setup, name, stamps)
                                           : SessionCalendar{stated_session(given, options.zone)};
  add_listed_days(given, options, calendar.session);
  return calendar;
}

}  // namespace envrack::files
