// The order of events in a bar.
#include "engine.hpp"

#include <envrack/trading/bars.hpp>

#include "pricing.hpp"

namespace envrack::simulated {

using kit::sign_of;

constexpr double endless = std::numeric_limits<double>::infinity();

Engine::Engine(const Model& model, const Lanes& lanes, std::size_t lane)
    : model_(model),
      settings_(model.settings),
      market_(model.market),
      lanes_(lanes),
      lane_(lane),
      books_(model.account, model.settings.ledger, lanes, lane),
      desks_(lanes[model.desks] + lane * market_.width),
      working_(lanes[model.working] + lane * market_.width * settings_.max_open_orders),
      row_(trading::bar_row(lanes, model.account.bar, lane, market_.bars.rows())) {}

void Engine::reset() {
  const double range = settings_.most_cash - settings_.least_cash;
  books_.open(settings_.least_cash + (range > 0 ? range * lanes_.random(lane_).uniform() : 0));
  if (!model_.account.point_value) return;
  for (std::size_t asset = 0; asset < market_.width; ++asset) {
    books_.of_asset(model_.account.point_value, asset) =
        market_.point(asset, row_, market_.close[market_.cell(row_, asset)]);
  }
}

void Engine::play() {
  if (row_ == 0) trading::refuse_bar(lane_, 0, 1, market_.bars.rows());
  stand_at(Moment::last_close);
  // Only now is it known that the last bar was the last of its day.
  bool day_ended = false;
  for (std::size_t asset = 0; asset < market_.width; ++asset) {
    if (settings_.volume_share == 0 && settings_.fills_at_close) desks_[asset].room = endless;
    for (Working& order : orders_of(asset)) {
      order.visited = false;
      day_ended = day_ended || order.day_end <= market_.starts[row_];
    }
  }
  if (day_ended || settings_.fills_at_close) add_up();
  if (day_ended) sweep(true);
  for (std::size_t index = 0; index < model_.orders.count(lanes_, lane_); ++index) {
    receive(model_.orders.get(lanes_, lane_, index));
  }
  if (settings_.fills_at_close) sweep(false);
  if (model_.carry.any()) {
    model_.carry.charge(books_, settings_, market_, row_ - 1, market_.closes_at(row_ - 1),
                        market_.opens_at(row_));
  }
  open_bar();
  for (std::size_t asset = 0; asset < market_.width; ++asset) cross_bar(asset);
  close_bar();
}

void Engine::stand_at(Moment moment) {
  moment_ = moment;
  trading_row_ = moment == Moment::last_close ? row_ - 1 : row_;
  closed_row_ = moment == Moment::close ? row_ : row_ - 1;
  time_ = moment == Moment::open ? market_.opens_at(row_) : market_.closes_at(closed_row_);
  marks_ = (moment == Moment::open ? market_.open : market_.close) + market_.cell(trading_row_, 0);
}

void Engine::add_up() {
  totals_ = {};
  if (settings_.isolated) return;
  for (std::size_t asset = 0; asset < market_.width; ++asset) {
    const Totals share = share_of(asset, marks_[asset]);
    totals_.worth += share.worth;
    totals_.initial += share.initial;
    totals_.maintenance += share.maintenance;
  }
}

void Engine::receive(const trading::Order& order) {
  const auto asset = static_cast<std::size_t>(order.asset);
  const auto reject = [&](int reason) {
    model_.account.reports.rejected(lanes_, lane_, asset, reason);
  };
  if (!order.valid(market_.width)) {
    // A price offset from a symbol that has never traded is no fault of the action.
    const bool unlisted = asset < market_.width && marks_[asset] == 0;
    return reject(unlisted ? ENVRACK_REASON_NOT_TRADING : ENVRACK_REASON_INVALID);
  }
  if (order.type == ENVRACK_ORDER_CANCEL) return cancel(asset, ENVRACK_REASON_CANCELLED, false);
  if (order.is_target()) cancel(asset, ENVRACK_REASON_REPLACED, true);
  if (order.size == 0 && (!order.is_target() || (held(asset) == 0 && desks_[asset].orders == 0)))
    return;
  if (desks_[asset].orders == settings_.max_open_orders)
    return reject(ENVRACK_REASON_TOO_MANY_ORDERS);

  const double side = sign_of(order.size);
  const double tick = market_.assets[asset].tick;
  const double limit = order.has_limit() ? round_to(order.limit, tick, -side) : 0;
  const double stop = order.has_stop() ? round_to(order.stop, tick, side) : 0;
  if ((order.has_limit() && limit <= 0) || (order.has_stop() && stop <= 0)) {
    return reject(ENVRACK_REASON_TOO_SMALL);
  }
  const bool ends_with_day =
      order.lifetime == ENVRACK_LIFETIME_DAY || order.type == ENVRACK_ORDER_MARKET_ON_CLOSE;
  ++desks_[asset].orders;
  Working& working = orders_of(asset).back() = {};
  working.size = order.size;
  working.limit = limit;
  working.stop = stop;
  working.display = order.display;
  working.stop_loss = order.stop_loss;
  working.take_profit = order.take_profit;
  working.day_end = ends_with_day ? market_.day_end(row_, settings_.day_starts)
                                  : std::numeric_limits<std::int64_t>::max();
  working.unit = static_cast<std::uint8_t>(order.unit);
  working.type = static_cast<std::uint8_t>(order.type);
  working.lifetime = static_cast<std::uint8_t>(order.lifetime);
}

void Engine::cancel(std::size_t asset, int reason, bool targets_only) {
  for (Working& order : orders_of(asset)) {
    if (order.finished || (targets_only && !order.is_target())) continue;
    order.finished = true;
    model_.account.reports.cancelled(lanes_, lane_, asset, reason);
  }
  forget_finished(asset);
}

void Engine::open_bar() {
  if (market_.roll_from != nullptr) {
    for (std::size_t asset = 0; asset < market_.width; ++asset) roll(asset);
  }
  stand_at(Moment::open);
  add_up();
  call_margin();
  for (std::size_t asset = 0; asset < market_.width; ++asset) {
    const double volume = market_.volume[market_.cell(row_, asset)];
    Desk& desk = desks_[asset];
    desk.entered_inside = false;
    desk.room = settings_.volume_share > 0               ? settings_.volume_share * volume
                : volume > 0 || settings_.fills_at_close ? endless
                                                         : 0;
    if (!market_.assets[asset].has_volume) desk.room = endless;
    if (!tradable(asset)) desk.room = 0;
    exit_at_open(asset);
  }
  sweep(false);
}

/// Nobody knows the path within a bar. We take it to go against the position first, and give a
/// position that was entered on the way every chance to lose and only a sure one to win.
void Engine::cross_bar(std::size_t asset) {
  const Desk& desk = desks_[asset];
  if (!tradable(asset)) return;
  if (desk.orders == 0 && desk.stop_loss == 0 && desk.take_profit == 0 &&
      trigger_of_liquidation(asset) == 0)
    return;
  exit_at_open(asset);
  const std::size_t cell = market_.cell(row_, asset);
  const double low = market_.low[cell];
  const double high = market_.high[cell];
  const double nearer = high - marks_[asset] < marks_[asset] - low ? 1 : -1;
  const double first = held(asset) != 0 ? -sign_of(held(asset)) : nearer;
  follow_leg(asset, first);
  follow_leg(asset, -first);
  if (!desk.entered_inside) return;
  exit_against(asset, held(asset) > 0 ? low : high, 0);
  exit_in_favour(asset, market_.close[cell], 0);
}

/// Moves the price from the open to the high (1) or the low (-1), meeting each level in turn.
void Engine::follow_leg(std::size_t asset, double direction) {
  const Desk& desk = desks_[asset];
  const std::size_t cell = market_.cell(row_, asset);
  const double extreme = direction > 0 ? market_.high[cell] : market_.low[cell];
  while (true) {
    Working* next = nullptr;
    double level = extreme;
    for (Working& order : orders_of(asset)) {
      const double side = sign_of(order.size);
      const bool waits =
          order.awaits_stop() ? side == direction : order.has_limit() && side == -direction;
      if (order.finished || order.visited || !waits || !liquid(asset)) continue;
      const double at = order.awaits_stop() ? order.stop : level_for(asset, side, order.limit);
      if (direction * at < direction * level || (next == nullptr && at == level)) {
        next = &order;
        level = at;
      }
    }
    if (held(asset) * direction < 0) {
      if (exit_against(asset, level, 0)) continue;
    } else if (!desk.entered_inside) {
      exit_in_favour(asset, level, 0);
    }
    if (next == nullptr) return;
    if (!next->finished) meet_level(asset, *next, level);
  }
}

void Engine::close_bar() {
  stand_at(Moment::close);
  add_up();
  if (model_.carry.any()) {
    model_.carry.charge(books_, settings_, market_, row_, market_.opens_at(row_), time_);
  }
  const auto has_orders = [](const Desk& desk) { return desk.orders > 0; };
  if (std::any_of(desks_, desks_ + market_.width, has_orders)) sweep(true);
  for (std::size_t asset = 0; asset < market_.width; ++asset) settle(asset);
  call_margin();

  const trading::Account& account = model_.account;
  std::int64_t open_orders = 0;
  bool bracketed = false;
  for (std::size_t asset = 0; asset < market_.width; ++asset) {
    const Desk& desk = desks_[asset];
    forget_finished(asset);
    open_orders += desk.orders;
    bracketed = bracketed || desk.stop_loss != 0 || desk.take_profit != 0;
    if (account.point_value)
      books_.of_asset(account.point_value, asset) = point(asset, marks_[asset]);
  }
  books_.close_bar(marks_);
  for (std::size_t asset = 0; asset < market_.width && !settings_.isolated; ++asset) {
    books_.of_asset(account.liquidation_price, asset) = liquidation_price(asset);
  }
  books_.of_lane(account.open_orders) = open_orders;
  books_.of_lane(model_.involved) = open_orders > 0 || bracketed ? 1 : 0;
}

/// Ends an order that could not do all that it was sent to do.
void Engine::lapse(std::size_t asset, Working& order, int reason) {
  order.finished = true;
  if (order.started) {
    model_.account.reports.trimmed(lanes_, lane_, asset, reason);
  } else if (!is_needless(asset, order)) {
    model_.account.reports.rejected(lanes_, lane_, asset, reason);
  }
}

void Engine::forget_finished(std::size_t asset) {
  const std::span<Working> orders = orders_of(asset);
  const auto end = std::remove_if(orders.begin(), orders.end(),
                                  [](const Working& order) { return order.finished; });
  std::fill(end, orders.end(), Working{});  // Equal accounts give equal snapshots.
  desks_[asset].orders = static_cast<std::uint16_t>(end - orders.begin());
}

}  // namespace envrack::simulated
