#include "dealer.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <random>

namespace envrack::live {
namespace {

using namespace std::chrono_literals;
using kit::concat;

/// 112 random bits, so that not even a lost journal lets an id come twice.
std::string fresh_id(const char* prefix) {
  std::random_device device;
  std::array<char, 33> text{};
  std::snprintf(text.data(), text.size(), "%s%08x%08x%08x%04x", prefix, device(), device(),
                device(), device() & 0xFFFFU);
  return text.data();
}

const char* name_of(MarginMode mode) {
  return mode == MarginMode::isolated ? "isolated" : "cross (\"account\")";
}

}  // namespace

bool Dealer::any(const Filter& chosen) const {
  return std::ranges::any_of(strategy_.book.orders, chosen);
}

Quote Dealer::quote(std::size_t symbol) {
  Quote& quote = quotes_[symbol].first;
  SteadyClock::time_point& good_until = quotes_[symbol].second;
  if (SteadyClock::now() < good_until) return quote;
  client_.retry([&] { quote = venue_.quote(symbol); });
  good_until = SteadyClock::now() + 2s;
  const double close = strategy_.moment.closes[symbol];
  if (quote.bid <= 0 || quote.ask <= 0) quote = {close, close};
  strategy_.marks[symbol] = (quote.bid + quote.ask) / 2;
  return quote;
}

std::optional<MarginMode> Dealer::check_terms(std::size_t symbol) {
  if (!strategy_.mandate.is_perpetual()) return std::nullopt;
  const VenueSettings& wanted = strategy_.mandate.settings;
  PerpetualTerms terms;
  client_.retry([&] { terms = venue_.terms(symbol); });
  const std::string holds = "the account holds " + strategy_.name(symbol);
  if (!terms.one_way) {
    throw Declined(holds + " in hedge mode; set its position mode to one-way at the venue");
  }
  if (wanted.margin && terms.margin != wanted.margin) {
    throw Declined(concat(holds, " on ", name_of(terms.margin), " margin, and the manifest says ",
                          name_of(*wanted.margin), "; change it at the venue, or change `margin`"));
  }
  if (Decimal::of(terms.leverage) != Decimal::of(wanted.leverage)) {
    throw Declined(concat(holds, " at a leverage of ", terms.leverage, ", and the manifest says ",
                          wanted.leverage, "; change it at the venue, or change `leverage`"));
  }
  return terms.margin;
}

std::string Dealer::objection(const Ticket& ticket) {
  std::string why;
  client_.retry([&] { why = venue_.objection(ticket); });
  return client_.redact(why);
}

Dealer::Sent Dealer::send(OpenOrder order, const Quote& quote) {
  StrategyBook& book = strategy_.book;
  Ticket& ticket = order.ticket;
  ticket.id = fresh_id(strategy_.mandate.is_perpetual() ? "e0ac" : "er-");
  ticket.sent_at = strategy_.clock.now();
  book.orders.push_back(order);
  const std::int64_t acted_at = book.acted_at;
  if (!order.is_exit()) book.acted_at = strategy_.moment.time;
  const auto take_back = [&] {
    book.orders.pop_back();
    book.acted_at = acted_at;
  };
  kit::JsonWriter event = strategy_.event("sent");
  event.field("symbol", strategy_.name(ticket.symbol)).field("serial", order.serial);
  event.field("id", ticket.id).field("quantity", (ticket.buys ? 1 : -1) * ticket.quantity.number());
  event.field("limit", ticket.limit.number()).field("stop", ticket.stop.number());
  strategy_.record(event.field("bid", quote.bid).field("ask", quote.ask));
  const std::string described = strategy_.describe(ticket);
  try {
    strategy_.save("sending " + described);
  } catch (const Halt&) {
    take_back();
    throw;
  }
  const auto withdraw = [&](const std::exception& why) {
    take_back();
    if (!order.is_exit()) {
      strategy_.tell({News::Kind::rejected, ticket.symbol, ENVRACK_REASON_VENUE, why.what(),
                      order.serial, order.id});
    }
    strategy_.save(concat("order ", ticket.id, " was refused: ", why.what()));
    client_.notice(concat("the order to ", described, " was refused: ", why.what()));
  };
  try {
    venue_.place(ticket);
    book.orders.back().acknowledged = true;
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
    client_.notice(concat("looking up the order to ", described, ", after ", why.what()));
  }
  reconciler_.confirmed = false;
  const bool acknowledged = book.orders.back().acknowledged;
  if (acknowledged) strategy_.save(concat("order ", ticket.id, " was acknowledged"));
  const Decimal before = book.holdings[ticket.symbol].position;
  reconciler_.run();
  const bool lives = any([&](const OpenOrder& one) { return one.ticket.id == ticket.id; });
  if (lives || book.holdings[ticket.symbol].position != before) return Sent::taken;
  return acknowledged ? Sent::declined : Sent::turned_away;
}

void Dealer::give_up(const Filter& chosen, int reason) {
  for (OpenOrder& order : strategy_.book.orders) {
    if (!chosen(order) || std::exchange(order.cancelling, true)) continue;
    newly_given_up_.push_back(order.ticket.id);
    if (!order.is_exit()) {
      strategy_.tell(
          {News::Kind::cancelled, order.ticket.symbol, reason, "", order.serial, order.id});
    }
    strategy_.save("cancelling " + strategy_.describe(order.ticket));
  }
}

void Dealer::ask_to_cancel() {
  for (const OpenOrder& order : strategy_.book.orders) {
    if (!order.cancelling) continue;
    reconciler_.confirmed = false;
    client_.retry([&] { venue_.cancel(order.ticket); });
  }
}

void Dealer::press_cancels() {
  const std::vector<std::string> fresh = std::exchange(newly_given_up_, {});
  if (!any(&OpenOrder::cancelling)) return;
  ask_to_cancel();
  reconciler_.run();
  await(
      [&](const OpenOrder& one) { return std::ranges::find(fresh, one.ticket.id) != fresh.end(); },
      [&] { ask_to_cancel(); });
}

bool Dealer::cancel(const Filter& chosen, int reason) {
  give_up(chosen, reason);
  if (!newly_given_up_.empty()) press_cancels();
  return !any(chosen);
}

bool Dealer::await(const Filter& chosen, const std::function<void()>& meanwhile) {
  const auto deadline = SteadyClock::now() + strategy_.mandate.timing.patience / 4;
  for (Duration delay = 10ms; any(chosen); delay = std::min<Duration>(delay * 2, 1s)) {
    if (!is_open() || SteadyClock::now() > deadline) return false;
    client_.sleep(delay);
    if (meanwhile) meanwhile();
    reconciler_.run();
  }
  return true;
}

}  // namespace envrack::live
