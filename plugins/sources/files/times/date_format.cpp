// Windows has no strptime, and the C library's follows the locale and lacks %f.
#include "times/date_format.hpp"

#include <envrack/error.hpp>
#include <envrack/kit/text.hpp>
#include <envrack/kit/zone.hpp>

#include "cells/cell_cursor.hpp"
#include "wording.hpp"

namespace envrack::files {
namespace {

constexpr std::string_view directives = "YyqmbBdejaAHIMSfpzZ%";

class FormatReader {
 public:
  explicit FormatReader(std::string_view cell) : at_{cell} {}

  std::optional<std::int64_t> read(std::string_view format, WrittenClock& clock) {
    for (std::size_t i = 0; i < format.size(); ++i) {
      if (format[i] == ' ') {
        at_.skip_spaces();
      } else if (!(format[i] == '%' ? read_field(format[++i]) : at_.take(format.substr(i, 1)))) {
        return {};
      }
    }
    const auto date = WrittenTime{{year_, month_, day_}, true}.date(DateOrder::unknown);
    if (!date || !at_.rest.empty()) return {};
    const std::int64_t moved = *date + (day_of_year_ - 1) * kit::day;
    if (static_cast<int>(kit::date_of(moved).year()) != year_) return {};
    clock = clock_;
    clock.since_midnight +=
        (afternoon_ ? hours_ % 12 + 12 * int{*afternoon_} : hours_) * kit::hour +
        minutes_ * kit::minute + seconds_ * kit::second;
    return moved;
  }

 private:
  bool read_field(char directive) {
    clock_.given = clock_.given || directive == 'H' || directive == 'I';
    switch (directive) {
      case 'Y': return number(4, 1000, 9999, year_);
      case 'y': return short_year();
      case 'q': return quarter();
      case 'm': return number(2, 1, 12, month_);
      case 'b':
      case 'B': return (month_ = month_of(word())) != 0;
      case 'd':
      case 'e': return number(2, 1, 31, day_);
      case 'j': return number(3, 1, 366, day_of_year_);
      case 'a':
      case 'A': return is_weekday(word());
      case 'H': return number(2, 0, 23, hours_);
      case 'I': return number(2, 1, 12, hours_);
      case 'M': return number(2, 0, 59, minutes_);
      case 'S': return number(2, 0, 60, seconds_);
      case 'f': return fraction();
      case 'p': return half_of_day();
      case 'z':
      case 'Z': return zone();
      default: return at_.take("%");
    }
  }

  bool number(int digits, int least, int most, int& value) {
    const Digits found = at_.digits(digits);
    value = found.value;
    return found.count > 0 && value >= least && value <= most;
  }

  std::string_view word() {
    const std::string_view letters = at_.word();
    at_.take(letters);
    return letters;
  }

  bool short_year() {
    const Digits found = at_.digits(2);
    year_ = found.value + (found.value < 69 ? 2000 : 1900);
    return found.count == 2;
  }

  bool quarter() {
    if (!number(1, 1, 4, month_)) return false;
    month_ = 3 * month_ - 2;
    return true;
  }

  bool fraction() {
    if (!is_digit(at_.peek())) return false;
    clock_.since_midnight = at_.billionths();
    return true;
  }

  bool half_of_day() {
    afternoon_ = at_.take_any("Pp");
    return (*afternoon_ || at_.take_any("Aa")) && at_.take_any("Mm");
  }

  bool zone() {
    const std::string_view text = at_.rest.substr(0, at_.rest.find_first_of(" ,)]"));
    at_.take(text);
    clock_.offset = kit::parse_offset(text);
    if (!clock_.offset) clock_.zone = text;
    return clock_.offset || (!text.empty() && is_letter(text[0]));
  }

  CellCursor at_;
  WrittenClock clock_;
  int year_ = 0;
  int month_ = 1;
  int day_ = 1;
  int day_of_year_ = 1;
  int hours_ = 0;
  int minutes_ = 0;
  int seconds_ = 0;
  std::optional<bool> afternoon_;
};

}  // namespace

std::string checked_format(std::string_view given) {
  const auto refuse = [&](const std::string& why) {
    throw Refusal("date_format", kit::concat(in_quotes(given), " ", why));
  };
  std::string format;
  std::string used;
  for (std::size_t i = 0; i < given.size(); ++i) {
    if (given[i] != '%') {
      format += given[i];
      continue;
    }
    const char letter = ++i < given.size() ? given[i] : ' ';
    const std::string spelled = letter == 'F'   ? "%Y-%m-%d"
                                : letter == 'D' ? "%m/%d/%y"
                                : letter == 'T' ? "%H:%M:%S"
                                : letter == 'R' ? "%H:%M"
                                                : std::string{'%', letter};
    if (directives.find(spelled[1]) == directives.npos) {
      refuse(
          "has an unknown directive; after % write one of Y y q m b B d e j a A H I M S f p z Z F "
          "D T R %");
    }
    format += spelled;
    used += spelled;
  }
  const auto has = [&](const char* any) { return used.find_first_of(any) != used.npos; };
  if (!has("Yy")) refuse("has no year; add %Y or %y");
  if (has("I") != has("p")) refuse("needs both %I and %p, or else %H alone");
  if (has("M") && !has("HI")) refuse("has minutes and no hour; a month is %m");
  if (has("de") && !has("mbB")) refuse("has a day and no month; add %m or %b");
  if (int{has("j")} + int{has("q")} + int{has("mbB")} > 1) {
    refuse("may have only one of a month, %q and %j");
  }
  return format;
}

std::optional<std::int64_t> scan_format(std::string_view cell, std::string_view format,
                                        WrittenClock& clock) {
  return FormatReader(cell).read(format, clock);
}

std::optional<std::int64_t> scan_quarter(std::string_view cell) {
  if (cell.size() < 6 || cell.size() > 7) return {};
  WrittenClock clock;
  for (const char* format : {"%Y-Q%q", "%Y Q%q", "%YQ%q", "%Yq%q", "Q%q %Y", "Q%q-%Y", "Q%q/%Y"}) {
    if (const auto date = scan_format(cell, format, clock)) return date;
  }
  return {};
}

}  // namespace envrack::files
