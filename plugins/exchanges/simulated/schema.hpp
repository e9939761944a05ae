#pragma once

#include <envrack/trading/corporate_actions.hpp>
#include <envrack/trading/terms.hpp>

namespace envrack::simulated {

#define BY_SYMBOL                                           \
  R"("type": ["number", "object"], "exclusiveMinimum": 0,)" \
  R"("additionalProperties": {"type": "number", "exclusiveMinimum": 0})"

// clang-format off
inline constexpr auto schema = kit::join_schema(R"({"type": "object",
    "x-instead": {"journal": "only a real venue has a journal; to keep a paper account over a restart, give the manifest the section \"persist\": {\"path\": \"paper.state\"}"},
    "properties": {)",
    trading::cash_parameter, ",", trading::margin_parameters, R"(,
    "margin": {"enum": ["isolated", "account"],
      "description": "Whether a position can lose only what it posted, or the whole account stands behind it. Default: isolated for one asset with no instrument or a crypto one, else account."},

    "fill": {"enum": ["next_open", "close"], "default": "next_open", "x-harmless": true,
      "description": "A market order fills at the next bar's open, or at the close that the agent saw."},
    "gap_fills": {"enum": ["open", "pessimistic"], "default": "open", "x-harmless": true,
      "description": "When a bar opens beyond a limit or a target, fill at the open, or at the order's own price."},
    )", trading::fee_parameters, R"(,
    "fee_per_unit": {"type": ["number", "array"], "minimum": 0, "default": 0, "x-harmless": true,
      "items": {"type": "number", "minimum": 0}, "minItems": 2, "maxItems": 2,
      "description": "A further fee for each share, lot or contract traded, or a range."},
    "spread": {)", trading::cost_keywords, R"(, "default": 0,
      "description":
        "The bid-ask spread as a fraction of the price, or a range. Each fill pays half."},
    "slippage": {)", trading::cost_keywords, R"(, "default": 0,
      "description": "Market orders and triggered stop orders fill this fraction of the price worse. Or a range."},
    "stop_loss_slippage": {)", trading::cost_keywords, R"(, "default": 0,
      "description": "A bracket's stop-loss fills this fraction of the price worse. Or a range."},
    "impact": {"type": "object", "additionalProperties": false, "x-harmless": true,
      "description": "A fill is worse by coefficient x volatility x the square root of its quantity over the volume. Default: none.",
      "properties": {
        "coefficient": {"type": "number", "exclusiveMinimum": 0, "maximum": 1000, "default": 1,
          "description": "The constant of the square-root law."},
        "window": {"type": "integer", "minimum": 1, "maximum": 1000000, "default": 20,
          "description": "How many past bars the volatility and the volume of a bar are measured on."}
      }},
    "max_volume_share": {"type": "number", "exclusiveMinimum": 0, "maximum": 1, "x-harmless": true,
      "description": "Orders take at most this fraction of a bar's volume. The rest keeps working. Default: no cap."},
    "tick": {)" BY_SYMBOL
    R"(, "description": "The step of prices, or an object with one a symbol. Default: none."},
    "lot": {)" BY_SYMBOL
    R"(, "description": "The step of quantities, or an object with one a symbol. Default: 0.01 for forex, 1 for futures and options, else none."},

    )", trading::rebalance_parameters, R"(,
    "unaffordable": {"enum": ["reject", "trim"], "x-harmless": true,
      "description": "What becomes of an order that the account cannot pay for. Default: reject for one asset, trim for several."},
    )", trading::open_orders_parameter, R"(,
    "day_starts": {"type": "string", "default": "0s",
      "description": "How long after midnight in the env's timezone a trading day begins, for day and market-on-close orders."},

    "borrow_rate": {"type": "number", "minimum": 0, "default": 0, "x-harmless": true,
      "description": "Yearly interest on borrowed money."},
    "short_rate": {"type": "number", "minimum": 0, "default": 0, "x-harmless": true,
      "description": "The yearly cost of a short position, as a fraction of its value."},
    "cash_rate": {"type": "number", "minimum": 0, "maximum": 10, "default": 0, "x-harmless": true,
      "description": "Yearly interest that idle cash earns."},
    )", trading::corporate_actions_parameter, R"(,
    "funding": {"type": "object", "additionalProperties": false, "required": ["table"], "x-harmless": true,
      "description": "At each row of a table, longs pay shorts its rate times their position's value.",
      "properties": {
        "table": {"type": "string", "description": "The table of rates."},
        "column": {"type": ["string", "object"], "additionalProperties": {"type": "string"},
          "default": "funding_rate", "description": "The table's column of rates, or an object with one a symbol."},
        "delay": {"type": ["string", "integer"],
          "description": "How long after its stamp a row is paid. Needed if the stamps are dates."}
      }},
    "delist_after": {"type": "integer", "minimum": 1, "maximum": 1000000000, "default": 20, "x-harmless": true,
      "description": "A symbol that has had no bar for this many bars counts as delisted, and is settled."},
    "delist_recovery": {"type": "number", "minimum": 0, "maximum": 1, "default": 1, "x-harmless": true,
      "description": "The fraction of its last close at which a delisted symbol is settled."},

    "instrument": {"type": "object", "additionalProperties": false, "required": ["type"],
      "description": "What is traded. Default: a plain asset.",
      "properties": {
        "type": {"enum": ["crypto", "stock", "forex", "future", "option"], "description": "The kind of instrument."},
        "multiplier": {)" BY_SYMBOL R"(,
          "description": "Forex, future, option: what one lot or contract stands for. Default: 100000, 1 and 100."},
        "pair": {"type": "string",
          "description": "Forex: the pair, such as EURJPY. Default: each symbol's name."},
        "currency": {"type": "string", "description": "Forex: the account's currency. Default: USD."},
        "rates": {"type": "object", "additionalProperties": {"type": "string"},
          "description": "Forex: tables of bars by pair, such as {\"USDJPY\": \"yen\"}, to convert a cross's gains."},
        "swap_long": {"type": ["number", "object"], "additionalProperties": {"type": "number"},
          "description": "Forex: the yearly rate that a long earns overnight; negative pays. Default: 0."},
        "swap_short": {"type": ["number", "object"], "additionalProperties": {"type": "number"},
          "description": "Forex: the yearly rate that a short earns overnight; negative pays. Default: 0."},
        "rollover": {"type": "string",
          "description": "Forex: how long after midnight in the env's timezone the swap is paid. Default: at 22:00 UTC."},
        "initial_margin": {)" BY_SYMBOL R"(,
          "description": "Future: the money needed to open a contract. Default: its value over the leverage."},
        "maintenance_margin": {)" BY_SYMBOL R"(,
          "description": "Future: the money needed to keep a contract. Default: initial_margin."},
        "expiry": {"type": ["string", "object"], "additionalProperties": {"type": "string"},
          "description": "Future: when it is settled, or an object with one time a symbol."},
        "roll": {"type": "boolean",
          "description": "Future: on front_month bars, move a position to the next contract, or else close it. Default: true."},
        "short_margin": {"type": "number", "exclusiveMinimum": 0, "maximum": 1,
          "description":
            "Option: a short needs this fraction of the underlying, less any amount out of the money. Default: 0.2."}
      }}
  }
})");
// clang-format on

#undef BY_SYMBOL

}  // namespace envrack::simulated
