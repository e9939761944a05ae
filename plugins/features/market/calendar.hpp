// Feature `calendar`.
#pragma once

#include <envrack/plugin.hpp>

#include "per_bar_feature.hpp"

namespace envrack::market {

class CalendarFeature : public PerBarFeature {
 public:
  static constexpr About about{
      .kind = Kind::feature,
      .name = "calendar",
      .summary = "The time of day and the day of the week at the moment of decision, in a zone.",
      .schema = R"json({"type": "object", "properties": {
  "timezone": {"type": "string",
    "description": "An IANA name or an offset such as -05:00. Default: the env's, or UTC."},
  "outputs": {"type": "array", "items": {"type": "string"}, "minItems": 1, "uniqueItems": true,
    "default": ["time_of_day_sin", "time_of_day_cos", "day_of_week_sin", "day_of_week_cos"],
    "description": "From time_of_day (0 to 1), hour, day_of_week (Monday is 0), weekend, day_of_month, month, and time_of_day, day_of_week or month with _sin or _cos."}
  }})json"};

  explicit CalendarFeature(Setup& setup);
};

}  // namespace envrack::market
