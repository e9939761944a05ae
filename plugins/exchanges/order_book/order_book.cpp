// Exchange `order_book`: fills orders against level-2 snapshots and trades.
#include <envrack/envrack.hpp>
#include <envrack/kit/parameters.hpp>

#include "matcher.hpp"

namespace envrack::order_book {
namespace {

using kit::concat;
using kit::number_or;

constexpr const char* schema = R"({"type": "object", "required": ["table"], "properties": {
  "table": {"type": "string",
    "description": "The table of snapshots, with columns such as asks[0].price and asks[0].amount."},
  "trades": {"type": "string",
    "description": "The table of trades, with `price` and `amount`. Every order but a market order needs it."},
  "latency": {"type": "string", "default": "0s",
    "description": "How long an order or a cancellation takes to arrive, such as 50ms."},
  "max_age": {"type": "string", "x-harmless": true,
    "description": "An order that finds the newest snapshot older than this waits for the next. Default: one execution bar."},
  "tick": {"type": "number", "exclusiveMinimum": 0,
    "description": "The step of prices. Without it a limit order joins the nearest displayed level."},
  "price_scale": {"type": "number", "exclusiveMinimum": 0, "default": 1,
    "description": "Multiplies the prices of both tables: 0.0001 for LOBSTER's."},
  "cash": {"type": "number", "exclusiveMinimum": 0, "maximum": 1e30, "default": 10000, "x-harmless": true,
    "description": "What each episode starts with."},
  "leverage": {"type": "number", "minimum": 1, "maximum": 125, "default": 1,
    "description": "Buying power over equity, under isolated margin."},
  "short": {"type": "boolean", "description": "Allow short positions. Default: with leverage above 1."},
  "maintenance_rate": {"type": "number", "minimum": 0, "exclusiveMaximum": 1, "default": 0.004,
    "description": "A position is liquidated when its margin falls to this share of its value."},
  "fee": {"type": "number", "minimum": 0, "exclusiveMaximum": 1, "default": 0, "x-harmless": true,
    "description": "The share of each fill's value that is paid as a fee."},
  "taker_fee": {"type": "number", "minimum": 0, "exclusiveMaximum": 1, "x-harmless": true,
    "description": "The fee on fills that take from the book. Default: fee."},
  "maker_fee": {"type": "number", "exclusiveMinimum": -1, "exclusiveMaximum": 1, "x-harmless": true,
    "description": "The fee on orders that rested; negative is a rebate. Default: fee."},
  "rebalance_band": {"type": "number", "minimum": 0, "exclusiveMaximum": 1, "default": 0.02, "x-harmless": true,
    "description": "A position within this share of its target is left alone."},
  "min_rebalance": {"type": "number", "minimum": 0, "default": 1, "x-harmless": true,
    "description": "A position within this much money of its target is left alone."},
  "max_open_orders": {"type": "integer", "minimum": 1, "maximum": 1000, "default": 4,
    "description": "How many orders may be on their way or working at once."}}})";

bool allows_shorts(const Setup& setup) {
  return kit::boolean_or(setup.parameter("short"), setup.parameter("leverage").number() > 1);
}

std::vector<std::string> abilities(const Setup& setup) {
  std::vector<std::string> all{"market", "cancel", "immediate_or_cancel"};
  if (setup.parameter("trades").exists()) {
    all.insert(all.end(), {"limit", "stop", "stop_limit", "iceberg"});
  }
  if (allows_shorts(setup)) all.emplace_back("short");
  return all;
}

std::string only_symbol(const Setup& setup) {
  const std::vector<std::string> symbols = trading::symbols_of(setup);
  if (symbols.size() == 1) return symbols[0];
  throw Refusal(concat("this exchange trades one asset, and the env has ", symbols.size(),
                       "; name one in env.symbols"));
}

/// Fills at the book's prices are valued at the bars' closes, so the two must be one market.
void check_against_bars(Setup& setup, const Model& model) {
  const Rows& snapshots = model.tape.snapshots;
  const auto ends = model.bar_ends;
  const std::size_t bar =
      std::lower_bound(ends.begin(), ends.end(), snapshots.times[0]) - ends.begin();
  if (bar == ends.size()) return;  // The env reports that it never gets warm.
  const std::size_t known =
      std::upper_bound(snapshots.times.begin(), snapshots.times.end(), ends[bar]) -
      snapshots.times.begin();
  const double quote =
      std::max(model.tape.level(known - 1, 1, 0).price, model.tape.level(known - 1, -1, 0).price);
  if (quote > 0 && std::max(quote / model.closes[bar], model.closes[bar] / quote) > 5) {
    throw Refusal("table", concat("at ", kit::format_time(ends[bar]), " it quotes ", quote,
                                  " and the bars close at ", model.closes[bar],
                                  "; use tables of one market, or set price_scale"));
  }
  if (ends.back() - snapshots.times.back() > model.max_age) {
    setup.notice(concat("the book ends at ", kit::format_time(snapshots.times.back()),
                        ", before the bars do, and later orders never fill"));
  }
}

class OrderBook {
 public:
  static constexpr About about{
      .kind = Kind::exchange,
      .name = "order_book",
      .summary = "Fills orders against level-2 snapshots and trades, with queues and latency.",
      .schema = schema};

  explicit OrderBook(Setup& setup) : model_(setup) {
    if (setup.parameter("maintenance_rate").number() * model_.leverage >= 1) {
      throw Refusal("maintenance_rate",
                    concat("a position would be liquidated as it opens; keep this below ",
                           1 / model_.leverage, " or lower the leverage"));
    }
    if (model_.maker_fee * model_.leverage <= -1) {
      throw Refusal("maker_fee", "the rebate exceeds a position's margin; write -0.0001 for 0.01%");
    }
    if (model_.maker_fee == 0 && model_.taker_fee == 0) {
      setup.notice(
          "fees are zero, which flatters a policy that trades often; set the exchange's fee");
    }
    check_against_bars(setup, model_);
    setup.warm_at(model_.tape.snapshots.times[0]);
  }

  void ready(Setup& setup) { model_.orders = trading::Orders::read(setup); }

  void reset(const Lanes& lanes) const {
    for (const std::size_t lane : lanes) {
      trading::Books(model_.account, model_.ledger, lanes, lane).open(model_.cash);
    }
  }

  void step(const Lanes& lanes) const {
    for (const std::size_t lane : lanes) Matcher(model_, lanes, lane).play();
  }

 private:
  Model model_;
};

}  // namespace

Model::Model(Setup& setup)
    : cash(setup.parameter("cash").number()),
      leverage(setup.parameter("leverage").number()),
      maker_fee(number_or(setup.parameter("maker_fee"), setup.parameter("fee").number())),
      taker_fee(number_or(setup.parameter("taker_fee"), setup.parameter("fee").number())),
      tick(number_or(setup.parameter("tick"), 0)),
      shorts(allows_shorts(setup)),
      latency(setup.parameter("latency").duration()),
      max_open_orders(static_cast<std::size_t>(setup.parameter("max_open_orders").integer())),
      ledger(trading::Ledger::isolated(leverage, setup.parameter("maintenance_rate").number())),
      band{setup.parameter("rebalance_band").number(), setup.parameter("min_rebalance").number()},
      account(setup, abilities(setup), leverage),
      tape(setup, only_symbol(setup)),
      price(setup.input<double>("price")),
      desk(setup.state<Desk>("desk")),
      working(setup.state<Working>("working", max_open_orders)) {
  const Table bars = trading::execution_bars(setup);
  bar_ends = bars.known_at();
  closes = bars.values("close");
  const Value age = setup.parameter("max_age");
  max_age = age.exists() ? age.duration() : bars.period();
}

}  // namespace envrack::order_book

ENVRACK_PLUGIN(envrack::order_book::OrderBook)
