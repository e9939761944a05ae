// The components that reach venues through CCXT.
#pragma once

#include <envrack/live/bar_source.hpp>
#include <envrack/live/exchange.hpp>
#include <memory>
#include <optional>

namespace envrack::live::ccxt {

class FundingRates;

struct Perpetuals : Exchange {
  static constexpr auto schema = exchange_schema(R"json(
    "venue": {"type": "string", "minLength": 1,
      "description": "binanceusdm (or binance), bitget, bybit or okx. It must be given."},)json",
                                                 perpetual_parameters);
  static constexpr About about{
      .kind = Kind::exchange,
      .name = "ccxt",
      .summary = "Trades linear perpetuals through CCXT, on a test account unless told otherwise.",
      .schema = schema.data(),
      .flags = ENVRACK_COMPONENT_EXTERNAL};
  explicit Perpetuals(Setup& setup);
};

class CcxtBars {
 public:
  static constexpr auto schema =
      kit::join_schema(R"json({"type": "object", "required": ["venue", "symbols"], "properties": {
    "venue": {"type": "string", "minLength": 1, "description": "CCXT's id for it, such as bybit or kraken."},
    "makes": {"enum": ["bars", "funding"], "default": "bars",
      "description": "Bars, or the funding rates that perpetuals have paid over the same span."},
    "base_url": {"type": "string",
      "description": "The address that every request goes to. Default: those of the venue's real market."},
    "settle": {"type": "string", "default": "2s",
      "description": "How long after its end a bar is taken as final."},)json",
                       source_parameters, timing_parameters, "}}");
  static constexpr About about{
      .kind = Kind::source,
      .name = "ccxt_bars",
      .summary = "The history and the live bars or funding rates of any venue that CCXT knows.",
      .schema = schema.data()};

  explicit CcxtBars(Setup& setup);

  void grow(Setup& setup, std::int64_t time, std::int64_t timeout);

 private:
  std::optional<BarSource> bars_;
  std::shared_ptr<FundingRates> rates_;
};

}  // namespace envrack::live::ccxt
