#include "order_queue.hpp"

#include <algorithm>
#include <cmath>
#include <envrack/kit/time.hpp>
#include <envrack/trading/intake.hpp>

namespace envrack::live {

using kit::concat;

/// One symbol's orders, sent or not, as `trading::take_in` wants them.
class OrderQueue::Intake {
 public:
  Intake(OrderQueue& queue, const Waiting& arriving) : queue_(queue), arriving_(arriving) {}

  bool cancel(bool /*lanes*/, std::int64_t id) {
    return end(ENVRACK_REASON_CANCELLED,
               [&](std::int64_t own, bool) { return id == 0 || own == id; });
  }
  void replace_target(bool /*lanes*/) {
    end(ENVRACK_REASON_REPLACED, [](std::int64_t, bool is_target) { return is_target; });
  }
  bool has(std::int64_t id) const {
    return count([&](std::int64_t own, bool) { return own == id; }) > 0;
  }
  bool is_full() const {
    return count([](std::int64_t, bool) { return true; }) >= most_open_orders;
  }
  bool is_idle() const {
    return queue_.strategy_.is_flat(arriving_.symbol()) && !queue_.has_any(arriving_.symbol());
  }
  void reject(bool /*lanes*/, int reason) { queue_.reject(arriving_, reason, ""); }

 private:
  /// Takes an order's id, and whether it is a target.
  using Choice = bool(std::int64_t, bool);

  Dealer::Filter sent(const std::function<Choice>& chosen) const {
    return [this, chosen](const OpenOrder& order) {
      return order.ticket.symbol == arriving_.symbol() && !order.is_exit() && !order.cancelling &&
             chosen(order.id, order.is_target);
    };
  }
  auto unsent(const std::function<Choice>& chosen) const {
    return [this, chosen](const Waiting& one) {
      return one.symbol() == arriving_.symbol() && chosen(one.order.id, one.order.is_target());
    };
  }

  std::size_t count(const std::function<Choice>& chosen) const {
    return static_cast<std::size_t>(
        std::ranges::count_if(queue_.strategy_.book.orders, sent(chosen)) +
        std::ranges::count_if(queue_.waiting_, unsent(chosen)));
  }

  bool end(int reason, const std::function<Choice>& chosen) {
    const bool found = count(chosen) > 0;
    for (const Waiting& one : queue_.waiting_) {
      if (!unsent(chosen)(one)) continue;
      queue_.strategy_.tell(
          {News::Kind::cancelled, one.symbol(), reason, "", one.serial, one.order.id});
    }
    std::erase_if(queue_.waiting_, unsent(chosen));
    queue_.dealer_.give_up(sent(chosen), reason);
    return found;
  }

  OrderQueue& queue_;
  const Waiting& arriving_;
};

/// After a restart the policy sees the newest bar again. Only a target is harmless to repeat.
bool OrderQueue::is_repeat(const trading::Order& order) const {
  return strategy_.moment.newest && !order.is_target() && strategy_.moment.time <= acted_before_;
}

OrderQueue::Waiting OrderQueue::receive(const trading::TaggedOrder& order) {
  Waiting one{order, ++strategy_.book.serial, strategy_.moment.time, strategy_.clock.now()};
  kit::JsonWriter event = strategy_.event("asked");
  event.field("symbol", strategy_.name(one.symbol())).field("serial", one.serial);
  event.field("close", strategy_.moment.closes[one.symbol()]).field("size", order.size);
  event.field("unit", order.unit).field("type", order.type).field("lifetime", order.lifetime);
  event.field("limit", order.limit).field("stop", order.stop).field("display", order.display);
  event.field("stop_loss", order.stop_loss).field("take_profit", order.take_profit);
  event.field("order", order.id).field("flags", order.flags);
  strategy_.record(event.field("repeat", is_repeat(order)));
  return one;
}

bool OrderQueue::has_any(std::size_t symbol) const {
  return strategy_.book.has_orders_in(symbol) || waits_in(symbol);
}

bool OrderQueue::waits_in(std::size_t symbol) const {
  return std::ranges::find(waiting_, symbol, &Waiting::symbol) != waiting_.end();
}

std::string OrderQueue::why_too_late(std::int64_t since) const {
  const CurrentBar& moment = strategy_.moment;
  const std::string bar = "the bar that closed at " + kit::format_time(moment.time);
  const std::int64_t age = strategy_.clock.now() - since;
  if (!moment.newest) return bar + " was filled in afterwards";
  if (age < -5 * kit::second) return bar + " is still to come by the venue's clock";
  return age > strategy_.mandate.max_delay ? bar + " is older than max_delay" : "";
}

void OrderQueue::reject(const Waiting& one, int reason, const std::string& why) {
  strategy_.tell({one.has_closed ? News::Kind::trimmed : News::Kind::rejected, one.symbol(), reason,
                  why, one.serial, one.order.id});
}

void OrderQueue::refuse_for_now(const Waiting& one, const std::string& why) {
  reject(one, ENVRACK_REASON_NOT_TRADING, why);
  client_.notice(concat("no order", strategy_.of(one.symbol()), " is sent, since ", why));
}

void OrderQueue::drop(const std::string& why) {
  for (const Waiting& one : std::exchange(waiting_, {})) give_up(one, why);
}

void OrderQueue::give_up(const Waiting& one, const std::string& why) {
  reject(one, ENVRACK_REASON_VENUE, why);
  client_.notice(concat("an order", strategy_.of(one.symbol()), " is dropped, since ", why));
}

void OrderQueue::note_reset() {
  acted_before_ = std::max(strategy_.book.acted_at, waiting_.empty() ? 0 : queued_on_);
}

void OrderQueue::submit(const std::vector<trading::TaggedOrder>& orders) {
  bool reconciled = false;
  for (const trading::TaggedOrder& order : orders) {
    const auto symbol = static_cast<std::size_t>(order.asset);
    if (!order.valid(strategy_.symbols()) || std::abs(order.size) > 1e15 ||
        std::max(order.limit, order.stop) > 1e15 ||
        std::max(order.stop_loss, order.take_profit) > 1e6) {
      strategy_.tell({News::Kind::rejected, symbol < strategy_.symbols() ? symbol : 0,
                      ENVRACK_REASON_INVALID});
      continue;
    }
    const bool is_empty = order.size == 0 && !order.is_cancel() && !order.is_target();
    const bool asks_nothing =
        order.is_cancel() ? order.id == 0 : order.size == 0 && strategy_.is_flat(symbol);
    const bool is_idle = asks_nothing && !has_any(symbol);
    if (is_empty || (is_idle && strategy_.book.serial == 0)) continue;
    Waiting one = receive(order);
    if (is_idle) continue;
    if (is_repeat(order)) {
      refuse_for_now(one, "an order already went out on this bar, before the restart or reset");
      continue;
    }
    if (strategy_.moment.newest && !std::exchange(reconciled, true)) reconciler_.run();
    if (const std::string why = why_too_late(one.since); !why.empty()) {
      refuse_for_now(one, why);
    } else if (strategy_.moment.closes[symbol] <= 0) {
      reject(one, ENVRACK_REASON_NOT_TRADING, "it has had no bar yet");
    } else if (Intake intake(*this, one); trading::take_in(one.order, true, {}, intake)) {
      if (order.id == 0) one.order.id = ENVRACK_FIRST_VENUE_ID + one.serial;
      waiting_.push_back(one);
      queued_on_ = strategy_.moment.time;
    }
  }
  if (reconciled) advance();
}

void OrderQueue::expire() {
  const std::int64_t now = strategy_.clock.now();
  const auto real_time = std::chrono::system_clock::now();
  // The market may have opened just after the last look.
  const Duration unwatched = real_time - std::exchange(looked_at_, real_time);
  std::erase_if(waiting_, [&](Waiting& one) {
    // Like an order that the venue queues, it has lost no time while the market was closed.
    if (!dealer_.is_open()) one.since = 0;
    if (dealer_.is_open() && one.since == 0) one.since = now - unwatched.count();
    if (one.since == 0 || now - one.since <= strategy_.mandate.max_delay) return false;
    give_up(one, "it waited beyond max_delay for " + one.waits_for);
    return true;
  });
}

void OrderQueue::advance() {
  dealer_.forget_quotes();
  dealer_.press_cancels();
  expire();
  if (dealer_.is_open() || waiting_.empty()) waiting_for_open_.clear();
  if (strategy_.moment.newest && !waiting_.empty()) {
    const std::int64_t started = strategy_.clock.now();
    // A purchase is sized on what all positions are worth now.
    for (std::size_t symbol = 0; symbol < strategy_.symbols() && strategy_.symbols() > 1;
         ++symbol) {
      if (!strategy_.is_flat(symbol) && dealer_.is_open()) dealer_.quote(symbol);
    }
    if (strategy_.symbols() > 1) send_round(false);
    if (!waiting_.empty()) {
      dealer_.await([&](const OpenOrder& order) {
        return frees_money(order) && order.ticket.sent_at >= started;
      });
    }
    send_round(true);
  }
  // Whatever became of the orders, an earlier entry may have been found filled on the way.
  for (std::size_t symbol = 0; symbol < strategy_.symbols(); ++symbol) brackets_.protect(symbol);
}

void OrderQueue::send_round(bool may_open) {
  std::vector<bool> held_up(strategy_.symbols());  // A symbol's orders keep their sequence.
  for (std::size_t index = 0; index < waiting_.size();) {
    const auto place = waiting_.begin() + static_cast<std::ptrdiff_t>(index);
    const std::size_t symbol = place->symbol();
    try {
      if (!held_up[symbol] && attempt(*place, may_open)) {
        waiting_.erase(place);
        continue;
      }
    } catch (...) {
      // No failure may have an order sent again, or lose one that was not.
      if (place->is_done) waiting_.erase(place);
      throw;
    }
    held_up[symbol] = true;
    ++index;
  }
}

bool OrderQueue::frees_money(const OpenOrder& order) const {
  return order.cause == "market" && order.ticket.reduces && !order.cancelling;
}

bool OrderQueue::is_unpaid(const Waiting& one) const {
  // One sale that hangs, as in a halted symbol, does not hold up the others for long.
  const std::int64_t long_ago = strategy_.clock.now() - strategy_.mandate.timing.patience.count();
  const auto holds_up = [&](std::size_t symbol, std::int64_t from) {
    return symbol != one.symbol() && (one.since == 0 || std::max(one.since, from) > long_ago);
  };
  const auto is_sent_sale = [&](const OpenOrder& order) {
    return frees_money(order) && holds_up(order.ticket.symbol, order.ticket.sent_at);
  };
  const auto is_unsent_sale = [&](const Waiting& other) {
    const double mark = strategy_.marks[other.symbol()];
    return other.order.type == ENVRACK_ORDER_MARKET && !strategy_.is_flat(other.symbol()) &&
           holds_up(other.symbol(), other.asked_at) &&
           !size_order(strategy_, other.order, {mark, mark}).opens;
  };
  return dealer_.any(is_sent_sale) || std::ranges::any_of(waiting_, is_unsent_sale);
}

bool OrderQueue::attempt(Waiting& one, bool may_open) {
  const std::size_t symbol = one.symbol();
  const auto wait_for = [&](const char* what) {
    one.waits_for = what;
    return false;
  };
  if (dealer_.any([&](const OpenOrder& order) {
        return order.ticket.symbol == symbol && order.cancelling;
      })) {
    return wait_for("the venue to cancel an earlier order");
  }
  const auto is_its_close = [&](const OpenOrder& order) { return order.serial == one.serial; };
  if (one.has_closed) {
    if (dealer_.any(is_its_close)) return wait_for("the position to close");
    if (!strategy_.is_flat(symbol)) return true;  // The close has been reported as falling short.
  }
  if (!may_open && strategy_.is_flat(symbol)) return wait_for("the sales that pay for it");
  const Quote quote = dealer_.quote(symbol);
  Sized sized = size_order(strategy_, one.order, quote);
  // What the cash already covers is queued overnight, so that it needs nobody at the open.
  const bool can_queue = !dealer_.is_open() && sized.order && sized.remarks.empty();
  if (sized.opens && (!may_open || (!can_queue && is_unpaid(one)))) {
    return wait_for("the sales that pay for it");
  }
  if (sized.order && is_barred(one, sized.order->ticket)) return true;
  if (sized.order && sized.opens) dealer_.check_terms(symbol);
  const bool frees =
      sized.order && exits_are_in_the_way(sized.order->ticket) && dealer_.any(exits_of(symbol));
  if (frees && keeps_exits_overnight(symbol, sized.order->ticket)) {
    return wait_for("the market to open");
  }
  client_.sleep({});
  // From here to the bracket's return, stopping would leave things half done.
  const CallerScope undisturbed(client_, {.notice = client_.caller.notice});
  if (frees) {
    if (!dealer_.cancel(exits_of(symbol), ENVRACK_REASON_NONE)) {
      return wait_for("the venue to cancel the bracket's exits");
    }
    sized = size_order(strategy_, one.order, quote);  // They may have filled meanwhile.
  }
  send(one, sized, quote);
  brackets_.protect(symbol);
  if (one.is_done) return true;
  return may_open && dealer_.await(is_its_close) && attempt(one, true);
}

/// A cancel would hang until the open, and then leave the position bare unless envrack runs.
bool OrderQueue::keeps_exits_overnight(std::size_t symbol, const Ticket& ticket) {
  if (dealer_.is_open()) return false;
  const CurrentBar& moment = strategy_.moment;
  const auto [first_wait, is_new] = waiting_for_open_.emplace(symbol, moment.time);
  if (is_new) {
    client_.notice(concat("an order", strategy_.of(symbol), " waits for the market to open, so ",
                          "that the exits stay in place until then; keep envrack running"));
  }
  // On a machine that sleeps through each day's trading, the position could otherwise never close.
  const bool missed_a_day = moment.time > first_wait->second && moment.is_daily;
  if (!missed_a_day || !ticket.reduces) return true;
  client_.notice(concat("envrack has missed a whole day's trading, so the exits",
                        strategy_.of(symbol),
                        " are cancelled now. The position is UNPROTECTED from the next open until ",
                        "envrack has closed it"));
  return false;
}

bool OrderQueue::is_barred(const Waiting& one, const Ticket& ticket) {
  const auto opposes = [&](const OpenOrder& order) {
    const Ticket& other = order.ticket;
    if (order.is_exit() || other.symbol != ticket.symbol || other.buys == ticket.buys) return false;
    const Decimal bid = (ticket.buys ? ticket : other).limit;
    const Decimal ask = (ticket.buys ? other : ticket).limit;
    return !bid.positive() || bid >= ask || !(ticket.reduces || other.reduces);
  };
  const std::string why = strategy_.rules[ticket.symbol].refuses_opposing && dealer_.any(opposes)
                              ? "the venue takes none against the strategy's own working order"
                              : dealer_.objection(ticket);
  if (!why.empty()) refuse_for_now(one, why);
  return !why.empty();
}

bool OrderQueue::exits_are_in_the_way(const Ticket& ticket) const {
  if (strategy_.is_flat(ticket.symbol)) return true;  // They are left over from an old position.
  if (strategy_.mandate.is_perpetual()) return false;
  // They lock the asset.
  return ticket.reduces || strategy_.rules[ticket.symbol].refuses_opposing;
}

void OrderQueue::send(Waiting& one, const Sized& sized, const Quote& quote) {
  one.is_done = true;
  if (const std::string why = one.since == 0 ? "" : why_too_late(one.since); !why.empty()) {
    return refuse_for_now(one, why);
  }
  for (News remark : sized.remarks) {
    if (remark.kind == News::Kind::rejected) {
      reject(one, remark.reason, remark.text);
      if (!remark.text.empty()) client_.notice("no order is sent, since " + remark.text);
      continue;
    }
    remark.serial = one.serial;
    remark.order = one.order.id;
    strategy_.tell(remark);
  }
  if (!sized.order) return;
  OpenOrder order = *sized.order;
  order.serial = one.serial;
  order.id = one.order.id;
  if (sized.beyond != 0) {
    // From here on it stands for the part that opens.
    one.is_done = false;
    one.has_closed = true;
    one.waits_for = "the position to close";
    if (!one.order.is_target()) {
      one.order.unit = ENVRACK_UNIT_QUANTITY;
      one.order.size = sized.beyond;
    }
  }
  if (dealer_.send(order, quote) != Dealer::Sent::taken) one.is_done = true;
}

}  // namespace envrack::live
