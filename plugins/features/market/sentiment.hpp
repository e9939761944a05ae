// Feature `sentiment`.
#pragma once

#include <envrack/plugin.hpp>

#include "per_bar_feature.hpp"
#include "schema.hpp"

namespace envrack::market {

inline constexpr auto sentiment_schema = join_schema(R"json({
  "type": "object", "required": ["table", "column"], "properties": {
  "table": {"type": "string", "description": "The table to read."},
  "column": {"type": "string", "description": "The table's column of scores, rates or other numbers."},
  "half_life": {"type": "string",
    "description": "For irregular news: the time in which a row's weight in mean, count and sum halves."},
  "outputs": {"type": "array", "items": {"type": "string"}, "minItems": 1, "uniqueItems": true,
    "description": "From value, fresh, age_days, mean, count, sum and recent. Default: value and fresh, or with a half_life mean and count."},
  )json",
                                                     reader_parameters);

class SentimentFeature : public PerBarFeature {
 public:
  static constexpr About about{
      .kind = Kind::feature,
      .name = "sentiment",
      .summary =
          "The newest knowable value of a side table, or a time-decayed mean of scored news.",
      .schema = sentiment_schema.data()};

  explicit SentimentFeature(Setup& setup);
};

}  // namespace envrack::market
