#include "matcher.hpp"

#include <algorithm>
#include <array>
#include <limits>

namespace envrack::order_book {
namespace {

using kit::sign_of;

constexpr std::int64_t never = std::numeric_limits<std::int64_t>::max();
constexpr double unknown = std::numeric_limits<double>::infinity();
constexpr double slack = 1e-9;  // Relative differences below this come from rounding.

/// 1 if, to a buyer (side 1) or a seller (-1), `price` is better than `limit`; 0 if it is the same.
double advantage(double side, double price, double limit) {
  return std::abs(price - limit) <= trading::rounding * limit ? 0 : side * sign_of(limit - price);
}

const char* cause_of(const trading::Order& order) {
  constexpr std::array names{"market", "limit", "stop", "stop_limit"};
  return order.display > 0 ? "iceberg" : names[order.type];
}

std::size_t known_by(const Rows& rows, std::int64_t time) {
  return std::upper_bound(rows.times.begin(), rows.times.end(), time) - rows.times.begin();
}

std::int64_t time_of(const Rows& rows, std::size_t index) {
  return index < rows.times.size() ? rows.times[index] : never;
}

}  // namespace

Matcher::Matcher(const Model& model, const Lanes& lanes, std::size_t lane)
    : model_(model),
      tape_(model.tape),
      lanes_(lanes),
      lane_(lane),
      books_(model.account, model.ledger, lanes, lane),
      desk_(lanes[model.desk][lane]),
      working_(lanes[model.working] + lane * model.max_open_orders),
      bar_(static_cast<std::int64_t>(
          trading::bar_row(lanes, model.account.bar, lane, model.bar_ends.size(), 1))),
      now_(model.bar_ends[bar_ - 1]) {}

void Matcher::play() {
  for (std::size_t index = 0; index < model_.orders.count(lanes_, lane_); ++index) {
    receive(model_.orders.get(lanes_, lane_, index));
  }
  follow_tape(model_.bar_ends[bar_]);
  now_ = model_.bar_ends[bar_];
  const double* close = lanes_[model_.price] + lane_;
  liquidate_at(*close);
  books_.close_bar(close);
  books_.of_lane(model_.account.open_orders) = static_cast<std::int64_t>(desk_.orders);
}

void Matcher::receive(const trading::Order& order) {
  const auto reject = [&](int reason) {
    model_.account.reports.rejected(lanes_, lane_, 0, reason);
  };
  if (!order.valid(1)) return reject(ENVRACK_REASON_INVALID);
  if (order.type == ENVRACK_ORDER_CANCEL) return cancel(ENVRACK_REASON_CANCELLED, false);
  if (order.type == ENVRACK_ORDER_MARKET_ON_CLOSE || order.lifetime == ENVRACK_LIFETIME_DAY ||
      order.stop_loss != 0 || order.take_profit != 0) {
    return reject(ENVRACK_REASON_VENUE);
  }
  if (order.is_target()) cancel(ENVRACK_REASON_REPLACED, true);
  if (order.size == 0 && (!order.is_target() || (held() == 0 && desk_.orders == 0))) return;
  if (desk_.orders == model_.max_open_orders) return reject(ENVRACK_REASON_TOO_MANY_ORDERS);
  Working& working = working_[desk_.orders++] = {};
  working.order = order;
  working.arrives = kit::saturating_add(now_, model_.latency);
  working.cancel_arrives = never;
  if (order.has_limit() && model_.tick > 0) {
    const double side = sign_of(order.size);
    working.order.limit = side * std::floor(side * order.limit / model_.tick + 1e-6) * model_.tick;
    if (working.order.limit <= 0) lapse(working, ENVRACK_REASON_TOO_SMALL);
  }
  forget_finished();
}

void Matcher::cancel(int reason, bool targets_only) {
  for (Working& working : orders()) {
    if (working.cancel_arrives != never || (targets_only && !working.order.is_target())) continue;
    working.cancel_arrives = kit::saturating_add(now_, model_.latency);
    working.cancel_reason = reason;
    if (model_.latency > 0) continue;
    working.stage = Stage::finished;  // At once, so that its place is free for the next order.
    model_.account.reports.cancelled(lanes_, lane_, 0, reason);
  }
  forget_finished();
}

/// At one instant trades come first, then the snapshot, and then whatever this lane sent.
void Matcher::follow_tape(std::int64_t end) {
  const auto at_stake = [&] {
    return desk_.orders > 0 ||
           model_.ledger.liquidation_price(books_.position(0), books_.cash()) > 0;
  };
  if (!at_stake()) return;
  std::size_t trade = known_by(tape_.trades, now_);
  const std::size_t known = known_by(tape_.snapshots, now_);
  if (known != desk_.snapshot) desk_ = {desk_.orders, known, 0, 0};
  while (at_stake()) {
    std::int64_t message = never;
    for (const Working& working : orders()) {
      const bool travels = working.stage == Stage::travelling;
      message = std::min(message, travels ? working.arrives : working.cancel_arrives);
    }
    const std::int64_t next_trade = time_of(tape_.trades, trade);
    const std::int64_t next_snapshot = time_of(tape_.snapshots, desk_.snapshot);
    now_ = std::min({next_trade, next_snapshot, message});
    if (now_ > end) return;
    if (now_ == next_trade) {
      on_trade(tape_.trade(trade++));
    } else if (now_ == next_snapshot) {
      desk_ = {desk_.orders, desk_.snapshot + 1, 0, 0};
      on_snapshot();
    } else {
      deliver();
    }
    forget_finished();
  }
}

void Matcher::deliver() {
  const bool fresh =
      desk_.snapshot > 0 && now_ - tape_.snapshots.times[desk_.snapshot - 1] <= model_.max_age;
  for (Working& working : orders()) {
    if (working.stage == Stage::travelling && working.arrives <= now_) {
      working.stage = working.order.has_stop() ? Stage::awaiting_stop : Stage::awaiting_book;
      if (working.stage == Stage::awaiting_book && fresh) {
        meet_book(working);
      } else if (working.order.lifetime == ENVRACK_LIFETIME_IMMEDIATE_OR_CANCEL) {
        lapse(working, ENVRACK_REASON_NO_LIQUIDITY);
      }
    }
    if (working.stage == Stage::finished || working.stage == Stage::travelling ||
        working.cancel_arrives > now_) {
      continue;
    }
    working.stage = Stage::finished;
    model_.account.reports.cancelled(lanes_, lane_, 0, static_cast<int>(working.cancel_reason));
  }
}

/// Visits one side's resting orders, by price and then by age.
template <class Visit>
void Matcher::each_resting(double side, const Visit& visit) {
  double done = unknown;
  while (true) {
    double best = -unknown;
    const auto rank = [&](const Working& working) {
      const bool rests = working.stage == Stage::resting && working.order.size * side > 0;
      return rests ? side * working.order.limit : -unknown;
    };
    for (const Working& working : orders()) {
      if (rank(working) < done) best = std::max(best, rank(working));
    }
    if (best == -unknown) return;
    for (Working& working : orders()) {
      if (rank(working) == best) visit(working);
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
    const Quote level = tape_.level(desk_.snapshot - 1, -side, depth);
    const double left = level.amount - used;
    used = std::max(-left, 0.);
    if (left <= slack * level.amount) continue;
    if (limit > 0 && advantage(side, level.price, limit) < 0) return;
    if (!visit(Quote{level.price, left})) return;
  }
}

/// The size at a price on the bids (side 1) or the asks. Beyond the last level nobody can tell.
double Matcher::displayed(double side, double price) const {
  for (std::size_t depth = 0; depth < tape_.depth(); ++depth) {
    const Quote level = tape_.level(desk_.snapshot - 1, side, depth);
    const double beyond = advantage(side, level.price, price);
    if (level.amount > 0 && beyond >= 0) return beyond == 0 ? level.amount : 0;
  }
  return unknown;
}

void Matcher::on_trade(const Quote& trade) {
  for (const double side : {1, -1}) {
    double own = 0;  // What this lane's better or older orders took of it.
    each_resting(side, [&](Working& working) {
      const double beyond = advantage(side, trade.price, working.order.limit);
      if (beyond < 0) return;
      const double reaches = trade.amount - own;
      const double queued = beyond > 0 ? 0 : std::min(working.ahead, reaches);
      working.ahead = beyond > 0 ? 0 : working.ahead - queued;
      own += fill_resting(working, reaches - queued, beyond > 0);
    });
  }
  for (Working& working : orders()) {
    const double side = sign_of(working.order.size);
    if (working.stage == Stage::awaiting_stop &&
        advantage(side, trade.price, working.order.stop) <= 0) {
      working.stage = Stage::awaiting_book;  // The last snapshot is from before the move.
    }
  }
  liquidate_at(trade.price);
}

void Matcher::on_snapshot() {
  for (const double side : {1, -1}) {
    each_resting(side, [&](Working& working) {
      working.ahead = std::min(working.ahead, displayed(side, working.order.limit));
      double crossing = 0;
      each_offer(side, working.order.limit, [&](const Quote& offer) {
        crossing += offer.amount;
        return true;
      });
      taken(side) += fill_resting(working, crossing, true);
    });
  }
  for (Working& working : orders()) {
    if (working.stage == Stage::awaiting_book) meet_book(working);
  }
}

void Matcher::meet_book(Working& working) {
  const trading::Order& order = working.order;
  double change = size_up(working);
  if (order.is_target() && held() * (held() + change) < 0) {
    // Closing costs a fee, which changes what the target comes to.
    working.left = std::abs(held());
    take(working, sign_of(change));
    if (working.stage == Stage::finished) return;
    if (held() != 0) return lapse(working, ENVRACK_REASON_NO_LIQUIDITY);
    change = size_up(working);
  }
  if (change == 0) {
    working.stage = Stage::finished;
    if (!order.is_target() || (held() == 0 && order.size != 0))
      lapse(working, ENVRACK_REASON_UNAFFORDABLE);
    return;
  }
  working.left = std::abs(change);
  working.slice = (order.display > 0 ? order.display : 1) * working.left;
  take(working, sign_of(change));
  if (working.stage == Stage::finished) return;
  if (working.left == 0) {
    working.stage = Stage::finished;
  } else if (!order.has_limit()) {
    lapse(working, ENVRACK_REASON_NO_LIQUIDITY);
  } else if (order.lifetime == ENVRACK_LIFETIME_IMMEDIATE_OR_CANCEL) {
    lapse(working, ENVRACK_REASON_EXPIRED);
  } else {
    rest(working, sign_of(change));
  }
}

/// The signed quantity that the order comes to, at the average price that it would get.
double Matcher::size_up(const Working& working) const {
  const trading::Order& order = working.order;
  const double fee = std::max(model_.taker_fee, order.has_limit() ? model_.maker_fee : 0);
  const trading::Sizer sizer{order.unit, order.size};
  const auto change_at = [&](double price) {
    return sizer.change(held(), books_.cash() + model_.ledger.worth(books_.position(0), price, 1.),
                        trading::buying_power(model_.leverage, fee), price);
  };
  const double last_close = model_.closes[bar_ - 1];
  const double side = order.is_target() ? sign_of(change_at(last_close)) : sign_of(order.size);
  double price = order.has_limit() ? order.limit : last_close;
  double quantity = std::abs(change_at(price));
  // The size sets the price and the price the size, but only weakly, so this settles at once.
  for (int round = 0; round < 6 && quantity > 0; ++round) {
    double cost = 0;
    double wanted = quantity;
    double last = price;
    each_offer(side, order.has_limit() ? order.limit : 0, [&](const Quote& offer) {
      const double part = std::min(wanted, offer.amount);
      cost += part * offer.price;
      wanted -= part;
      last = offer.price;
      return wanted > 0;
    });
    price = (cost + wanted * (order.has_limit() ? order.limit : last)) / quantity;
    quantity = std::max(side * change_at(price), 0.);
  }
  const bool trifle = order.unit == ENVRACK_UNIT_TARGET_FRACTION &&
                      model_.band.holds(held(), side * quantity, price);
  return trifle ? 0 : side * quantity;
}

void Matcher::take(Working& working, double side) {
  each_offer(side, working.order.has_limit() ? working.order.limit : 0, [&](const Quote& offer) {
    taken(side) += fill(working, side, offer.amount, offer.price, false);
    return working.left > 0 && working.stage != Stage::finished;
  });
}

void Matcher::rest(Working& working, double side) {
  // With no tick, a price between levels may not exist, and would jump the queue for nothing.
  const bool snaps = model_.tick == 0 && working.last_traded == 0;
  for (std::size_t depth = 0; snaps && depth < tape_.depth(); ++depth) {
    const Quote level = tape_.level(desk_.snapshot - 1, side, depth);
    if (level.amount == 0 || advantage(side, level.price, working.order.limit) < 0) continue;
    working.order.limit = level.price;
    break;
  }
  working.stage = Stage::resting;
  working.shown = std::min(working.slice, working.left);
  working.ahead = displayed(side, working.order.limit);
}

/// Returns what it traded. Once the price has gone `through` it, no one is ahead of a refill.
double Matcher::fill_resting(Working& working, double offered, bool through) {
  const double side = sign_of(working.order.size);
  if (offered <= slack * working.slice) return 0;
  // The last slice takes what rounding has left over.
  const bool all = through || working.left <= working.shown * (1 + slack);
  const double traded = fill(working, side, all ? offered : std::min(offered, working.shown),
                             working.order.limit, true);
  if (working.left == 0) working.stage = Stage::finished;
  working.shown -= traded;
  if (working.shown <= slack * working.slice) {
    working.shown = std::min(working.slice, working.left);
    working.ahead = through ? 0 : displayed(side, working.order.limit);
  }
  return traded;
}

/// Trades up to `quantity`, and ends the order if the account allows no more. Returns how much.
double Matcher::fill(Working& working, double side, double quantity, double price, bool maker) {
  const double fee = price * (maker ? model_.maker_fee : model_.taker_fee);
  const auto book = [&](double part) {
    if (part <= 0) return;
    books_.fill({0, side * part, price, 1, part * fee, cause_of(working.order), now_});
    if (working.last_traded != bar_) books_.count_filled_order();
    working.last_traded = bar_;
  };
  const double before = working.left;
  quantity = std::min(quantity, before);
  // An exit that was worked in many parts must not leave, or overshoot by, their rounding.
  const double position = std::max(-side * held(), 0.);
  if (std::abs(quantity - position) <= slack * working.slice && position > 0) quantity = position;
  const double closing = std::min(quantity, position);
  book(closing);

  const double wanted = quantity - closing;
  const bool forbidden = side < 0 && !model_.shorts;
  const double most = forbidden ? 0 : books_.cash() / (model_.ledger.posted(side, price, 1.) + fee);
  const double opening = most > slack * wanted ? std::min(wanted, most) : 0;
  book(opening);
  const bool falls_short = wanted - opening > 1e-6 * std::max(before, working.slice);
  working.left = before - quantity > slack * working.slice ? before - quantity : 0;
  if (falls_short)
    lapse(working, forbidden ? ENVRACK_REASON_NO_SHORT : ENVRACK_REASON_UNAFFORDABLE);
  return closing + opening;
}

void Matcher::liquidate_at(double price) {
  const double level = model_.ledger.liquidation_price(books_.position(0), books_.cash());
  if (level <= 0 || sign_of(held()) * (price - level) > 0) return;
  const double fee = std::abs(held()) * price * model_.taker_fee;
  books_.fill({0, -held(), price, 1, fee, "liquidation", now_});
  ++books_.of_lane(model_.account.liquidations);
}

void Matcher::lapse(Working& working, int reason) {
  working.stage = Stage::finished;
  if (working.last_traded != 0) {
    model_.account.reports.trimmed(lanes_, lane_, 0, reason);
  } else {
    model_.account.reports.rejected(lanes_, lane_, 0, reason);
  }
}

void Matcher::forget_finished() {
  const std::span<Working> all = orders();
  const auto end = std::remove_if(all.begin(), all.end(), [](const Working& working) {
    return working.stage == Stage::finished;
  });
  std::fill(end, all.end(), Working{});
  desk_.orders = end - all.begin();
}

}  // namespace envrack::order_book
