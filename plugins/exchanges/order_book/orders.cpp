// The life of an order apart from its trades: how it is taken in, published and ended.
#include <algorithm>
#include <envrack/trading/intake.hpp>

#include "matcher.hpp"

namespace envrack::order_book {

/// Sends a cancellation for the chosen orders, and says whether there were any.
template <class Chosen>
bool Matcher::cancel(int reason, const Chosen& chosen) {
  bool found = false;
  for (SentOrder& sent : orders()) {
    if (!chosen(sent.order)) continue;
    found = true;
    if (sent.cancel_arrives != never) continue;
    sent.cancel_arrives = kit::saturating_add(now_, model_.latency);
    sent.cancel_reason = reason;
    if (model_.latency == 0) end_cancelled(sent);  // At once, so that its place is free.
  }
  forget_finished();
  return found;
}

/// The book that `take_in` asks for.
struct Matcher::Arrival {
  Matcher& matcher;
  std::int64_t id;

  bool cancel(bool /*lanes*/, std::int64_t named) const {
    return matcher.cancel(ENVRACK_REASON_CANCELLED,
                          [&](const auto& order) { return named == 0 || order.id == named; });
  }
  void replace_target(bool /*lanes*/) const {
    matcher.cancel(ENVRACK_REASON_REPLACED, [](const auto& order) { return order.is_target(); });
  }
  bool has(std::int64_t named) const {
    return std::ranges::any_of(matcher.orders(),
                               [&](const SentOrder& sent) { return sent.order.id == named; });
  }
  bool is_full() const { return matcher.orders().size() == matcher.model_.working.capacity(); }
  bool is_idle() const { return matcher.orders().empty() && matcher.held() == 0; }
  void reject(bool /*lanes*/, int reason) const {
    matcher.model_.account.reports.rejected(matcher.lanes_, matcher.lane_, 0, reason, {}, id);
  }
};

void Matcher::receive(std::size_t index) {
  trading::TaggedOrder order = model_.orders.get_tagged(lanes_, lane_, index);
  const Arrival arrival{*this, order.id};
  if (!order.valid(1)) return arrival.reject(true, ENVRACK_REASON_INVALID);
  const bool unsupported = order.type == ENVRACK_ORDER_MARKET_ON_CLOSE ||
                           order.lifetime == ENVRACK_LIFETIME_DAY || order.stop_loss != 0 ||
                           order.take_profit != 0;
  if (unsupported && !order.is_cancel()) return arrival.reject(true, ENVRACK_REASON_VENUE);
  if (!trading::take_in(order, true, model_.tick, arrival)) return;
  if (order.id == 0) order.id = trading::venue_order_id(bar_, index, model_.orders.capacity());
  SentOrder& sent = sent_[state_.orders++] = {{}, order};
  sent.arrives = kit::saturating_add(now_, model_.latency);
  sent.cancel_arrives = never;
}

void Matcher::publish() const {
  std::size_t index = 0;
  for (const SentOrder& sent : orders()) {
    trading::TaggedOrder shown = sent.order;
    if (sent.stage == OrderStage::awaiting_book || sent.stage == OrderStage::resting) {
      shown.type = shown.has_limit() ? ENVRACK_ORDER_LIMIT : ENVRACK_ORDER_MARKET;
    }
    if (sent.stage == OrderStage::resting) {
      shown.size = std::copysign(sent.left, shown.size);
      shown.unit = ENVRACK_UNIT_QUANTITY;
    }
    if (!shown.has_limit()) shown.limit = 0;
    if (!shown.has_stop()) shown.stop = 0;
    model_.working.set(lanes_, lane_, index++, shown);
  }
  model_.working.keep(lanes_, lane_, 0, index);
  lanes_[model_.account.open_orders][lane_] = static_cast<std::int64_t>(index);
}

void Matcher::end_cancelled(SentOrder& sent) {
  sent.stage = OrderStage::finished;
  model_.account.reports.cancelled(lanes_, lane_, 0, static_cast<int>(sent.cancel_reason),
                                   sent.order.id);
}

void Matcher::lapse(SentOrder& sent, int reason) {
  sent.stage = OrderStage::finished;
  model_.account.reports.fell_short(lanes_, lane_, 0, sent.last_traded != 0, reason, sent.order.id);
}

void Matcher::forget_finished() {
  const std::span<SentOrder> all = orders();
  const auto end = std::remove_if(all.begin(), all.end(), [](const SentOrder& sent) {
    return sent.stage == OrderStage::finished;
  });
  std::fill(end, all.end(), SentOrder{});
  state_.orders = end - all.begin();
}

}  // namespace envrack::order_book
