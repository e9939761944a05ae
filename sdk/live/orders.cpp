// What the broker sends: sizing within the strategy's means, sending once, cancelling and brackets.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <envrack/kit/time.hpp>
#include <random>

#include "broker.hpp"

namespace envrack::live {

using namespace std::chrono_literals;
using kit::concat;

namespace {

/// A price further than this from the bar's close suggests that the bars are another symbol's.
constexpr double widest_gap = 0.25;

/// 112 random bits, so that not even a lost journal lets an id come twice.
std::string fresh_id() {
  std::random_device device;
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), "er-%08x%08x%08x%04x", device(), device(), device(),
                device() & 0xFFFFU);
  return text.data();
}

const char* cause_of(const trading::Order& order) {
  if (order.type == ENVRACK_ORDER_MARKET_ON_CLOSE) return "market_on_close";
  return order.has_limit() ? "limit" : "market";
}

/// 0 where the order is too small to hide any of it.
Decimal iceberg_part(const Rules& rules, const Ticket& ticket, double share) {
  const double quantity = ticket.quantity.number();
  const double least_value = std::max(rules.least_purchase, rules.least_sale).number();
  const double fewest =
      rules.iceberg_parts > 0 ? quantity / static_cast<double>(rules.iceberg_parts) : 0;
  const Decimal part =
      Decimal::of(std::max({quantity * share, fewest, rules.least_quantity.number(),
                            least_value / ticket.limit.number()}))
          .ceil(rules.lot);
  return share > 0 && part < ticket.quantity ? part : Decimal();
}

}  // namespace

std::string Broker::why_too_late() const {
  const std::string bar = "the bar that closed at " + kit::format_time(moment_.time);
  const std::int64_t age = clock_.now() - moment_.time;
  if (!moment_.newest) return bar + " was filled in afterwards";
  if (age < -5 * kit::second) return bar + " is still to come by the venue's clock";
  return age > settings_.max_delay ? bar + " is older than max_delay" : "";
}

void Broker::submit(const trading::TaggedOrder& order) {
  carry_out(order);
  // Whatever became of the order, an earlier entry may have been found filled on the way.
  protect();
}

void Broker::carry_out(const trading::TaggedOrder& order) {
  const auto reject = [&](int reason, const std::string& why) {
    tell(News::Kind::rejected, reason, why);
  };
  const auto too_late = [&] {
    const std::string why = why_too_late();
    if (why.empty()) return false;
    reject(ENVRACK_REASON_NOT_TRADING, why);
    client_.notice("no order is sent, since " + why);
    return true;
  };
  if (!order.valid(1) || order.has_stop() || order.post_only() || order.id != 0 ||
      std::abs(order.size) > 1e15 || order.limit > 1e15 || order.take_profit > 1e6) {
    return reject(ENVRACK_REASON_INVALID, "");
  }
  const bool cancels = order.is_cancel();
  const bool asks_nothing = cancels || (order.size == 0 && (is_flat() || !order.is_target()));
  if (asks_nothing && book_.orders.empty()) return;
  if (!moment_.newest && too_late()) return;
  // After a restart the policy sees this bar again. Only a target is harmless to repeat.
  if (!order.is_target() && moment_.time <= acted_before_) {
    const std::string why = "an order already went out on this bar, before the restart or reset";
    client_.notice("no order is sent, since " + why);
    return reject(ENVRACK_REASON_NOT_TRADING, why);
  }
  reconcile();
  if (too_late()) return;
  if (cancels) {
    cancel([](const Working& other) { return !other.is_exit(); }, ENVRACK_REASON_CANCELLED);
    return;
  }
  if (order.is_target() && !cancel(&Working::is_target, ENVRACK_REASON_REPLACED)) {
    return reject(ENVRACK_REASON_VENUE, "the earlier target cannot be cancelled");
  }
  Quote quote;
  client_.persist([&] { quote = venue_->quote(); });
  if (quote.bid <= 0 || quote.ask <= 0) quote = {moment_.close, moment_.close};

  const std::size_t told = news_.size();
  std::optional<Working> sized = size(order, quote);
  if (!sized) return;
  client_.nap({});
  // From here to the bracket's return, stopping would leave things half done.
  const Attending undisturbed(client_, {.notice = client_.caller.notice});
  if (std::ranges::any_of(book_.orders, &Working::is_exit)) {
    // The exits lock the asset, and may fill as they are cancelled: size the order again.
    news_.resize(told);
    const bool freed = cancel(&Working::is_exit, ENVRACK_REASON_NONE);
    if (!freed) reject(ENVRACK_REASON_VENUE, "the bracket's exits cannot be cancelled");
    sized = freed ? size(order, quote) : std::nullopt;
  }
  if (sized && !too_late()) send(*sized);
  protect();
}

Decimal Broker::unsold() const {
  Decimal left = book_.position;
  for (const Working& order : book_.orders) {
    if (!order.ticket.buys && !order.is_exit()) left -= order.left();
  }
  return left.floor(rules_.lot);
}

/// How much of a purchase may go ahead. It tells why, if that is none or markedly less.
double Broker::affordable(const trading::Order& order, double wanted, double price,
                          double unit_cost) {
  double free = book_.cash.number();
  for (const Working& other : book_.orders) free -= other.left().number() * other.unit_cost;
  const double most = std::max(std::min(free, balances_.spendable.number()), 0.) / unit_cost;
  const bool beyond_capital = wanted * price * (1 + settings_.fee) > free * (1 + 1e-9);
  if ((beyond_capital && !order.is_target()) ||
      (most < wanted && most < rules_.least_quantity.number() && is_flat())) {
    tell(News::Kind::rejected, ENVRACK_REASON_UNAFFORDABLE, "");
    return -1;
  }
  if (most < wanted * (1 - 2 * settings_.headroom - 1e-9) &&
      most >= rules_.least_quantity.number()) {
    tell(News::Kind::trimmed, ENVRACK_REASON_UNAFFORDABLE, "");
  }
  return std::min(wanted, most);
}

std::optional<Working> Broker::size(const trading::TaggedOrder& order, const Quote& quote) {
  const auto reject = [&](int reason, const std::string& why = "") {
    tell(News::Kind::rejected, reason, why);
    return std::nullopt;
  };
  const trading::Sizer sizer{order.unit, order.size};
  const double power = trading::buying_power(1, settings_.fee);
  const double held = book_.position.number();
  const double middle = (quote.bid + quote.ask) / 2;
  const double side = sizer.side(held, equity_at(middle), power, middle);
  Working sized{.ticket = {.buys = side > 0,
                           .on_close = order.type == ENVRACK_ORDER_MARKET_ON_CLOSE,
                           .lifetime = order.lifetime},
                .cause = cause_of(order),
                .is_target = order.is_target(),
                .flags = order.flags};
  Ticket& ticket = sized.ticket;
  double price = ticket.buys ? quote.ask : quote.bid;
  if (order.has_limit()) {
    const Decimal limit = Decimal::of(order.limit);
    const Decimal tick = rules_.tick_at(order.limit);
    ticket.limit = ticket.buys ? limit.floor(tick) : limit.ceil(tick);
    price = ticket.limit.number();
    if (price <= 0) return reject(ENVRACK_REASON_INVALID, "the limit is below one tick");
  }
  const double change = sizer.change(held, equity_at(price), power, price);
  const bool rebalances = order.unit == ENVRACK_UNIT_TARGET_FRACTION;
  if (change * side <= 0 || (rebalances && settings_.band.holds(position(), change, price))) {
    return std::nullopt;
  }

  const double worst = order.has_limit() ? price : price * (1 + settings_.headroom);
  double quantity = std::min(std::abs(change), 1e15);
  if (ticket.buys) {
    if (order.reduce_only()) return reject(ENVRACK_REASON_REDUCE_ONLY);
    if (book_.ruined) return reject(ENVRACK_REASON_VENUE, "the strategy is ruined");
    if (std::abs(middle / moment_.close - 1) > widest_gap) {
      const std::string why = concat("the venue quotes ", middle, ", and the bar closed at ",
                                     moment_.close, "; are the bars this symbol's?");
      client_.notice("nothing is bought, since " + why);
      return reject(ENVRACK_REASON_VENUE, why);
    }
    sized.unit_cost = worst * (1 + settings_.fee);
    sized.stop_loss = order.stop_loss;
    sized.take_profit = order.take_profit;
    quantity = affordable(order, quantity, price, sized.unit_cost);
    if (quantity < 0) return std::nullopt;
  }
  const bool closes = order.is_target() && order.size <= 0;
  // A target less the position may fall short of a whole lot by their rounding.
  quantity = trading::Grid(rules_.lot.number()).down(quantity, quantity + held);
  ticket.quantity = closes ? book_.position : Decimal::of(quantity);
  ticket.quantity = ticket.quantity.floor(rules_.lot);
  if (!ticket.buys && ticket.quantity > unsold()) {
    const int reason = order.reduce_only() ? ENVRACK_REASON_REDUCE_ONLY : ENVRACK_REASON_NO_SHORT;
    if (unsold() < rules_.least_quantity) return reject(reason);
    ticket.quantity = unsold();
    tell(News::Kind::trimmed, reason, "");
  }
  const auto cap = [&](Decimal most, const char* why) {
    if (ticket.quantity <= most) return;
    ticket.quantity = most.floor(rules_.lot);
    tell(News::Kind::trimmed, ENVRACK_REASON_VENUE, why);
  };
  if (rules_.most_quantity.positive()) cap(rules_.most_quantity, "the venue's largest order");
  if (settings_.max_order_value > 0) {
    // A sale with a low limit still trades at the market.
    const double dearest = ticket.buys ? worst : std::max(worst, quote.bid);
    cap(Decimal::of(std::min(settings_.max_order_value / dearest, 1e15)), "max_order_value");
  }

  const Decimal least_value = ticket.buys ? rules_.least_purchase : rules_.least_sale;
  if (ticket.quantity < rules_.least_quantity ||
      ticket.quantity * Decimal::of(price) < least_value) {
    const bool near_enough = order.is_target() && (closes ? is_flat() : !is_flat());
    return near_enough ? std::nullopt : reject(ENVRACK_REASON_TOO_SMALL);
  }
  if (book_.orders.size() >= most_open_orders) return reject(ENVRACK_REASON_TOO_MANY_ORDERS);
  if (order.display > 0) ticket.display = iceberg_part(rules_, ticket, order.display);
  return sized;
}

Broker::Sent Broker::send(Working order) {
  order.ticket.id = fresh_id();
  order.ticket.sent_at = clock_.now();
  book_.orders.push_back(order);
  const std::int64_t acted_at = book_.acted_at;
  if (!order.is_exit()) book_.acted_at = moment_.time;
  const auto take_back = [&] {
    book_.orders.pop_back();
    book_.acted_at = acted_at;
  };
  try {
    save("sending " + describe(order.ticket));
  } catch (const Halt&) {
    take_back();
    throw;
  }
  const auto withdraw = [&](const std::exception& why) {
    take_back();
    save(concat("order ", order.ticket.id, " was refused: ", why.what()));
    if (!order.is_exit()) tell(News::Kind::rejected, ENVRACK_REASON_VENUE, why.what(), order.id());
    client_.notice(concat("the order to ", describe(order.ticket), " was refused: ", why.what()));
  };
  try {
    venue_->place(order.ticket);
    book_.orders.back().acknowledged = true;
  } catch (const TurnedAway& why) {
    withdraw(why);
    return Sent::turned_away;
  } catch (const Declined& why) {
    withdraw(why);
    return Sent::declined;
  } catch (const Barred& why) {
    withdraw(why);
    throw;
  } catch (const Trouble& why) {
    client_.notice(
        concat("looking up the order to ", describe(order.ticket), ", after ", why.what()));
  }
  confirmed_ = false;
  if (book_.orders.back().acknowledged)
    save(concat("order ", order.ticket.id, " was acknowledged"));
  next_watch_ = {};
  reconcile();
  return Sent::maybe;
}

/// Whether the chosen orders have all ended, by a fill or otherwise. Call it after `reconcile`.
bool Broker::cancel(const Filter& chosen, int reason) {
  const auto deadline = Steady::now() + settings_.timing.patience / 4;
  for (Duration delay = 10ms; std::ranges::any_of(book_.orders, chosen); delay *= 2) {
    if (Steady::now() > deadline) return false;
    for (Working& order : book_.orders) {
      if (!chosen(order)) continue;
      if (!std::exchange(order.cancelling, true)) {
        save("cancelling " + describe(order.ticket));
        if (!order.is_exit()) tell(News::Kind::cancelled, reason, "", order.id());
      }
      confirmed_ = false;
      for (const std::string& leg : order.ticket.legs) {
        client_.persist([&] { venue_->cancel(leg); });
      }
    }
    reconcile();
    if (std::ranges::any_of(book_.orders, chosen)) client_.nap(std::min<Duration>(delay, 1s));
  }
  return true;
}

void Broker::protect() {
  const Attending undisturbed(client_, {.notice = client_.caller.notice});
  int declined = 0;
  for (int tries = 0; book_.wants_exit(); ++tries) {
    const bool entering = std::ranges::any_of(book_.orders, [](const Working& order) {
      return order.cause == "market" && order.ticket.buys && order.ticket.booked.filled.positive();
    });
    Ticket wanted{.quantity = unsold(), .limit = book_.target_level, .stop = book_.stop_level};
    const auto exit = std::ranges::find_if(book_.orders, &Working::is_exit);
    if (exit != book_.orders.end()) {
      // A part filled on one leg may have ended the other, so that too calls for a new pair.
      const Ticket& has = exit->ticket;
      const bool leaving = !has.limit.positive() && !has.stop.positive();
      if (leaving || (has.quantity == wanted.quantity && has.limit == wanted.limit &&
                      has.stop == wanted.stop && !exit->cancelling)) {
        return;
      }
      if (!cancel(&Working::is_exit, ENVRACK_REASON_NONE)) return;
      continue;
    }
    // What is too small to sell cannot be protected either.
    if (entering || wanted.quantity < rules_.least_quantity ||
        wanted.quantity * Decimal::of(moment_.close) < rules_.least_sale) {
      return;
    }
    if (tries >= 12 || declined >= 4) {
      throw Halt(
          "the venue takes neither the bracket's exits nor a sale in their place, so the "
          "position is unprotected; see to it at the venue");
    }
    if (declined >= 2) {
      client_.notice(
          "the venue does not take the bracket's exits, as when the price is already "
          "beyond them; selling at the market");
      wanted.limit = wanted.stop = Decimal();
    }
    const Sent sent = send({.ticket = wanted, .cause = "exit"});
    if (sent != Sent::maybe) reconcile();
    if (sent == Sent::declined) ++declined;
  }
}

}  // namespace envrack::live
