#include "reconciler.hpp"

#include <algorithm>
#include <envrack/kit/time.hpp>

namespace envrack::live {
namespace {

using kit::concat;

constexpr const char* way_out =
    "check the account at the venue, and once it is as you want it, run once with --allow "
    "accept-balance";

constexpr const char* after_a_split =
    ". After a split, cancel the strategy's orders there instead, and start a new journal with "
    "`adopt`";

/// How far out of order a venue may list its payments and liquidations, and how late at all.
constexpr std::int64_t listing_overlap = 10 * kit::minute;
constexpr std::int64_t latest_listing = kit::day;
/// A broker's dividends count from their ex-dates, and are paid in any order within this time.
constexpr std::int64_t latest_dividend = 90 * kit::day;

}  // namespace

void Reconciler::run() {
  confirmed = false;
  std::vector<std::optional<Decimal>> last_excess(strategy_.symbols());
  std::vector<std::string> lost;
  // Orders and balances are read one after the other, so a fill between them is settled by
  // retrying.
  client_.retry([&] {
    strategy_.clock.set(venue_.clock());
    follow_orders(lost);
    Balances balances = venue_.balances();
    if (balances.symbols.size() != strategy_.symbols()) throw Halt("the adapter lost a symbol");
    strategy_.balances = std::move(balances);
    for (std::size_t symbol = 0; symbol < strategy_.symbols(); ++symbol) {
      check_holding(symbol, last_excess[symbol]);
    }
    // One miss proves nothing, even long afterwards.
    for (const OpenOrder& order : book_.orders) {
      if (std::ranges::count(lost, order.ticket.id) > 0 && venue_.look_up(order.ticket)) {
        throw Trouble(concat("the order to ", strategy_.describe(order.ticket), " comes and goes"));
      }
    }
  });
  // Only now: that the holding has not moved is part of the proof.
  for (const std::string& id : lost) write_off(id);
  book_.forced_fills.move_to(strategy_.clock.now() - listing_overlap);
  confirmed = true;
}

void Reconciler::write_off(const std::string& id) {
  const auto order =
      std::ranges::find_if(book_.orders, [&](const OpenOrder& one) { return one.ticket.id == id; });
  if (!order->is_exit()) {
    strategy_.tell({News::Kind::rejected, order->ticket.symbol, ENVRACK_REASON_VENUE,
                    "the order never arrived", order->serial, order->id});
  }
  book_.orders.erase(order);
  strategy_.save(concat("order ", id, " was not found, and is written off"));
  client_.notice(concat("order ", id, " never arrived, and is not sent again"));
}

void Reconciler::follow_orders(std::vector<std::string>& lost) {
  lost.clear();
  for (std::size_t index = 0; index < book_.orders.size();) {
    const OpenOrder order = book_.orders[index];
    const std::string unknown =
        concat("the order to ", strategy_.describe(order.ticket), " is unknown: ");
    const std::int64_t age = strategy_.clock.now() - order.ticket.sent_at;
    const std::int64_t lost_after = strategy_.rules[order.ticket.symbol].lost_after;
    std::optional<OrderState> report;
    try {
      report = venue_.look_up(order.ticket);
    } catch (const Trouble& trouble) {
      throw Trouble(concat(order.acknowledged ? "" : unknown, trouble.what()));
    }
    const std::size_t before = book_.orders.size();
    if (report) {
      take_report(index, *report);
    } else if (age >= lost_after && (!order.acknowledged || accepts_balance)) {
      lost.push_back(order.ticket.id);
    } else if (order.acknowledged) {
      throw Trouble(concat(unknown, "the venue took it, and now cannot find it; ", way_out));
    } else {
      // The venue is answering, and a wait of known length will settle it.
      if (Duration(lost_after) <= 3 * client_.timing.patience) {
        client_.extend_retries(Duration(lost_after + 2 * kit::second));
      }
      throw Trouble(
          concat(unknown, "no reply came, and the venue does not show it. It is never sent again; ",
                 "a run that starts ", kit::format_duration(lost_after),
                 " after it can tell whether it arrived"));
    }
    if (book_.orders.size() == before) ++index;
  }
}

void Reconciler::take_report(std::size_t index, const OrderState& report) {
  OpenOrder& order = book_.orders[index];
  Ticket& ticket = order.ticket;
  const FillTotals& totals = report.totals;
  const bool traded = totals.filled > ticket.booked.filled;
  const Decimal most = ticket.is_pair() ? ticket.quantity + ticket.quantity : ticket.quantity;
  if (totals.filled < ticket.booked.filled || totals.filled > most ||
      (traded && totals.value <= ticket.booked.value)) {
    throw Trouble(concat("the venue reports ", totals.filled.text(), " filled for ",
                         totals.value.text(), " on the order to ", strategy_.describe(ticket),
                         ", which cannot follow the ", ticket.booked.filled.text(), " booked"));
  }
  if (!traded && !report.final && order.acknowledged && ticket.legs == report.legs) return;
  const bool overshot = traded && book_fill(order, report);
  if (traded) ticket.booked = totals;
  order.acknowledged = true;
  ticket.legs = report.legs;
  const std::size_t symbol = ticket.symbol;
  const std::string status = client_.redact(report.status);
  const std::string what = concat("order ", ticket.id, " is ", status, ", with ",
                                  totals.filled.text(), " filled for ", totals.value.text());
  if (report.final) {
    const bool refused = kit::lower_case(status) == "rejected";
    if (refused && order.is_exit()) {
      rejected_exits[symbol] = ticket;
      client_.notice("the venue took, and then rejected, the exit to " +
                     strategy_.describe(ticket));
    }
    if (order.left().positive() && !order.cancelling && !order.is_exit()) {
      strategy_.tell({totals.filled.positive() ? News::Kind::trimmed : News::Kind::rejected, symbol,
                      refused ? ENVRACK_REASON_VENUE : ENVRACK_REASON_EXPIRED, status, order.serial,
                      order.id});
    }
    book_.orders.erase(book_.orders.begin() + static_cast<std::ptrdiff_t>(index));
  }
  strategy_.save(what);
  if (!overshot || !strategy_.mandate.settings.shorts) return;
  throw Halt(
      concat("the venue closed more than the strategy held, as when both exits of a bracket ",
             "fill, and that has left a position of ", strategy_.position(symbol),
             strategy_.of(symbol), " with no bracket. Starting again takes it up"));
}

bool Reconciler::book_fill(const OpenOrder& order, const OrderState& report) {
  const Ticket& ticket = order.ticket;
  const FillTotals& total = report.totals;
  const FillTotals part{total.filled - ticket.booked.filled, total.value - ticket.booked.value,
                        total.asset_fee - ticket.booked.asset_fee,
                        total.cash_fee - ticket.booked.cash_fee};
  const double price = part.value.number() / part.filled.number();
  const double side = ticket.buys ? 1 : -1;
  const bool loses = side * (price - book_.holdings[ticket.symbol].entry_price) > 0;
  const bool stopped = ticket.is_pair()     ? report.stopped
                       : ticket.is_market() ? loses
                                            : ticket.stop.positive();
  const bool adds = strategy_.book_trade({ticket.symbol, ticket.buys, part});
  if (adds && order.asks_for_bracket()) set_bracket(order, total);
  strategy_.tell({.kind = News::Kind::fill,
                  .symbol = ticket.symbol,
                  .text = !order.is_exit() ? order.cause
                          : stopped        ? "stop_loss"
                                           : "take_profit",
                  .serial = order.serial,
                  .order = order.id,
                  .quantity = side * part.filled.number() - part.asset_fee.number(),
                  .price = price,
                  .paid = part.cash_fee.number() + part.asset_fee.number() * price});
  return adds && ticket.reduces;
}

void Reconciler::set_bracket(const OpenOrder& order, const FillTotals& totals) {
  const double average = totals.value.number() / totals.filled.number();
  const SymbolRules& rules = strategy_.rules[order.ticket.symbol];
  // Each is rounded away from the entry.
  const auto level = [&](double share) {
    const double price = share == 0 ? 0 : std::max(average * (1 + share), 0.);
    const Decimal tick = rules.tick_at(price);
    return share > 0 ? Decimal::of(price).ceil(tick) : Decimal::of(price).floor(tick);
  };
  const double side = order.ticket.buys ? 1 : -1;
  Holding& held = book_.holdings[order.ticket.symbol];
  held.stop_level = level(-side * order.stop_loss);
  held.target_level = level(side * order.take_profit);
}

Decimal Reconciler::excess(std::size_t symbol) const {
  const Holding& held = book_.holdings[symbol];
  return strategy_.balances.symbols[symbol].quantity - held.untouched - held.position;
}

void Reconciler::check_holding(std::size_t symbol, std::optional<Decimal>& last_excess) {
  Holding& held = book_.holdings[symbol];
  const Mandate& mandate = strategy_.mandate;
  const bool oversold = held.is_short() && !mandate.settings.shorts;
  const Decimal extra = excess(symbol);
  if (extra == Decimal() && !oversold) return;
  const bool trades = book_.has_orders_in(symbol);
  // While an order works, one reading may only have caught it filling.
  const bool steady = std::exchange(last_excess, extra) == extra || !trades;
  const bool shrank = held.is_short() ? extra.positive() : extra < Decimal();
  if (steady && shrank && -extra <= std::min(held.fee_allowance, held.position) &&
      !held.is_short()) {
    held.position += extra;
    held.fee_allowance = trades ? held.fee_allowance + extra : Decimal();
    strategy_.forget_position_if_flat(symbol);
    const double close = strategy_.moment.closes[symbol];
    strategy_.tell({.kind = News::Kind::fee,
                    .symbol = symbol,
                    .quantity = extra.number(),
                    .price = close,
                    .paid = -extra.number() * close});
    return strategy_.save(concat("the venue kept ", (-extra).text(), " as its fee"));
  }
  const bool may_be_liquidated =
      shrank && (mandate.settings.shorts || mandate.settings.leverage > 1);
  if (steady && may_be_liquidated && !oversold) {
    book_forced_fills();
    if (excess(symbol) == Decimal()) return;
  }
  if (steady && accepts_balance) return accept_holding(symbol);
  if (oversold) {
    throw Halt(concat("the strategy is short ", (-held.position).text(), strategy_.of(symbol),
                      ", which this manifest does not allow. If it never did, the venue sold more "
                      "than was held, as when both exits of a bracket fill; ",
                      way_out));
  }
  const bool is_shared =
      mandate.needs_symbols_to_itself() && size_of(held.position + extra) > size_of(held.position);
  throw Trouble(concat(
      "the account holds ", strategy_.balances.symbols[symbol].quantity.text(),
      strategy_.of(symbol), ", and the journal expects ", (held.untouched + held.position).text(),
      " (", held.position.text(), " of it this strategy's). Something else has traded or moved it",
      may_be_liquidated ? ", or it was liquidated and the venue does not say so" : "", "; ",
      is_shared ? "undo that at the venue, since the strategy cannot share a position" : way_out,
      mandate.profile.market == MarketType::margin ? after_a_split : ""));
}

void Reconciler::book_forced_fills() {
  std::vector<ForcedFill> fills;
  try {
    fills = venue_.forced_fills(book_.forced_fills.since);
  } catch (const Declined&) {
    return;  // The holding that differs says more than this refusal would.
  }
  std::ranges::stable_sort(fills, {}, &ForcedFill::time);
  for (const ForcedFill& fill : fills) {
    const Holding& held = book_.holdings.at(fill.symbol);
    if (!book_.forced_fills.is_new(fill.id, fill.time) || fill.buys != held.is_short() ||
        !fill.quantity.positive() || fill.quantity > size_of(held.position)) {
      continue;
    }
    if (!fill.value.positive()) throw Trouble("a liquidation has no price");
    const double price = fill.value.number() / fill.quantity.number();
    strategy_.book_trade({fill.symbol, fill.buys, {fill.quantity, fill.value, {}, fill.fee}});
    book_.forced_fills.booked[fill.id] = fill.time;
    strategy_.tell({.kind = News::Kind::fill,
                    .symbol = fill.symbol,
                    .text = "liquidation",
                    .quantity = (fill.buys ? fill.quantity : -fill.quantity).number(),
                    .price = price,
                    .paid = fill.fee.number(),
                    .time = fill.time});
    const std::string what =
        concat("the venue liquidated ", fill.quantity.text(), " of ", strategy_.name(fill.symbol),
               " at ", Decimal::of(price).text(), " on ", kit::format_time(fill.time));
    strategy_.save(what);
    client_.notice(what);
  }
}

void Reconciler::accept_holding(std::size_t symbol) {
  Holding& held = book_.holdings[symbol];
  const Mandate& mandate = strategy_.mandate;
  const Decimal account = strategy_.balances.symbols[symbol].quantity;
  // What is missing was the strategy's first. What is extra never becomes its own.
  const Decimal own = mandate.settings.shorts ? held.position : std::max(held.position, Decimal());
  const bool nets = mandate.needs_symbols_to_itself();
  // Where orders would be netted against another holding, the user was told to close that one.
  const Decimal kept = nets && account == own
                           ? own
                           : std::clamp(account - held.untouched, std::min(own, Decimal()),
                                        std::max(own, Decimal()));
  const Decimal untouched = account - kept;
  if (untouched < Decimal() || (untouched.positive() && nets)) {
    throw Halt(concat("the account holds ", untouched.text(), strategy_.of(symbol),
                      " that is not the strategy's, and its orders would be netted against that; "
                      "close that position first"));
  }
  const double close = strategy_.moment.closes[symbol];
  kit::JsonWriter event = strategy_.event("accepted");
  event.field("symbol", strategy_.name(symbol)).field("quantity", (kept - held.position).number());
  strategy_.record(event.field("price", close));
  book_.cash += (held.position - kept) * Decimal::of(close);
  book_.forced_fills.move_to(strategy_.clock.now());
  // Dividends that are still to come may be for the shares that were not the strategy's.
  if (untouched != held.untouched) book_.payments.move_to(strategy_.clock.now());
  held.position = kept;
  held.untouched = untouched;
  strategy_.forget_position_if_flat(symbol);
  const std::string what =
      concat("accepted the account's balance: the position", strategy_.of(symbol), " is ",
             kept.text(), ", and ", untouched.text(),
             " stays untouched. Any that is missing counts as closed at ", close);
  strategy_.save(what);
  client_.notice(what);
}

void Reconciler::collect_payments() {
  Cursor& cursor = book_.payments;
  const std::int64_t now = strategy_.clock.now();
  if (cursor.since == 0) cursor.since = book_.forced_fills.since = now;
  if (std::ranges::any_of(book_.holdings,
                          [](const Holding& one) { return one.entry_price != 0; })) {
    book_.held_at = now;
  }
  std::vector<Payment> payments;
  if (book_.held_at >= cursor.since) {
    client_.retry([&] { payments = venue_.payments(cursor.since); });
  }
  const bool is_broker = strategy_.mandate.profile.market == MarketType::margin;
  std::int64_t reached = now - (is_broker ? latest_dividend : latest_listing);
  std::size_t count = 0;
  for (const Payment& payment : payments) {
    if (payment.symbol >= strategy_.symbols() || !cursor.is_new(payment.id, payment.time)) continue;
    cursor.booked[payment.id] = payment.time;
    if (!is_broker) reached = std::max(reached, std::min(payment.time, now) - listing_overlap);
    book_.cash -= payment.amount;
    strategy_.tell({.kind = News::Kind::charge,
                    .symbol = payment.symbol,
                    .text = client_.redact(payment.cause),
                    .paid = payment.amount.number(),
                    .time = payment.time});
    ++count;
  }
  cursor.move_to(reached);
  if (count > 0) strategy_.save(concat("booked ", count, count == 1 ? " payment" : " payments"));
}

}  // namespace envrack::live
