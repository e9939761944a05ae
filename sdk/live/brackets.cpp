#include "brackets.hpp"

#include <algorithm>

#include "sizing.hpp"

namespace envrack::live {
namespace {

using kit::concat;

/// How many times the price away a leg lies that is there only to make a pair.
constexpr double out_of_reach = 10;
/// A position that fills in parts gets an exit for each, until there are this many.
constexpr std::ptrdiff_t most_parts = 8;
constexpr int most_sends = 40;  // For one position, at one time.

bool serves(const OpenOrder& exit, const Ticket& wanted) {
  const Ticket& has = exit.ticket;
  const auto same = [&](Decimal level, Decimal wants) {
    return level == wants || (exit.made_pair && !wants.positive());
  };
  return exit.is_exit() && has.symbol == wanted.symbol && has.buys == wanted.buys &&
         same(has.limit, wanted.limit) && same(has.stop, wanted.stop);
}

}  // namespace

std::vector<Ticket> Brackets::wanted_exits(std::size_t symbol) const {
  const Holding& held = strategy_.book.holdings[symbol];
  const Ticket both{
      .symbol = symbol,
      .buys = held.is_short(),
      .quantity = strategy_.closable(symbol),
      .limit = held.target_level == refused_[symbol].target ? Decimal() : held.target_level,
      .stop = held.stop_level,
      .reduces = true,
      .is_exit = true};
  if (both.is_market()) return {};
  if (!both.is_pair() || !strategy_.mandate.is_perpetual()) return {both};
  std::vector<Ticket> apart{both, both};
  apart[0].limit = apart[1].stop = Decimal();
  return apart;
}

Decimal Brackets::covered(const Ticket& wanted) const {
  Decimal sum;
  for (const OpenOrder& order : strategy_.book.orders) {
    if (!order.cancelling && serves(order, wanted)) sum += order.left();
  }
  return sum;
}

bool Brackets::can_be_sent(const Ticket& ticket) const {
  const SymbolRules& rules = strategy_.rules[ticket.symbol];
  const Decimal value = ticket.quantity * Decimal::of(strategy_.marks[ticket.symbol]);
  return ticket.quantity >= rules.min_quantity && value >= rules.min_closing_value;
}

std::optional<Decimal> Brackets::largest_exit(const Ticket& ticket) const {
  const double level = std::max(ticket.limit, ticket.stop).number();
  return largest_ticket(strategy_.rules[ticket.symbol],
                        std::max(level, strategy_.marks[ticket.symbol]));
}

bool Brackets::fits(const OpenOrder& exit, const std::vector<Ticket>& wanted) const {
  // A part filled on one leg may have ended the other.
  if (exit.cancelling || (exit.ticket.is_pair() && exit.ticket.booked.filled.positive())) {
    return false;
  }
  const std::size_t symbol = exit.ticket.symbol;
  const bool may_add = std::ranges::count_if(strategy_.book.orders, exits_of(symbol)) < most_parts;
  return std::ranges::any_of(wanted, [&](const Ticket& kind) {
    if (!serves(exit, kind)) return false;
    Ticket rest = kind;
    rest.quantity -= covered(kind);
    const auto most = largest_exit(kind);
    const bool needs_parts = most && kind.quantity > *most;
    return rest.quantity == Decimal() ||
           (rest.quantity.positive() && (needs_parts || (may_add && can_be_sent(rest))));
  });
}

bool Brackets::clear_unfit(std::size_t symbol, const std::vector<Ticket>& wanted) {
  std::vector<std::string> unfit;
  for (const OpenOrder& order : strategy_.book.orders) {
    if (exits_of(symbol)(order) && !fits(order, wanted)) unfit.push_back(order.ticket.id);
  }
  if (unfit.empty()) return true;
  // A cancel would hang until the open, and then leave the position bare unless envrack runs.
  if (!dealer_.is_open() && !wanted.empty()) return false;
  const auto is_unfit = [&](const OpenOrder& order) {
    return std::ranges::find(unfit, order.ticket.id) != unfit.end();
  };
  const auto is_no_stop = [&](const OpenOrder& order) {
    return is_unfit(order) && !order.ticket.stop.positive();
  };
  // A stop goes last, so that it stays if another cancel hangs or fails.
  return (wanted.empty() || dealer_.cancel(is_no_stop, ENVRACK_REASON_NONE)) &&
         dealer_.cancel(is_unfit, ENVRACK_REASON_NONE);
}

std::optional<Ticket> Brackets::next_missing(const std::vector<Ticket>& wanted) const {
  for (Ticket ticket : wanted) {
    ticket.quantity -= covered(ticket);
    if (can_be_sent(ticket)) return ticket;  // What is too small to close cannot be protected.
  }
  return std::nullopt;
}

OpenOrder Brackets::made_acceptable(Ticket ticket) const {
  const SymbolRules& rules = strategy_.rules[ticket.symbol];
  const double level = std::max(ticket.limit, ticket.stop).number();
  ticket.quantity = std::min(ticket.quantity, largest_exit(ticket).value_or(ticket.quantity));
  const bool is_lone = !ticket.is_pair() && !ticket.is_market();
  const bool needs_pair =
      is_lone && rules.refuses_opposing && dealer_.any([&](const OpenOrder& one) {
        return one.ticket.symbol == ticket.symbol && one.ticket.buys != ticket.buys;
      });
  if (needs_pair) {
    const bool lacks_target = !ticket.limit.positive();
    const double far = lacks_target != ticket.buys ? level * out_of_reach : level / out_of_reach;
    (lacks_target ? ticket.limit : ticket.stop) = Decimal::of(far).ceil(rules.tick_at(far));
  }
  return {.ticket = ticket, .cause = "exit", .made_pair = needs_pair};
}

bool Brackets::has_reached_refused_target(std::size_t symbol) {
  const Holding& held = strategy_.book.holdings[symbol];
  const Decimal target = held.target_level;
  if (!target.positive() || target != refused_[symbol].target || !dealer_.is_open()) return false;
  const Quote quote = dealer_.quote(symbol);
  return held.is_short() ? quote.ask <= target.number() : quote.bid >= target.number();
}

bool Brackets::is_barred(const Ticket& exit) {
  const std::string why = dealer_.objection(exit);
  if (std::exchange(refused_[exit.symbol].objection, why) != why && !why.empty()) {
    client_.notice(concat("the bracket's exits", strategy_.of(exit.symbol),
                          " are NOT in place, since ", why, "; they will be tried again"));
  }
  return !why.empty();
}

bool Brackets::remove_cause(const Ticket& ticket, Effort& effort) {
  const std::size_t symbol = ticket.symbol;
  const std::string exits = "the bracket's exits" + strategy_.of(symbol);
  if (!dealer_.is_open()) {
    refused_[symbol].while_closed = true;
    client_.notice(concat(exits, " are NOT in place, and will be tried again at the open"));
    return false;
  }
  if (++effort.refusals < 2) return true;
  effort.refusals = 0;
  // A venue takes only so many stops in a symbol.
  const auto is_part = [&](const OpenOrder& order) { return serves(order, ticket); };
  if (dealer_.any(is_part) && !std::exchange(effort.has_joined, true)) {
    return dealer_.cancel(is_part, ENVRACK_REASON_NONE);
  }
  if (dealer_.any(agents_orders_of(symbol))) {
    client_.notice(concat("cancelling the strategy's other orders, which may bar ", exits));
    return dealer_.cancel(agents_orders_of(symbol), ENVRACK_REASON_VENUE);
  }
  if (effort.leaves) {
    throw Halt(concat("the venue takes neither ", exits, " nor a market order in their place, so ",
                      "the position is unprotected; see to it at the venue"));
  }
  if (ticket.limit.positive()) {
    refused_[symbol].target = ticket.limit;
    client_.notice(concat("the venue does not take the target of ", ticket.limit.text(),
                          strategy_.of(symbol), ", so it holds only while envrack is running"));
    return true;
  }
  client_.notice(concat("the venue does not take the stop of ", ticket.stop.text(),
                        strategy_.of(symbol), ", as when the price is already beyond it; ",
                        ticket.buys ? "buying" : "selling", " at the market"));
  effort.leaves = true;
  return true;
}

bool Brackets::answer_late_refusal(std::size_t symbol, Effort& effort) {
  const Holding& held = strategy_.book.holdings[symbol];
  Refused& refused = refused_[symbol];
  if (std::exchange(refused.late_stop, held.stop_level) != held.stop_level) refused.late = {};
  const auto rejected = reconciler_.rejected_exits.extract(symbol);
  if (rejected.empty() || !held.wants_exit()) return true;
  const bool may_try = remove_cause(rejected.mapped(), refused.late);
  effort.leaves = refused.late.leaves;
  return may_try;
}

void Brackets::protect(std::size_t symbol) {
  const CallerScope undisturbed(client_, {.notice = client_.caller.notice});
  const Holding& held = strategy_.book.holdings[symbol];
  if (dealer_.is_open()) refused_[symbol].while_closed = false;
  const auto is_leaving = [&](const OpenOrder& order) {
    return exits_of(symbol)(order) && order.ticket.is_market();
  };
  const auto is_entering = [&](const OpenOrder& order) {
    return agents_orders_of(symbol)(order) && order.cause == "market" && order.unit_cost > 0 &&
           order.ticket.booked.filled.positive();
  };
  Effort effort;
  if (!answer_late_refusal(symbol, effort)) return;
  for (int sends = 0; !dealer_.any(is_leaving) && !refused_[symbol].while_closed;) {
    // Each part of a market order moves the levels, so exits that are there stay until it ends.
    if (dealer_.any(is_entering) && dealer_.any(exits_of(symbol))) return;
    effort.leaves = (effort.leaves && held.wants_exit()) || has_reached_refused_target(symbol);
    // On perpetuals the exits lock nothing, and stay until the position is gone.
    const bool frees = effort.leaves && !strategy_.mandate.is_perpetual();
    const Holding before = held;
    if (!clear_unfit(symbol, frees ? std::vector<Ticket>() : wanted_exits(symbol))) return;
    if (held.position != before.position || held.stop_level != before.stop_level) continue;

    const Ticket market{.symbol = symbol,
                        .buys = held.is_short(),
                        .quantity = strategy_.closable(symbol),
                        .reduces = true,
                        .is_exit = true};
    const auto missing = effort.leaves ? std::optional(market) : next_missing(wanted_exits(symbol));
    if (!missing || !can_be_sent(*missing) || is_barred(*missing)) return;
    if (++sends > most_sends) {
      throw Halt(concat("the bracket's exits", strategy_.of(symbol), " do not reach the venue, so ",
                        "the position is unprotected; see to it at the venue, or start again"));
    }
    const Dealer::Sent sent = dealer_.send(made_acceptable(*missing), {});
    reconciler_.rejected_exits.erase(symbol);  // `sent` tells of one that came at once.
    if (sent == Dealer::Sent::taken) continue;
    if (sent == Dealer::Sent::turned_away && sends > 2) {
      client_.sleep(strategy_.mandate.timing.patience / most_sends);
    }
    reconciler_.run();
    if (sent == Dealer::Sent::declined && held.position == before.position &&
        !remove_cause(*missing, effort)) {
      return;
    }
  }
}

bool Brackets::is_missing(std::size_t symbol) const {
  const Holding& held = strategy_.book.holdings[symbol];
  Ticket bare{.symbol = symbol, .quantity = size_of(held.position)};
  for (const OpenOrder& order : strategy_.book.orders) {
    const bool protects = order.ticket.stop.positive() || !held.stop_level.positive();
    if (exits_of(symbol)(order) && !order.cancelling && protects) bare.quantity -= order.left();
  }
  return held.wants_exit() && bare.quantity.positive() && can_be_sent(bare);
}

}  // namespace envrack::live
