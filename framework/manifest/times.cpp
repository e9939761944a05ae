#include "manifest/times.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <limits>
#include <string>

#include <envrack/kit/text.hpp>
#include <envrack/kit/time.hpp>

namespace envrack::host {
namespace {

using kit::day;
using kit::hour;
using kit::minute;
using kit::second;

constexpr std::string_view digits = "0123456789";

/// Takes pieces off the front of a text. After a mismatch, finished() stays false.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  bool at_end() const { return rest_.empty(); }
  bool finished() const { return ok_ && at_end(); }

  bool accept(std::string_view any_of) {
    if (at_end() || any_of.find(rest_.front()) == std::string_view::npos) return false;
    rest_.remove_prefix(1);
    return true;
  }

  std::string_view run_of(std::string_view any_of) {
    const std::string_view run = rest_.substr(0, rest_.find_first_not_of(any_of));
    rest_.remove_prefix(run.size());
    return run;
  }

  /// Exactly `width` digits, for a value from `low` to `high`.
  int field(int width, int low, int high) {
    int value = 0;
    for (int i = 0; i < width && ok_; ++i) {
      const char next = at_end() ? '\0' : rest_.front();
      ok_ = accept(digits);
      value = value * 10 + (next - '0');
    }
    ok_ = ok_ && value >= low && value <= high;
    return ok_ ? value : low;
  }

  /// The digits after a decimal point, as that share of `unit`. It must come out whole.
  std::int64_t fraction_of(std::int64_t unit) {
    const std::string_view run = run_of(digits);
    ok_ = ok_ && !run.empty();
    std::int64_t value = 0;
    for (const char digit : run) {
      ok_ = ok_ && (unit % 10 == 0 || digit == '0');
      unit /= 10;
      value += (digit - '0') * unit;
    }
    return value;
  }

 private:
  std::string_view rest_;
  bool ok_ = true;
};

std::int64_t scan_time_of_day(Scanner& text) {
  std::int64_t time = text.field(2, 0, 23) * hour;
  if (text.accept(":")) time += text.field(2, 0, 59) * minute;
  if (text.accept(":")) {
    time += text.field(2, 0, 59) * second;
    if (text.accept(".,")) time += text.fraction_of(second);
  }
  if (text.at_end() || text.accept("Zz")) return time;
  const int sign = text.accept("+") ? 1 : (text.accept("-") ? -1 : 0);
  if (sign == 0) return time;
  std::int64_t offset = text.field(2, 0, 23) * hour;
  if (text.accept(":") || !text.at_end()) offset += text.field(2, 0, 59) * minute;
  return time - sign * offset;
}

std::int64_t length_of_unit(std::string_view written) {
  struct Unit {
    std::int64_t length;
    std::array<std::string_view, 5> names;
  };
  constexpr std::array<Unit, 8> units{{
      {1, {"ns"}},
      {1'000, {"us"}},
      {1'000'000, {"ms"}},
      {second, {"s", "sec", "secs", "second", "seconds"}},
      {minute, {"m", "min", "mins", "minute", "minutes"}},
      {hour, {"h", "hr", "hrs", "hour", "hours"}},
      {day, {"d", "day", "days"}},
      {kit::week, {"w", "wk", "week", "weeks"}},
  }};
  // To pandas and to exchanges, these two are months.
  if (written.empty() || written == "M" || written == "MS") return 0;
  const std::string name = kit::lower_case(written);
  for (const Unit& unit : units) {
    if (std::find(unit.names.begin(), unit.names.end(), name) != unit.names.end()) {
      return unit.length;
    }
  }
  return 0;
}

}  // namespace

std::optional<std::int64_t> parse_time(std::string_view text) {
  Scanner scanner(text);
  // These years fit in 64 bits of nanoseconds.
  const std::chrono::year year(scanner.field(4, 1678, 2261));
  const int month = scanner.accept("-") ? scanner.field(2, 1, 12) : 1;
  const bool has_day = scanner.accept("-");
  const int day_of_month = has_day ? scanner.field(2, 1, 31) : 1;
  const std::int64_t time = has_day && scanner.accept("Tt ") ? scan_time_of_day(scanner) : 0;
  const std::chrono::year_month_day date = year / month / day_of_month;
  if (!scanner.finished() || !date.ok()) return std::nullopt;
  return std::chrono::sys_days(date).time_since_epoch().count() * day + time;
}

std::optional<std::int64_t> parse_duration(std::string_view text) {
  if (text == "0") return 0;
  constexpr std::string_view letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
  // Half the range, so that a duration can be added to any likely time.
  constexpr std::int64_t longest = std::numeric_limits<std::int64_t>::max() / 2;
  Scanner scanner(text);
  std::int64_t total = 0;
  do {
    const std::string_view whole = scanner.run_of(digits);
    const bool has_fraction = scanner.accept(".");
    Scanner fraction(has_fraction ? scanner.run_of(digits) : "0");
    scanner.run_of(" ");
    const std::int64_t unit = length_of_unit(scanner.run_of(letters));
    scanner.run_of(" ");
    std::int64_t count = 0;
    const auto read = std::from_chars(whole.data(), whole.data() + whole.size(), count);
    if (read.ec != std::errc() || unit == 0 || count > (longest - total) / unit)
      return std::nullopt;
    total += count * unit + fraction.fraction_of(unit);
    if (!fraction.finished() || total > longest) return std::nullopt;
  } while (!scanner.at_end());
  return total;
}

}  // namespace envrack::host
