// Exchange `order_book`: fills orders against level-2 snapshots and trades.
#include <envrack/envrack.hpp>
#include <envrack/kit/parameters.hpp>
#include <envrack/trading/intake.hpp>

#include "matcher.hpp"

namespace envrack::order_book {
namespace {

using kit::concat;
using kit::number_or;

constexpr char own_parameters[] = R"(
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
    "description": "Multiplies the prices of both tables: 0.0001 for LOBSTER's."})";

constexpr auto schema = kit::join_schema(
    R"({"type": "object", "required": ["table"], "properties": {)", own_parameters, ",",
    trading::cash_parameter, ",", trading::margin_parameters, ",", trading::fee_parameters, ",",
    trading::rebalance_parameters, ",", trading::open_orders_parameter, "}}");

std::vector<std::string> abilities(const Setup& setup, bool shorts) {
  std::vector<std::string> all{"market", "cancel", "immediate_or_cancel", "id", "reduce_only"};
  if (setup.parameter("trades").exists()) {
    all.insert(all.end(), {"limit", "stop", "stop_limit", "iceberg", "post_only"});
  }
  if (shorts) all.emplace_back("short");
  return all;
}

std::string only_symbol(const Setup& setup) {
  const std::vector<std::string> symbols = trading::symbols_of(setup);
  if (symbols.size() == 1) return symbols[0];
  throw Refusal(concat("this exchange trades one asset, and the env has ", symbols.size(),
                       "; name one in env.symbols"));
}

std::size_t known_by(const UsedRows& rows, std::int64_t time) {
  return std::upper_bound(rows.times.begin(), rows.times.end(), time) - rows.times.begin();
}

/// `price_at` gives the price that the market showed at each of `times`. One that shares its time
/// with a snapshot comes before it.
template <class PriceAt>
std::vector<Overtaken> find_overtaken(const Tape& tape, std::span<const std::int64_t> times,
                                      const PriceAt& price_at) {
  const std::span<const std::int64_t> taken_at = tape.snapshots.times;
  std::vector<Overtaken> all(taken_at.size(), {never, never});
  std::size_t earlier = 0;
  for (std::size_t index = 0; index < times.size(); ++index) {
    while (earlier < taken_at.size() && taken_at[earlier] < times[index]) ++earlier;
    if (earlier == 0) continue;
    for (const double side : {1, -1}) {
      std::int64_t& first = side > 0 ? all[earlier - 1].asks : all[earlier - 1].bids;
      if (first != never) continue;
      const PriceLevel offer = tape.best(earlier - 1, -side);
      if (offer.amount > 0 && !trading::reaches(offer.price, price_at(index), side)) {
        first = times[index];
      }
    }
  }
  return all;
}

/// Fills at the book's prices are valued at the bars' closes, so the two must be one market.
void check_against_bars(Setup& setup, const OrderBookModel& model) {
  const UsedRows& snapshots = model.tape.snapshots;
  const auto ends = model.bar_ends;
  const std::size_t bar =
      std::lower_bound(ends.begin(), ends.end(), snapshots.times[0]) - ends.begin();
  if (bar == ends.size()) return;  // The env reports that it never gets warm.
  const std::size_t known = model.known[bar].snapshots;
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

class OrderBookExchange {
 public:
  static constexpr About about{
      .kind = Kind::exchange,
      .name = "order_book",
      .version = "1.1.0",
      .summary = "Fills orders against level-2 snapshots and trades, with queues and latency.",
      .schema = schema.data(),
      .state_revision = 1};

  explicit OrderBookExchange(Setup& setup) : model_(setup) {
    if (model_.fees.are_zero()) {
      setup.notice(
          "fees are zero, which flatters a policy that trades often; set the exchange's fee");
    }
    model_.margin.warn_of_no_cover(setup, model_.fees);
    check_against_bars(setup, model_);
    setup.warm_at(model_.tape.snapshots.times[0]);
  }

  void ready(Setup& setup) { model_.orders = trading::Orders::read(setup); }

  void reset(const Lanes& lanes) const {
    for (const std::size_t lane : lanes) {
      Random random = lanes.random(lane);
      trading::Bookkeeper(model_.account, model_.accounting, lanes, lane)
          .open(model_.cash.at(random.uniform()));
      lanes[model_.fee_draw][lane] = random.uniform();
    }
  }

  void step(const Lanes& lanes) const {
    for (const std::size_t lane : lanes) Matcher(model_, lanes, lane).play();
  }

  /// Revision 0 had no ids. Those that are given here lie below any that a later bar gives.
  void migrate(const Lanes& lanes, const OldState& old) const {
    struct Untagged {
      trading::Order order;
      OrderJourney progress;
    };
    const std::size_t room = model_.working.capacity();
    const Untagged* before = old.column<Untagged>("working", room);
    for (const std::size_t lane : lanes) {
      for (std::size_t index = 0;
           index < std::min<std::size_t>(lanes[model_.state][lane].orders, room); ++index) {
        const auto& [order, progress] = before[lane * room + index];
        lanes[model_.sent][lane * room + index] = {
            progress, {order, trading::venue_order_id<std::int64_t>(0, index, room)}};
      }
      Matcher(model_, lanes, lane).publish();
    }
  }

 private:
  OrderBookModel model_;
};

}  // namespace

OrderBookModel::OrderBookModel(Setup& setup)
    : cash(setup.parameter("cash")),
      margin(setup),
      fees(setup, margin.leverage),
      tick(number_or(setup.parameter("tick"), 0)),
      latency(setup.parameter("latency").duration()),
      accounting(margin.isolated()),
      band(trading::rebalance_band_of(setup)),
      account(setup, abilities(setup, margin.shorts), margin.leverage),
      working(trading::WorkingOrders::declare(setup, trading::max_open_orders_of(setup))),
      tape(setup, only_symbol(setup)),
      price(setup.input<double>("price")),
      state(setup.state<LaneState>("desk")),
      sent(setup.state<SentOrder>("sent_orders", working.capacity())),
      fee_draw(setup.state<double>("fee_draw")) {
  const Table bars = trading::execution_bars(setup);
  bar_ends = bars.known_at();
  known = precompute(setup, "known", [&] {
    std::vector<KnownRows> all;
    all.reserve(bar_ends.size());
    for (const std::int64_t end : bar_ends) {
      all.push_back({known_by(tape.trades, end), known_by(tape.snapshots, end)});
    }
    return all;
  });
  closes = bars.values("close");
  overtaken = precompute(setup, "overtaken", [&] {
    if (!setup.parameter("trades").exists()) {
      return find_overtaken(tape, bar_ends, [&](std::size_t bar) { return closes[bar]; });
    }
    return find_overtaken(tape, tape.trades.times,
                          [&](std::size_t index) { return tape.trade(index).price; });
  });
  const Value age = setup.parameter("max_age");
  max_age = age.exists() ? age.duration() : bars.period();
}

}  // namespace envrack::order_book

ENVRACK_PLUGIN(envrack::order_book::OrderBookExchange)
