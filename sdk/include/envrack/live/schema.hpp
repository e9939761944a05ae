// The parameters that all adapters share.
#pragma once

#include <envrack/kit/parameters.hpp>
#include <envrack/setup.hpp>
#include <envrack/trading/terms.hpp>

#include "client.hpp"

namespace envrack::live {

/// `exchange_schema` and `source_schema` below put these pieces together.
inline constexpr char exchange_parameters[] = R"json(
  "symbols": {"type": ["array", "object"], "minItems": 1, "maxItems": 100, "uniqueItems": true,
    "minProperties": 1, "maxProperties": 100,
    "items": {"type": "string", "minLength": 1}, "additionalProperties": {"type": "string", "minLength": 1},
    "description": "The symbols to trade, by the venue's names. Where several bars are named otherwise, give an object from each of those names to the venue's."},
  "capital": {"type": "number", "exclusiveMinimum": 0, "maximum": 1e12,
    "description": "The money that the strategy starts with. It never uses more of the account."},
  "base_url": {"type": "string",
    "description": "The address of the venue's API. Default: its test or paper account's, or with real_money its real one's."},
  "real_money": {"type": "boolean", "default": false,
    "description": "Trade real money. The run must also allow real-money, and max_order_value be set."},
  "max_order_value": {"type": "number", "exclusiveMinimum": 0,
    "description": "The most money that one order may be worth; a larger one is trimmed. A bracket's exits always cover the position."},
  "adopt": {"type": "boolean", "default": false,
    "description":
      "With a new journal, take over the position that the account holds, as part of capital."},
  "journal": {"type": "string", "minLength": 1,
    "description": "The file that orders are written to. Default: VENUE-SYMBOL-test.journal, or -real."},
  "fee": {"type": "number", "minimum": 0, "maximum": 0.01,
    "description": "The fee rate to leave room for, and to book if the venue reports no fee. Default: the venue's basic rate."},
  "headroom": {"type": "number", "minimum": 0, "maximum": 0.2, "default": 0.002,
    "description":
      "A market order that adds to a position allows for a price rise of this fraction."},
  "rebalance_band": {"type": "number", "minimum": 0, "exclusiveMaximum": 1, "default": 0.02,
    "description": "A position within this fraction of its target is left alone."},
  "min_rebalance": {"type": "number", "minimum": 0, "default": 1,
    "description": "A position within this much money of its target is left alone."},
  "max_delay": {"type": "string",
    "description": "No order goes out later than this after its bar's close. Default: one bar, and at least 10s."},)json";

/// To join to an adapter's own properties, by its `MarketType`.
inline constexpr auto margin_account_parameters = kit::join_schema(trading::margin_parameters, ",");
inline constexpr auto perpetual_parameters = kit::join_schema(margin_account_parameters, R"json(
  "margin": {"enum": ["isolated", "account", "cross"],
    "description": "The margin mode that the venue must have; account and cross are the same. Default: either, shown as simulated would show it."},)json");

inline constexpr char source_parameters[] = R"json(
  "symbols": {"type": ["array", "string"], "items": {"type": "string", "minLength": 1},
    "minItems": 1, "maxItems": 200, "minLength": 1,
    "description": "The symbols, as the venue names them. Several share one clock, and are sorted."},
  "max_lag": {"type": "string", "default": "5s",
    "description": "How long after `settle` a row waits for a symbol whose bar has not come."},
  "period": {"type": "string", "description": "The length of a bar, such as 1m, 4h or 1d."},
  "history": {"type": ["integer", "string"], "minimum": 1, "maximum": 100000000,
    "description": "The closed bars to start with: a number, or a time to start from. Default: 1000."},
  "continues": {"type": "string",
    "description":
      "An earlier entry of \"data\", such as the training file, to use as the history."},
  "to": {"type": "string",
    "description":
      "A past time. Gives only the bars that had closed by then, and no live ones."},)json";

inline constexpr char timing_parameters[] = R"json(
  "timeout": {"type": "string", "default": "10s", "description": "How long one request may take."},
  "patience": {"type": "string", "default": "20s",
    "description": "How long to keep trying a venue that fails, before halting."})json";

/// `own` is the adapter's properties, each followed by a comma. They may include `symbol`.
template <class... Texts>
constexpr auto exchange_schema(const Texts&... own) {
  return kit::join_schema(R"({"type": "object", "required": ["capital"], "properties": {)", own...,
                          exchange_parameters, timing_parameters, "}}");
}

/// Likewise, with `settle`. It may have `symbol`, which stands for `symbols`.
template <std::size_t size>
constexpr auto source_schema(const char (&own)[size]) {
  return kit::join_schema(R"({"type": "object", "required": ["period"], "properties": {)", own,
                          source_parameters, timing_parameters, "}}");
}

/// Reads `timing_parameters`.
inline Timing timing_of(const Setup& setup) {
  const auto read = [&](const char* name) {
    const Duration length(setup.parameter(name).duration());
    if (length.count() <= 0 || length > std::chrono::days(30)) {
      throw Refusal(name, "give a duration above 0, and of at most 30d");
    }
    return length;
  };
  return {read("timeout"), read("patience")};
}

}  // namespace envrack::live
