// A zone's file lists its clock changes up to some moment, which in a "slim" file may be decades
// ago, and ends with a rule for the rest. The date library reads the list alone, and its parser of
// rules does not compile as C++20. RFC 8536 has both formats.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "../../kit/zone.hpp"

namespace envrack::detail {

/// Summer time by a rule such as EST5EDT,M3.2.0,M11.1.0. Throws if it is of any other form.
class YearlyRule {
 public:
  explicit YearlyRule(const std::string& text) : rest_(text.c_str()) {
    skip_name();
    const std::int64_t standard = -read_time();
    skip_name();
    const std::int64_t summer = *rest_ == ',' ? standard + kit::hour : -read_time();
    start_ = read_change(standard, summer);
    end_ = read_change(summer, standard);
  }

  /// In the order of time.
  std::pair<kit::Zone::Era, kit::Zone::Era> changes_in(int year) const {
    const kit::Zone::Era start = start_.in(year);
    const kit::Zone::Era end = end_.in(year);
    return start.start < end.start ? std::pair(start, end) : std::pair(end, start);
  }

 private:
  struct Change {
    unsigned month, week, weekday;  // Week 5 is the last.
    std::int64_t time;              // After that day's midnight in UTC.
    std::int64_t offset;

    kit::Zone::Era in(int year) const {
      const auto of = std::chrono::year(year) / std::chrono::month(month);
      const std::chrono::weekday on(weekday);
      const auto date = week == 5 ? std::chrono::sys_days(of / on[std::chrono::last])
                                  : std::chrono::sys_days(of / on[week]);
      return {date.time_since_epoch().count() * kit::day + time, offset};
    }
  };

  template <class... Values>
  bool scan(const char* format, Values*... values) {
    int length = 0;
    if (std::sscanf(rest_, format, values..., &length) < 0) return false;
    rest_ += length;
    return length > 0;
  }
  static void require(bool read) {
    if (!read) throw std::runtime_error("unknown form of rule");
  }

  void skip_name() { require(scan("<%*[^>]>%n") || scan("%*[A-Za-z]%n")); }

  std::int64_t read_time() {
    const std::int64_t sign = scan("-%n") ? -1 : 1;
    unsigned hours = 0, minutes = 0;
    require(scan("%3u%n", &hours));
    scan(":%2u%n", &minutes);
    return sign * (hours * kit::hour + minutes * kit::minute);
  }

  Change read_change(std::int64_t before, std::int64_t after) {
    Change change{0, 0, 0, 0, after};
    require(scan(",M%2u.%1u.%1u%n", &change.month, &change.week, &change.weekday));
    change.time = (scan("/%n") ? read_time() : 2 * kit::hour) - before;
    return change;
  }

  const char* rest_;  // Of the text, while it is being read.
  Change start_{}, end_{};
};

/// Adds the changes that follow those which the file lists. Throws if it cannot be read.
inline void add_ruled_eras(const std::string& file, std::vector<kit::Zone::Era>& eras) {
  const auto number = [&](std::size_t at, std::size_t size) {
    std::uint64_t value = 0;
    while (size-- > 0) value = value << 8U | static_cast<unsigned char>(file.at(at++));
    return value;
  };
  if (number(4, 1) == 0) return;  // The first version has no rule.
  const std::string text = file.substr(file.rfind('\n', file.size() - 2) + 1);
  if (text.find(',') == std::string::npos) return;

  constexpr std::size_t header = 44;
  const std::size_t second_header = header + number(20, 4) + number(24, 4) + 8 * number(28, 4) +
                                    5 * number(32, 4) + 6 * number(36, 4) + number(40, 4);
  const std::size_t count = number(second_header + 32, 4);
  const auto listed_until = static_cast<std::int64_t>(
      count > 0 ? number(second_header + header + 8 * (count - 1), 8) : 0);
  const YearlyRule rule(text);
  for (int year = 1970; year < 2262; ++year) {
    const auto [first, last] = rule.changes_in(year);
    for (const kit::Zone::Era& era : {first, last}) {
      if (era.start / kit::second > listed_until && era.offset != eras.back().offset)
        eras.push_back(era);
    }
  }
}

}  // namespace envrack::detail
