#include "times/period.hpp"

#include <charconv>
#include <envrack/kit/text.hpp>

#include "layout/column_names.hpp"

namespace envrack::files {

using kit::concat;
using kit::day;

Period Period::of_months(int months) {
  return {(months % 12 == 0 ? months / 12 * 365 : months * 30) * day, months};
}

std::string Period::text() const {
  return months > 0 ? concat(months, "mo") : kit::format_duration(length);
}

std::optional<Period> read_period(const Value& given) {
  if (!given.exists()) return {};
  const std::string text = given.text();
  int count = 0;
  const char* const end = text.data() + text.size();
  const std::string unit = plain_name({std::from_chars(text.data(), end, count).ptr, end});
  const bool months =
      unit == "mo" || unit == "month" || unit == "months" || text == concat(count, "M");
  const bool years = unit == "y" || unit == "year" || unit == "years";
  if ((months || years) && count > 0 && count <= 120)
    return Period::of_months(years ? 12 * count : count);
  if (given.duration() <= 0) given.refuse("a bar must last some time; write it like 5m, 1d or 1mo");
  return Period{given.duration()};
}

}  // namespace envrack::files
