#include "bars/calendar.hpp"

#include <algorithm>
#include <cstring>
#include <envrack/kit/csv.hpp>
#include <envrack/kit/decode.hpp>
#include <envrack/kit/helper.hpp>
#include <envrack/kit/json_writer.hpp>
#include <envrack/setup.hpp>
#include <envrack/trading/zones.hpp>

#include "bytes/inputs.hpp"
#include "cells/numbers.hpp"
#include "layout/column_names.hpp"

namespace envrack::files {
namespace {

using kit::concat;
using kit::day;
using trading::Hours;
using trading::Session;

constexpr std::size_t most_listed_days = 100'000;

std::optional<std::int64_t> time_of_day_in(std::string_view text) {
  WrittenClock clock;
  if (!scan_clock(text, clock) || clock.offset || !clock.zone.empty()) return {};
  return clock.since_midnight;
}

std::int64_t read_time_of_day(const Value& given) {
  const auto time = time_of_day_in(given.text());
  if (!time) given.refuse(in_quotes(given.text()) + " is not a time of day; write it like 16:00");
  return *time;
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
Calendar exchange_calendar(const Setup& setup, const Value& name,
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

/// `clock` gets any time of day that the cell has too.
std::optional<std::int64_t> date_in(std::string_view cell, DateOrder order, std::int64_t& clock) {
  if (WrittenTime written; scan_time(cell, written)) {
    clock = written.clock.since_midnight;
    return written.date(order);
  }
  TimeNumber digits;
  return scan_time_number(cell, digits) ? digits.as_calendar(order) : std::nullopt;
}

/// The first date, and any times of day. Other cells, such as a holiday's name, are passed over.
std::optional<ListedDay> read_listed_day(std::string_view line, DateOrder order) {
  const std::size_t separator = line.find_first_of(",;\t");
  kit::CsvRecord record;
  record.split(line, separator == line.npos ? ' ' : line[separator]);
  std::optional<std::int64_t> date;
  std::vector<std::int64_t> times;
  for (const std::string_view cell : record.cells) {
    std::int64_t clock = 0;
    if (const auto time = time_of_day_in(cell)) {
      times.push_back(*time);
    } else if (!date) {
      date = date_in(cell, order, clock);
    }
    if (clock != 0) times.push_back(clock);
  }
  if (!date) return {};
  return ListedDay{"", kit::floor_divide(*date, day) * day, std::move(times)};
}

/// From a list, or from a file with one a line, whose headings and comments are passed over.
std::vector<ListedDay> read_listed_days(const Value& given, const Options& options) {
  std::vector<ListedDay> days;
  const auto add = [&](const std::string& place, std::string_view line) {
    auto found = read_listed_day(line, options.date_order);
    if (!found)
      given.refuse(
          concat(place, " has no sure date; write it like 2024-07-04, or set `date_order`"));
    if (days.size() == most_listed_days) given.refuse("it has over the limit of 100,000 days");
    days.push_back({place, found->date, std::move(found->times)});
  };
  if (given.is_list()) {
    for (const std::string& line : given.texts()) add(in_quotes(line), line);
  } else if (given.exists()) {
    Report unused;
    std::vector<Input> files;
    try {
      files = list_inputs(given.path(), unused);
    } catch (const Refusal& refusal) {
      given.refuse(refusal.what());
    }
    for (const Input& file : files) {
      const std::string text = kit::decode_text(read_all(file.open(), file.name));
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

void add_listed_days(const Value& given, const Options& options, Session& session) {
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
    if (hours.close <= hours.open || (hours.open < 0 && before.open >= 0)) {
      given["half_days"].refuse(listed.place +
                                " needs a close that is after the open, as in '2024-07-03 13:00', "
                                "or both, as in '2024-07-03 09:30 13:00'");
    }
    session.special_days[listed.date] = with_break_of(before, hours);
  }
}

}  // namespace

std::optional<Calendar> read_calendar(const Setup& setup, const Options& options,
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
  Calendar calendar = name.exists() ? exchange_calendar(setup, name, stamps)
                                    : Calendar{stated_session(given, options.zone)};
  add_listed_days(given, options, calendar.session);
  return calendar;
}

}  // namespace envrack::files
