// Sources that make the bars of futures and options out of tables that come before them in "data".
#include <envrack/envrack.hpp>

#include "sources.hpp"

namespace envrack::derivatives {
namespace {

struct FrontMonthSource {
  static constexpr About about{
      .kind = Kind::source,
      .name = "front_month",
      .summary = "Splices the bars of futures contracts into one series that says where it rolls.",
      .schema = R"({"type": "object", "required": ["table", "expiries"], "properties": {
        "table": {"type": "string", "description": "A table of bars with one symbol a contract."},
        "expiries": {"type": "object", "minProperties": 1, "additionalProperties": {"type": "string"},
          "description": "The contracts to use, each with its last trading day or time."},
        "roll_before": {"type": "string", "default": "5d",
          "description": "How long before a contract expires the series moves to the next."},
        "adjusted": {"type": "boolean", "default": false,
          "description": "Scale later prices so that a roll leaves no jump. This is for features, not for trading on."}
      }})"};

  explicit FrontMonthSource(Setup& setup) { publish_front_month(setup); }
};

struct OptionsSource {
  static constexpr About about{
      .kind = Kind::source,
      .name = "options",
      .summary = "Bars and Greeks of European options, from a chain of quotes or by Black-Scholes.",
      .schema = R"({"type": "object", "required": ["contracts"], "properties": {
        "contracts": {"type": "array", "minItems": 1, "maxItems": 1000,
          "description": "One symbol each: a strike and an expiry, or a moneyness and a tenor for a symbol that takes a new contract whenever one expires.",
          "items": {"type": "object", "additionalProperties": false, "required": ["right"], "properties": {
            "right": {"enum": ["call", "put"], "description": "Whether it is a call or a put."},
            "strike": {"type": "number", "exclusiveMinimum": 0, "description": "The strike of a fixed contract."},
            "expiry": {"type": "string", "description": "A fixed contract's last day, or the time at which it expires."},
            "moneyness": {"type": "number", "exclusiveMinimum": 0,
              "description": "A new contract's strike over the underlying's price. Default: 1."},
            "tenor": {"type": "string", "description": "How long a new contract has to run, such as 30d."},
            "name": {"type": "string", "minLength": 1, "description": "The symbol to give it. Default: made from its terms."}
          }}},
        "underlying": {"type": "string",
          "description": "The table of the underlying's bars. A chain that holds its price needs none."},
        "with_underlying": {"type": "boolean", "default": false,
          "description": "Add the symbol `underlying`, to hedge with."},
        "volatility": {"type": ["number", "string"], "exclusiveMinimum": 0, "maximum": 100,
          "description": "Without a chain: the yearly volatility, or the column of the underlying's bars that holds it."},
        "volatility_scale": {"type": "number", "exclusiveMinimum": 0, "default": 1,
          "description": "Multiplies the column of volatilities: 0.01 if it is in percent."},
        "rate": {"type": "number", "minimum": -1, "maximum": 1, "default": 0,
          "description": "The yearly interest rate, compounded continuously."},
        "dividend_yield": {"type": "number", "minimum": -1, "maximum": 1, "default": 0,
          "description": "The underlying's yearly yield, compounded continuously."},
        "chain": {"type": "string", "description": "A table of quotes, one row a contract and time."},
        "delay": {"type": ["string", "integer"],
          "description": "How long after its stamp a quote is known. Needed if the stamps are dates: 1d."},
        "columns": {"type": "object", "default": {}, "additionalProperties": false,
          "description": "The chain's names for its columns.",
          "properties": {
            "right": {"type": "string", "default": "type", "description": "The column that says call or put, or C or P."},
            "strike": {"type": "string", "default": "strike", "description": "The column of strikes."},
            "expiry": {"type": "string", "default": "expiration", "description": "The column of last days, or times of expiry."},
            "bid": {"type": "string", "default": "bid", "description": "The column of bids."},
            "ask": {"type": "string", "default": "ask", "description": "The column of asks."},
            "underlying": {"type": "string", "default": "underlying_last", "description": "The column of the underlying's prices."}
          }}
      }})"};

  explicit OptionsSource(Setup& setup) { publish_options(setup); }
};

}  // namespace
}  // namespace envrack::derivatives

ENVRACK_PLUGIN(envrack::derivatives::FrontMonthSource, envrack::derivatives::OptionsSource)
