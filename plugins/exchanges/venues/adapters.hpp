// Each adapter's components. Their constructors are in its own folder.
#pragma once

#include <envrack/live/bar_source.hpp>
#include <envrack/live/exchange.hpp>

namespace envrack::live {

struct Binance : Exchange {
  static constexpr auto schema = exchange_schema(R"(
    "symbol": {"type": "string", "minLength": 1, "description": "A pair, such as BTCUSDT."},)");
  static constexpr About about{
      .kind = Kind::exchange,
      .name = "binance",
      .version = "1.2.0",
      .summary = "Trades spot pairs on Binance, on its testnet unless told otherwise.",
      .schema = schema.data(),
      .flags = ENVRACK_COMPONENT_EXTERNAL};
  explicit Binance(Setup& setup);
};

struct BinanceBars : BarSource {
  static constexpr auto schema = source_schema(R"(
    "symbol": {"type": "string", "minLength": 1, "description": "A pair, such as BTCUSDT."},
    "base_url": {"type": "string", "default": "https://data-api.binance.vision",
      "description": "The address of the data API. The default serves the real market's public data."},
    "settle": {"type": "string", "default": "1s",
      "description": "How long after its end a bar is taken as final."},)");
  static constexpr About about{
      .kind = Kind::source,
      .name = "binance_bars",
      .summary =
          "The history of Binance's spot pairs, and then each bar as it closes. It needs no keys.",
      .schema = schema.data()};
  explicit BinanceBars(Setup& setup);
};

struct Alpaca : Exchange {
  static constexpr auto schema = exchange_schema(R"(
    "symbol": {"type": "string", "minLength": 1,
      "description": "A stock such as AAPL, or a dollar pair such as BTC/USD."},)",
                                                 margin_account_parameters);
  static constexpr About about{
      .kind = Kind::exchange,
      .name = "alpaca",
      .version = "1.2.0",
      .summary = "Trades stocks or crypto pairs on Alpaca, on paper unless told otherwise.",
      .schema = schema.data(),
      .flags = ENVRACK_COMPONENT_EXTERNAL};
  explicit Alpaca(Setup& setup);
};

struct AlpacaBars : BarSource {
  static constexpr auto schema = source_schema(R"(
    "symbol": {"type": "string", "minLength": 1,
      "description": "A stock such as AAPL, which needs keys, or a pair such as BTC/USD."},
    "base_url": {"type": "string", "default": "https://data.alpaca.markets",
      "description": "The address of the data API. The default serves paper and real accounts alike."},
    "feed": {"enum": ["iex", "sip"], "default": "iex",
      "description": "For stocks: the trades of one exchange (iex), which is free, or of all of them (sip)."},
    "adjustment": {"enum": ["raw", "split", "dividend", "all"], "default": "raw", "x-meaning": "decides",
      "description": "For stocks: what past prices are adjusted for."},
    "session": {"enum": ["regular", "extended"],
      "description": "For stocks: whose trades make bars shorter than a day. Orders fill only in regular hours. Default: extended, with a notice."},
    "settle": {"type": "string", "default": "5s",
      "description": "How long after its end a bar is taken as final. Late trades can revise it for about 30s."},)");
  static constexpr About about{
      .kind = Kind::source,
      .name = "alpaca_bars",
      .summary = "Alpaca's history of stocks or crypto pairs, and then each bar as it closes.",
      .schema = schema.data()};
  explicit AlpacaBars(Setup& setup);
};

}  // namespace envrack::live
