#include "matcher.hpp"

#include <algorithm>
#include <array>
#include <limits>

namespace envrack::order_book {
namespace {

using kit::sign_of;
using trading::reaches;

constexpr double unknown = std::numeric_limits<double>::infinity();
constexpr double slack = 1e-9;  // Relative differences below this come from rounding.

/// 1 if, to a buyer (side 1) or a seller (-1), `price` is better than `limit`; 0 if it is the same.
double advantage(double side, double price, double limit) {
  if (!reaches(price, limit, -side)) return -1;
  return reaches(price, limit, side) ? 0 : 1;
}

std::int64_t time_of(const UsedRows& rows, std::size_t index) {
  return index < rows.times.size() ? rows.times[index] : never;
}

}  // namespace

Matcher::Matcher(const OrderBookModel& model, const Lanes& lanes, std::size_t lane)
    : model_(model),
      tape_(model.tape),
      lanes_(lanes),
      lane_(lane),
      books_(model.account, model.accounting, lanes, lane),
      state_(lanes[model.state][lane]),
      sent_(lanes[model.sent] + lane * model.working.capacity()) {}

void Matcher::play() {
  bar_ = static_cast<std::int64_t>(
      trading::bar_row(lanes_, model_.account.bar, lane_, model_.bar_ends.size(), 1));
  now_ = model_.bar_ends[bar_ - 1];
  for (std::size_t index = 0; index < model_.orders.count(lanes_, lane_); ++index) receive(index);
  follow_tape(model_.bar_ends[bar_]);
  now_ = model_.bar_ends[bar_];
  const double* close = lanes_[model_.price] + lane_;
  liquidate_at(*close);
  books_.close_bar(close);
  publish();
}

/// At one instant trades come first, then the snapshot, and then whatever this lane sent.
void Matcher::follow_tape(std::int64_t end) {
  const auto at_stake = [&] { return state_.orders > 0 || books_.liquidation_price(0) > 0; };
  if (!at_stake()) return;
  auto [trade, known] = model_.known[bar_ - 1];
  if (known != state_.snapshot) state_ = {state_.orders, known, 0, 0};
  while (at_stake()) {
    std::int64_t message = never;
    for (const SentOrder& sent : orders()) {
      const bool travels = sent.stage == OrderStage::travelling;
      message = std::min(message, travels ? sent.arrives : sent.cancel_arrives);
    }
    const std::int64_t next_trade = time_of(tape_.trades, trade);
    const std::int64_t next_snapshot = time_of(tape_.snapshots, state_.snapshot);
    now_ = std::min({next_trade, next_snapshot, message});
    if (now_ > end) return;
    if (now_ == next_trade) {
      on_trade(tape_.trade(trade++));
    } else if (now_ == next_snapshot) {
      state_ = {state_.orders, state_.snapshot + 1, 0, 0};
      on_snapshot();
    } else {
      deliver();
    }
    if (state_.orders > 0) forget_finished();
  }
}

bool Matcher::book_is_fresh() const {
  return state_.snapshot > 0 && now_ - tape_.snapshots.times[state_.snapshot - 1] <= model_.max_age;
}

/// Of the newest snapshot, or 0 if it lacks a side.
double Matcher::mid_price() const {
  const double bid = tape_.level(state_.snapshot - 1, 1, 0).price;
  const double ask = tape_.level(state_.snapshot - 1, -1, 0).price;
  return bid > 0 && ask > 0 ? (bid + ask) / 2 : 0;
}

/// Quotes that the market has since gone through are gone, and only the next snapshot tells what
/// took their place.
bool Matcher::can_meet_book(const trading::Order& order) const {
  if (!book_is_fresh()) return false;
  const auto [asks, bids] = model_.overtaken[state_.snapshot - 1];
  if (now_ < std::min(asks, bids)) return true;
  const double side = side_of(order);
  return side == 0 || now_ < (side > 0 ? asks : bids);
}

void Matcher::deliver() {
  for (SentOrder& sent : orders()) {
    if (sent.stage == OrderStage::travelling && sent.arrives <= now_) {
      sent.stage = sent.order.has_stop() ? OrderStage::awaiting_stop : OrderStage::awaiting_book;
      if (sent.stage == OrderStage::awaiting_book && can_meet_book(sent.order)) {
        meet_book(sent);
      } else if (sent.order.lifetime == ENVRACK_LIFETIME_IMMEDIATE_OR_CANCEL) {
        lapse(sent, ENVRACK_REASON_NO_LIQUIDITY);
      }
    }
    const bool works = sent.stage != OrderStage::finished && sent.stage != OrderStage::travelling;
    if (works && sent.cancel_arrives <= now_) end_cancelled(sent);
  }
}

/// Visits one side's resting orders, by price and then by age.
template <class Visit>
void Matcher::each_resting(double side, const Visit& visit) {
  double done = unknown;
  while (state_.orders > 0) {
    double best = -unknown;
    const auto rank = [&](const SentOrder& sent) {
      const bool rests = sent.stage == OrderStage::resting && sent.order.size * side > 0;
      return rests ? side * sent.order.limit : -unknown;
    };
    for (const SentOrder& sent : orders()) {
      if (rank(sent) < done) best = std::max(best, rank(sent));
    }
    if (best == -unknown) return;
    for (SentOrder& sent : orders()) {
      if (rank(sent) == best) visit(sent);
    }
    done = best;
  }
}

/// Visits what is left of the newest snapshot for a buyer or a seller, from the best price up to
/// `limit` (0 for none), for as long as `visit` returns true.
template <class Visit>
void Matcher::each_offer(double side, double limit, const Visit& visit) const {
  double used = taken(side);
  for (std::size_t depth = 0; depth < tape_.depth(); ++depth) {
    const PriceLevel level = tape_.level(state_.snapshot - 1, -side, depth);
    const double left = level.amount - used;
    used = std::max(-left, 0.);
    if (left <= slack * level.amount) continue;
    if (limit > 0 && advantage(side, level.price, limit) < 0) return;
    if (!visit(PriceLevel{level.price, left})) return;
  }
}

/// The size at a price on the bids (side 1) or the asks. Beyond the last level nobody can tell.
double Matcher::displayed(double side, double price) const {
  for (std::size_t depth = 0; depth < tape_.depth(); ++depth) {
    const PriceLevel level = tape_.level(state_.snapshot - 1, side, depth);
    const double beyond = advantage(side, level.price, price);
    if (level.amount > 0 && beyond >= 0) return beyond == 0 ? level.amount : 0;
  }
  return unknown;
}

void Matcher::on_trade(const PriceLevel& trade) {
  for (const double side : {1, -1}) {
    double own = 0;  // What this lane's better or older orders took of it.
    each_resting(side, [&](SentOrder& sent) {
      const double beyond = advantage(side, trade.price, sent.order.limit);
      if (beyond < 0) return;
      liquidate_before(sent, trade.price);
      const double offered = trade.amount - own;
      const double queued = beyond > 0 ? 0 : std::min(sent.ahead, offered);
      sent.ahead = beyond > 0 ? 0 : sent.ahead - queued;
      own += fill_resting(sent, offered - queued, beyond > 0);
    });
  }
  for (SentOrder& sent : orders()) {
    const double side = sign_of(sent.order.size);
    if (sent.stage == OrderStage::awaiting_stop && reaches(trade.price, sent.order.stop, side)) {
      sent.stage = OrderStage::awaiting_book;  // The last snapshot is from before the move.
    }
  }
  liquidate_at(trade.price);
}

void Matcher::on_snapshot() {
  const double middle = mid_price();
  for (const double side : {1, -1}) {
    each_resting(side, [&](SentOrder& sent) {
      sent.ahead = std::min(sent.ahead, displayed(side, sent.order.limit));
      double crossing = 0;
      each_offer(side, sent.order.limit, [&](const PriceLevel& offer) {
        crossing += offer.amount;
        return true;
      });
      if (crossing > 0 && middle > 0) liquidate_before(sent, middle);
      taken(side) += fill_resting(sent, crossing, true);
    });
  }
  if (middle > 0) liquidate_at(middle);
  for (SentOrder& sent : orders()) {
    if (sent.stage == OrderStage::awaiting_book) meet_book(sent);
  }
}

void Matcher::meet_book(SentOrder& sent) {
  const trading::TaggedOrder& order = sent.order;
  if (order.post_only()) {
    each_offer(sign_of(order.size), order.limit, [&](const PriceLevel&) {
      lapse(sent, ENVRACK_REASON_POST_ONLY);
      return false;
    });
    if (sent.stage == OrderStage::finished) return;
  }
  double change = size_up(sent);
  if (order.is_target() && held() * (held() + change) < 0) {
    // Closing costs a fee, which changes what the target comes to.
    sent.left = std::abs(held());
    take(sent, sign_of(change));
    if (sent.stage == OrderStage::finished) return;
    if (held() != 0) return lapse(sent, ENVRACK_REASON_NO_LIQUIDITY);
    change = size_up(sent);
  }
  if (change == 0) {
    sent.stage = OrderStage::finished;
    if (!order.is_target() || (held() == 0 && order.size != 0))
      lapse(sent, ENVRACK_REASON_UNAFFORDABLE);
    return;
  }
  sent.left = std::abs(change);
  sent.slice = (order.display > 0 ? order.display : 1) * sent.left;
  take(sent, sign_of(change));
  if (sent.stage == OrderStage::finished) return;
  if (sent.left == 0) {
    sent.stage = OrderStage::finished;
  } else if (!order.has_limit()) {
    lapse(sent, ENVRACK_REASON_NO_LIQUIDITY);
  } else if (order.lifetime == ENVRACK_LIFETIME_IMMEDIATE_OR_CANCEL) {
    lapse(sent, ENVRACK_REASON_EXPIRED);
  } else {
    rest(sent, sign_of(change));
  }
}

/// What `quantity` would cost a unit in the newest snapshot. What that cannot supply counts at
/// `limit`, or with none at the last level, or with no level at `otherwise`.
double Matcher::average_price(double side, double quantity, double limit, double otherwise) const {
  double cost = 0;
  double wanted = quantity;
  double last = otherwise;
  each_offer(side, limit, [&](const PriceLevel& offer) {
    const double part = std::min(wanted, offer.amount);
    cost += part * offer.price;
    wanted -= part;
    last = offer.price;
    return wanted > 0;
  });
  return (cost + wanted * (limit > 0 ? limit : last)) / quantity;
}

/// What an order's size must leave room for.
double Matcher::highest_fee(const trading::Order& order) const {
  return std::max(fee_rate(model_.fees.taker), order.has_limit() ? fee_rate(model_.fees.maker) : 0);
}

/// 1 if the order buys, -1 if it sells, and 0 for a target that is met.
double Matcher::side_of(const trading::Order& order) const {
  if (!order.is_target()) return sign_of(order.size);
  return sign_of(
      books_.wanted_quantity(order, &model_.closes[bar_ - 1], highest_fee(order), {0, 0}));
}

/// The signed quantity that the order comes to, at the average price that it would get.
double Matcher::size_up(const SentOrder& sent) const {
  const trading::Order& order = sent.order;
  const double fee = highest_fee(order);
  const auto change_at = [&](double price) {
    return books_.wanted_quantity(order, &price, fee, {0, 0});
  };
  const double side = side_of(order);
  double price = order.has_limit() ? order.limit : model_.closes[bar_ - 1];
  double quantity = std::abs(change_at(price));
  // The size sets the price and the price the size, but only weakly, so this settles at once.
  for (int round = 0; round < 6 && quantity > 0; ++round) {
    const double before = price;
    price = average_price(side, quantity, order.has_limit() ? order.limit : 0, price);
    quantity = std::max(side * change_at(price), 0.);
    if (price == before) break;
  }
  const bool trifle = order.unit == ENVRACK_UNIT_TARGET_FRACTION &&
                      model_.band.suppresses(held(), side * quantity, price);
  return trifle ? 0 : side * quantity;
}

void Matcher::take(SentOrder& sent, double side) {
  each_offer(side, sent.order.has_limit() ? sent.order.limit : 0, [&](const PriceLevel& offer) {
    taken(side) += fill(sent, side, offer.amount, offer.price, false);
    return sent.left > 0 && sent.stage != OrderStage::finished;
  });
}

void Matcher::rest(SentOrder& sent, double side) {
  // With no tick, a price between levels may not exist, and would jump the queue for nothing.
  const bool snaps = !model_.tick && sent.last_traded == 0;
  for (std::size_t depth = 0; snaps && depth < tape_.depth(); ++depth) {
    const PriceLevel level = tape_.level(state_.snapshot - 1, side, depth);
    if (level.amount == 0 || advantage(side, level.price, sent.order.limit) < 0) continue;
    sent.order.limit = level.price;
    break;
  }
  sent.stage = OrderStage::resting;
  sent.shown = std::min(sent.slice, sent.left);
  sent.ahead = displayed(side, sent.order.limit);
}

/// Returns what it traded. Once the price has gone `through` it, no one is ahead of a refill.
double Matcher::fill_resting(SentOrder& sent, double offered, bool through) {
  const double side = sign_of(sent.order.size);
  if (offered <= slack * sent.slice) return 0;
  // The last slice takes what rounding has left over.
  const bool all = through || sent.left <= sent.shown * (1 + slack);
  const double traded =
      fill(sent, side, all ? offered : std::min(offered, sent.shown), sent.order.limit, true);
  if (sent.left == 0) sent.stage = OrderStage::finished;
  sent.shown -= traded;
  if (sent.shown <= slack * sent.slice) {
    sent.shown = std::min(sent.slice, sent.left);
    sent.ahead = through ? 0 : displayed(side, sent.order.limit);
  }
  return traded;
}

/// Trades up to `quantity`, and ends the order if the account allows no more. Returns how much.
double Matcher::fill(SentOrder& sent, double side, double quantity, double price, bool maker) {
  const double rate = fee_rate(maker ? model_.fees.maker : model_.fees.taker);
  const auto book = [&](double part) {
    if (part <= 0) return;
    books_.fill({0, side * part, price, 1, part * (price * rate),
                 trading::fill_cause(sent.order.type, sent.order.display > 0), now_, sent.order.id,
                 mid_price()});
    if (sent.last_traded != bar_) books_.count_filled_order();
    sent.last_traded = bar_;
  };
  const double before = sent.left;
  quantity = std::min(quantity, before);
  // An exit that was worked in many parts must not leave, or overshoot by, their rounding.
  const double position = std::max(-side * held(), 0.);
  if (std::abs(quantity - position) <= slack * sent.slice && position > 0) quantity = position;
  const double closing = std::min(quantity, position);
  book(closing);

  const double wanted = quantity - closing;
  const double opening = side * books_.allowed_quantity(sent.order, side * wanted, &price, rate);
  book(opening);
  const bool falls_short = wanted - opening > 1e-6 * std::max(before, sent.slice);
  sent.left = before - quantity > slack * sent.slice ? before - quantity : 0;
  const bool has_reduced_all = sent.order.reduce_only() && sent.left > 0 && held() == 0;
  if (falls_short || has_reduced_all) lapse(sent, books_.reason_for_cut(sent.order, side));
  return closing + opening;
}

/// A forced exit is a market order, so it does no better than the book would let one.
void Matcher::liquidate_at(double price) {
  if (!books_.must_liquidate(0, price)) return;
  const double side = -sign_of(held());
  if (book_is_fresh()) {
    price = side * std::max(side * price, side * average_price(side, std::abs(held()), 0, price));
  }
  books_.liquidate(0, price, fee_rate(model_.fees.taker), now_);
}

/// On its way to `price` the market passes the liquidation price before an order that lies beyond.
void Matcher::liquidate_before(const SentOrder& sent, double price) {
  if (held() * sent.order.size > 0 && books_.must_liquidate(0, sent.order.limit)) {
    liquidate_at(price);
  }
}

}  // namespace envrack::order_book
