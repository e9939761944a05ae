// Feature `order_book`.
#pragma once

#include <envrack/plugin.hpp>

#include "per_bar_feature.hpp"
#include "schema.hpp"

namespace envrack::market {

inline constexpr auto order_book_schema = join_schema(R"json({
  "type": "object", "required": ["table"], "properties": {
  "table": {"type": "string",
    "description": "Snapshots, with columns such as asks[0].price and asks[0].amount, or ask_price_1 and ask_size_1."},
  "depth": {"type": "integer", "minimum": 1, "maximum": 10000,
    "description": "Levels a side for imbalance, bid_depth, ask_depth and levels. Default: 10, or all that the table has if it has fewer."},
  "outputs": {"type": "array", "items": {"type": "string"}, "minItems": 1, "uniqueItems": true,
    "default": ["mid", "spread", "microprice", "imbalance", "valid"],
    "description": "From mid, spread, microprice, relative_spread, relative_microprice, imbalance, bid_depth, ask_depth, order_flow_imbalance, trade_flow_imbalance, valid, crossed, empty, age_seconds and levels."},
  "trades": {"type": "string",
    "description": "For trade_flow_imbalance: a table of trades, with an amount and the taker's side."},
  "span": {"type": "string",
    "description": "How far back the two flows look. Default: one execution bar."},
  "price_scale": {"type": "number", "exclusiveMinimum": 0, "default": 1,
    "description": "Multiplies the table's prices: 0.0001 for LOBSTER's."},
  )json",
                                                      reader_parameters);

class OrderBookFeature : public PerBarFeature {
 public:
  static constexpr About about{
      .kind = Kind::feature,
      .name = "order_book",
      .summary = "Mid, spread, microprice, imbalances and top levels, from level-2 snapshots.",
      .schema = order_book_schema.data()};

  explicit OrderBookFeature(Setup& setup);
};

}  // namespace envrack::market
