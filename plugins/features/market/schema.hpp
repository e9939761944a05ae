// The parameters that several features share.
#pragma once

#include <envrack/kit/parameters.hpp>

namespace envrack::market {

using kit::join_schema;

/// What a TableReader takes. It ends a schema's "properties", and the schema.
inline constexpr char reader_parameters[] = R"json(
  "delay": {"type": ["string", "integer"],
    "description": "How long after a row is complete the agent sees it. Default: 0, but required if the table has only dates."},
  "max_age": {"type": "string", "x-meaning": "doubtful",
    "description":
      "Show zeros once the newest row has been known for longer than this. On live data, a side table needs it."},
  "symbols": {"type": "array", "items": {"type": "string"}, "minItems": 1, "uniqueItems": true,
    "description": "The table's symbols to show, in this order. Default: the env's."},
  "symbol_column": {"type": "string", "x-meaning": "none",
    "description": "The text column that names each row's symbol. Default: symbol, ticker or tic."}
}})json";

}  // namespace envrack::market
