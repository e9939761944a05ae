#include "times/written_time.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <envrack/kit/text.hpp>
#include <envrack/kit/zone.hpp>
#include <string>

#include "cells/cell_cursor.hpp"

namespace envrack::files {
namespace {

using kit::day;
using kit::hour;
using kit::minute;
using kit::second;

std::optional<std::int64_t> midnight(std::int64_t year, std::int64_t month, std::int64_t date) {
  if (year < 1680 || year > 2260 || month < 1 || month > 12 || date < 1 || date > 31) return {};
  const auto civil =
      std::chrono::year(static_cast<int>(year)) / static_cast<int>(month) / static_cast<int>(date);
  if (!civil.ok()) return {};
  return std::chrono::sys_days(civil).time_since_epoch().count() * day;
}

int full_year(int year) { return year + (year < 50 ? 2000 : 1900); }

std::optional<std::int64_t> time_of_day(std::int64_t h, std::int64_t m, std::int64_t s) {
  if (h < 0 || h > 24 || m > 59 || s > 60 || (h == 24 && m + s > 0)) return {};
  return h * hour + m * minute + s * second;
}

/// From 1, the name that `word` is, or begins with at least three letters of; or 0.
template <std::size_t count>
int find_name(std::string_view word, const std::array<std::string_view, count>& names) {
  if (word.size() < 3 || word.size() > 9) return 0;
  const std::string lower = kit::lower_case(word);
  for (std::size_t i = 0; i < count; ++i) {
    if (names[i].starts_with(lower)) return static_cast<int>(i) + 1;
  }
  return 0;
}

}  // namespace

int month_of(std::string_view word) {
  return find_name<12>(word, {"january", "february", "march", "april", "may", "june", "july",
                              "august", "september", "october", "november", "december"});
}

bool is_weekday(std::string_view word) {
  return find_name<7>(word, {"monday", "tuesday", "wednesday", "thursday", "friday", "saturday",
                             "sunday"}) != 0;
}

namespace {

/// `plain` tells whether it had a colon or AM or PM, and so cannot be a number.
bool read_clock(CellCursor& at, WrittenClock& clock, bool& plain) {
  const Digits h = at.digits(2);
  Digits m;
  Digits s;
  std::int64_t fraction = 0;
  if (h.count == 0) return false;
  plain = at.peek() == ':';
  const bool parted = at.take_any(":.");
  if (parted || is_digit(at.peek())) {
    m = at.digits(2);
    if (m.count == 0 || (!parted && m.count != 2)) return false;
    if (parted ? at.take_any(":.") : is_digit(at.peek())) {
      s = at.digits(2);
      if (s.count == 0 || (!parted && s.count != 2)) return false;
      if (at.take_any(".,:") || !parted) fraction = at.billionths();
    }
  }
  int hours = h.value;
  if (at.rest.size() > 1) {
    CellCursor half = at;
    half.take("-");
    half.skip_spaces();
    const bool morning = half.take_any("Aa");
    if ((morning || half.take_any("Pp")) && (half.take(".m.") || half.take_any("Mm")) &&
        !is_letter(half.peek())) {
      if (hours > 12) return false;
      hours = hours % 12 + (morning ? 0 : 12);
      plain = true;
      at = half;
    }
  }
  const auto time = time_of_day(hours, m.value, s.value);
  clock.given = true;
  clock.since_midnight = time.value_or(0) + fraction;
  return time.has_value();
}

/// Reads all that is left as a zone.
bool scan_zone(CellCursor at, WrittenClock& clock) {
  at.skip_spaces();
  std::string_view text = at.rest;
  if (text.empty()) return true;
  if (text.back() == ')' || text.back() == ']') {
    const std::size_t open = text.find_first_of("([");
    if (open == text.npos) return false;
    text = open == 0 ? text.substr(1, text.size() - 2) : text.substr(0, open);
    while (text.ends_with(' ')) text.remove_suffix(1);
  }
  clock.offset = kit::parse_offset(text.substr(0, text.find(' ')));
  if (clock.offset) return !has_digit(text.substr(std::min(text.find(' '), text.size())));
  if (is_weekday(text)) return true;
  clock.zone = text;
  const auto capital = [](char letter) { return letter >= 'A' && letter <= 'Z'; };
  if (text.size() < 2 || !capital(text[0]) || text.find(' ') != text.npos) return false;
  return text.find('/') != text.npos ||
         (text.size() <= 5 && std::all_of(text.begin(), text.end(), capital));
}

/// Up to three numbers or month names. A month's name has a count of 0.
struct DateFields {
  std::array<Digits, 3> parts{};
  std::size_t size = 0;
  bool named = false;
  char separator = 0;
};

DateFields read_date_fields(CellCursor& at) {
  DateFields date;
  while (date.size < 3) {
    CellCursor next = at;
    if (date.size > 0) {
      if (date.size == 1) date.separator = next.peek();
      if (!next.take_any("-/.") && !next.take("年") && !next.take("月") && !next.take("년")) {
        next.take("월");
      }
      if (date.named) next.take(",");
      next.skip_spaces();
    }
    Digits part = next.digits(date.size == 0 ? 8 : 4);
    if (part.count == 0) {
      part.value = date.named ? 0 : month_of(next.word());
      if (part.value == 0) break;
      next.take(next.word());
      date.named = true;
    } else if (next.peek() == ':' && part.count <= 2 && date.named) {
      break;
    } else if (is_letter(next.peek())) {
      for (const char* ending : {"st", "nd", "rd", "th"}) next.take(ending);
    }
    date.parts[date.size++] = part;
    at = next;
    if (part.count == 8) break;
  }
  if (!at.take("日") && !at.take("일") && date.size == 2) at.take("月");
  return date;
}

bool arrange(DateFields date, WrittenTime& time) {
  auto& [a, b, c] = date.parts;
  time.certain = true;
  if (date.size == 1) {
    time.fields = {a.value / 10000, a.value / 100 % 100, a.value % 100};
    return a.count == 8;
  }
  if (date.size == 2) {  // A month.
    if (b.count == 4) std::swap(a, b);
    time.fields = {a.value, b.value, 1};
    const bool numeric = date.separator == '.' || date.separator == ' ' || is_digit(date.separator);
    return a.count == 4 && b.count <= 2 && (date.named || !numeric);
  }
  if (date.size == 0 || b.count > 2 || is_digit(date.separator)) return false;
  if (a.count == 4) {
    time.fields = {a.value, b.value, c.value};
    return c.count == 1 || c.count == 2;
  }
  if (a.count > 2 || (c.count != 2 && c.count != 4)) return false;
  time.short_year = c.count == 2;
  if (date.named) {
    if (b.count == 0) std::swap(a, b);
    time.fields = {time.short_year ? full_year(c.value) : c.value, a.value, b.value};
  } else {
    time.certain = false;
    time.fields = {a.value, b.value, c.value};
  }
  return date.named || date.separator != ' ';
}

/// "2020-03-12T14:30:00", which is most of the cells that are ever read.
bool read_iso(CellCursor& at, WrittenTime& time) {
  const std::string_view text = at.rest;
  if (text.size() < 19 || text.size() > 20 || (text.size() == 20 && text[19] != 'Z')) return false;
  if (text[4] != '-' || text[7] != '-' || (text[10] != 'T' && text[10] != ' ')) return false;
  bool good = text[13] == ':' && text[16] == ':';
  const auto pair = [&](std::size_t i) {
    good = good && is_digit(text[i]) && is_digit(text[i + 1]);
    return (text[i] - '0') * 10 + (text[i + 1] - '0');
  };
  time.fields = {pair(0) * 100 + pair(2), pair(5), pair(8)};
  const auto since_midnight = time_of_day(pair(11), pair(14), pair(17));
  if (!good || !since_midnight) return false;
  time.certain = true;
  time.clock = {true, *since_midnight};
  if (text.size() == 20) time.clock.offset = 0;
  return true;
}

}  // namespace

std::optional<std::int64_t> WrittenTime::date(DateOrder order) const {
  const auto [a, b, c] = fields;
  if (certain) return midnight(a, b, c);
  if (order == DateOrder::ymd) return short_year ? midnight(full_year(a), b, c) : std::nullopt;
  if (order == DateOrder::unknown && (a != b || short_year)) return {};
  const int year = short_year ? full_year(c) : c;
  return order == DateOrder::dmy ? midnight(year, b, a) : midnight(year, a, b);
}

bool scan_time(std::string_view cell, WrittenTime& time) {
  time = {};
  CellCursor at{cell};
  if (read_iso(at, time)) return true;
  if (cell.size() > 100) return false;
  if (is_weekday(at.word())) {
    at.take(at.word());
    at.take_any(",.");
    at.skip_spaces();
  }
  DateFields date = read_date_fields(at);
  bool plain = false;
  if (date.size == 2 && date.named && at.rest.size() > 9) {  // "Jan 31 10:00:00 UTC 2024"
    CellCursor year{at.rest.substr(at.rest.size() - 4)};
    date.parts[date.size++] = year.digits();
    at.rest.remove_suffix(5);
  }
  if (!arrange(date, time)) return false;
  if (at.rest.empty()) return date.size > 1;
  if (date.size == 2 || is_digit(at.peek())) return false;

  CellCursor clock = at;
  if (!clock.take(" at ") && !clock.take(". ")) clock.take_any(date.size == 1 ? "T_,;-" : "T_,;:");
  clock.skip_spaces();
  if (is_digit(clock.peek())) {
    if (!read_clock(clock, time.clock, plain)) return false;
    if (date.size == 1 && at.peek() == ',' && !plain) return false;  // A decimal comma.
    at = clock;
  }
  return at.rest == "." || scan_zone(at, time.clock);
}

bool scan_clock(std::string_view cell, WrittenClock& clock) {
  clock = {};
  CellCursor at{cell};
  bool plain = false;
  return read_clock(at, clock, plain) && plain && scan_zone(at, clock);
}

std::optional<std::int64_t> digit_clock(std::string_view cell, std::size_t length) {
  CellCursor at{cell};
  const Digits digits = at.digits(length > 4 ? 6 : length > 2 ? 4 : 2);
  if (digits.count == 0 || !at.rest.empty()) return {};
  const int value = digits.value * (length > 4 ? 1 : length > 2 ? 100 : 10000);
  return time_of_day(value / 10000, value / 100 % 100, value % 100);
}

std::optional<std::int64_t> abbreviation_offset(std::string_view zone) {
  constexpr std::array<std::pair<std::string_view, int>, 17> hours{{{"EST", -5},
                                                                    {"EDT", -4},
                                                                    {"CDT", -5},
                                                                    {"MST", -7},
                                                                    {"MDT", -6},
                                                                    {"PST", -8},
                                                                    {"PDT", -7},
                                                                    {"CET", 1},
                                                                    {"CEST", 2},
                                                                    {"EET", 2},
                                                                    {"EEST", 3},
                                                                    {"JST", 9},
                                                                    {"KST", 9},
                                                                    {"HKT", 8},
                                                                    {"SGT", 8},
                                                                    {"AEST", 10},
                                                                    {"AEDT", 11}}};
  for (const auto& [name, ahead] : hours) {
    if (name == zone) return ahead * hour;
  }
  return {};
}

std::optional<std::int64_t> TimeNumber::as_calendar(DateOrder order) const {
  if (billionths != 0 || whole < 10100) return {};
  const auto part = [&](std::int64_t scale, std::int64_t size) {
    return static_cast<int>(whole / scale % size);
  };
  if (whole < 1'000'000) {
    if (order == DateOrder::unknown) return {};
    return WrittenTime{{part(10000, 100), part(100, 100), part(1, 100)}, false, true}.date(order);
  }
  std::int64_t digits = whole;
  const bool with_ms = digits >= 10'000'000'000'000'000;
  if (with_ms) digits /= 1000;
  if (digits >= 100'000'000'000'000) return {};
  while (digits < 1'000'000'000'000) digits *= 100;
  const std::int64_t year = digits / 10'000'000'000;
  const auto date = midnight(year, digits / 100'000'000 % 100, digits / 1'000'000 % 100);
  const auto time = time_of_day(digits / 10000 % 100, digits / 100 % 100, digits % 100);
  if (date && time && year >= 1800 && year < 2200)
    return *date + *time + (with_ms ? whole % 1000 * 1'000'000 : 0);
  if (whole >= 100'000'000 || order == DateOrder::unknown) return {};
  return WrittenTime{{part(1'000'000, 100), part(10000, 100), part(1, 10000)}}.date(order);
}

std::optional<std::int64_t> TimeNumber::as_serial() const {
  if (whole < 61 || whole > 130'000) return {};  // Spreadsheets count a 29 February 1900.
  const std::int64_t grain = decimals >= 9 ? 1'000'000 : second;
  return (whole - 25569) * day + (billionths * 86400 + grain / 2) / grain * grain;
}

std::optional<std::int64_t> TimeNumber::as_epoch(std::int64_t unit) const {
  const std::int64_t most = 9'100'000'000 * (second / unit);
  if (whole > most || whole < -most) return {};
  return whole * unit + billionths * unit / second;
}

std::int64_t TimeNumber::recent_unit() const {
  for (std::int64_t scale = 1; scale <= second; scale *= 1000) {
    if (whole >= 600'000'000 * scale && whole < 4'200'000'000 * scale) return second / scale;
  }
  return 0;
}

bool scan_time_number(std::string_view cell, TimeNumber& count) {
  count = {};
  const char* const end = cell.data() + cell.size();
  const auto [stop, error] = std::from_chars(cell.data(), end, count.whole);
  if (error != std::errc{}) return false;
  CellCursor at{{stop, static_cast<std::size_t>(end - stop)}};
  if (at.take_any(".,")) {
    count.decimals = static_cast<int>(at.rest.size());
    count.billionths = cell[0] == '-' ? -at.billionths() : at.billionths();
  }
  if (at.rest.empty()) return true;

  // A spreadsheet's 1.73578E+12 has lost its time, so ten digits must be there.
  const std::string_view mantissa = cell.substr(0, cell.find_first_of("eE"));
  const bool grouped = mantissa.size() == cell.size();
  double value = 0;
  if (!is_digit(cell.back()) ||
      (!parse_number(cell, '.', value) && !parse_number(cell, ',', value))) {
    return false;
  }
  if (std::abs(value) >= 9e18 || (!grouped && mantissa.size() < 11)) return false;
  count = {static_cast<std::int64_t>(value),
           std::llround((value - std::trunc(value)) * 1e6) * 1000};
  return true;
}

}  // namespace envrack::files
