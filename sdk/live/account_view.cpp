#include "account_view.hpp"

#include <algorithm>
#include <envrack/trading/bars.hpp>
#include <envrack/trading/bookkeeper.hpp>

namespace envrack::live {
namespace {

trading::TaggedOrder as_shown(const OpenOrder& order, const Holding& held) {
  const Ticket& ticket = order.ticket;
  const Decimal change = ticket.buys ? order.left() : -order.left();
  const bool limited = ticket.limit.positive();
  return {
      {.size = (order.is_target ? held.position + change : change).number(),
       .unit = order.is_target ? ENVRACK_UNIT_TARGET_QUANTITY : ENVRACK_UNIT_QUANTITY,
       .asset = static_cast<std::int64_t>(ticket.symbol),
       .type = ticket.on_close          ? ENVRACK_ORDER_MARKET_ON_CLOSE
               : ticket.stop.positive() ? (limited ? ENVRACK_ORDER_STOP_LIMIT : ENVRACK_ORDER_STOP)
               : limited                ? ENVRACK_ORDER_LIMIT
                                        : ENVRACK_ORDER_MARKET,
       .limit = ticket.limit.number(),
       .stop = ticket.stop.number()},
      order.id,
      order.flags};
}

}  // namespace

AccountView::AccountView(Setup& setup, const Mandate& mandate, const Table& bars)
    : account_(setup, mandate.abilities(), mandate.settings.leverage),
      working_(trading::WorkingOrders::declare(setup, most_open_orders)),
      bars_(bars) {
  const auto level = [&](const Signal& signal) {
    return setup.declare<double>(trading::with_symbol_axis(signal, account_.symbols));
  };
  working_stop_loss_ = level({"working_stop_loss", "The bracket's stop, or 0"});
  working_take_profit_ = level({"working_take_profit", "The bracket's target, or 0"});
}

CurrentBar AccountView::moment(const Lanes& lanes, bool has_closed) const {
  const std::size_t row = trading::bar_row(lanes, account_.bar, 0, bars_.rows());
  const std::size_t width = account_.symbols.size();
  const auto closes = bars_.values("close").subspan(row * width, width);
  return {.time = bars_.known_at()[row],
          .bar_start = bars_.stamps()[row] + (has_closed ? 0 : 1),
          .closes = {closes.begin(), closes.end()},
          .newest = row + 1 == bars_.rows(),
          .is_daily = bars_.period() >= kit::day};
}

void AccountView::deliver(const Lanes& lanes, const std::vector<News>& all,
                          Counted& counted) const {
  // This accounting forgives no loss. What a venue does forgive is in its fills.
  const auto accounting = trading::Accounting::paid_in_full();
  const trading::Bookkeeper books(account_, accounting, lanes, 0);
  const trading::OrderReports& reports = account_.reports;
  if (counted.step != lanes.step()[0]) counted = {lanes.step()[0]};
  for (const News& news : all) {
    const std::size_t symbol = news.symbol;
    switch (news.kind) {
      case News::Kind::fill:
        if (news.text == "liquidation") {
          lanes[account_.liquidations][0] += counted.liquidations.insert(symbol).second ? 1 : 0;
        } else if (counted.fills.emplace(symbol, news.order).second) {
          books.count_filled_order();
        }
        books.fill({.asset = symbol,
                    .quantity = news.position - books.position(symbol).quantity,
                    .price = news.price,
                    .fee = news.paid,
                    .cause = news.text.c_str(),
                    .time = news.time,
                    .order = news.order});
        break;
      case News::Kind::fee:
        lanes[account_.fees][0] += news.paid;
        lanes[account_.trade_profit][symbol] -= news.paid;
        lanes[account_.position][symbol] = news.position;
        break;
      case News::Kind::charge:
        books.charge(symbol, news.paid, news.text.c_str(), news.time);
        // One that comes after the position has gone is no part of the next round trip.
        if (news.position == 0) lanes[account_.trade_profit][symbol] = 0;
        break;
      case News::Kind::rejected:
        reports.rejected(lanes, 0, symbol, news.reason, news.text, news.order);
        break;
      case News::Kind::trimmed:
        reports.trimmed(lanes, 0, symbol, news.reason, news.text, news.order);
        break;
      case News::Kind::cancelled:
        reports.cancelled(lanes, 0, symbol, news.reason, news.order);
        break;
    }
  }
}

void AccountView::show(const Lanes& lanes, const Broker& broker) const {
  const Strategy& strategy = broker.strategy();
  const auto row = lanes[account_.bar][0];
  const auto stamps = bars_.stamps();
  lanes[account_.cash][0] = strategy.cash();
  lanes[account_.open_orders][0] = 0;
  for (std::size_t symbol = 0; symbol < strategy.symbols(); ++symbol) {
    const Holding& held = strategy.book.holdings[symbol];
    const auto opened =
        std::lower_bound(stamps.begin(), stamps.end(), held.opened_at) - stamps.begin();
    lanes[account_.position][symbol] = strategy.position(symbol);
    lanes[account_.entry_price][symbol] = held.entry_price;
    lanes[account_.holding_time][symbol] =
        strategy.is_flat(symbol) ? 0 : std::max<std::int64_t>(row + 1 - opened, 0);
    lanes[working_stop_loss_][symbol] = held.stop_level.number();
    lanes[working_take_profit_][symbol] = held.target_level.number();
    show_orders(lanes, broker, symbol);
  }
  trading::Bookkeeper(account_, strategy.mandate.accounting, lanes, 0)
      .mark(strategy.moment.closes.data());
  // The venue's own price, where it is the nearer one.
  for (std::size_t symbol = 0; symbol < strategy.balances.symbols.size(); ++symbol) {
    double& shown = lanes[account_.liquidation_price][symbol];
    const double real = strategy.balances.symbols[symbol].liquidation_price;
    const double position = strategy.position(symbol);
    if (position != 0 && real > 0 && (shown == 0 || position * (real - shown) > 0)) shown = real;
  }
}

void AccountView::show_orders(const Lanes& lanes, const Broker& broker, std::size_t symbol) const {
  const StrategyBook& book = broker.strategy().book;
  std::vector<trading::TaggedOrder> shown;
  for (const OpenOrder& order : book.orders) {
    if (order.ticket.symbol == symbol && !order.is_exit()) {
      shown.push_back(as_shown(order, book.holdings[symbol]));
    }
  }
  for (const OrderQueue::Waiting& one : broker.waiting()) {
    if (one.symbol() != symbol) continue;
    // A reversed target shows once, as all that it asks for.
    if (one.has_closed && one.order.is_target()) {
      std::erase_if(shown, [&](const auto& order) { return order.id == one.order.id; });
    }
    shown.push_back(one.order);
  }
  const std::size_t count = std::min(shown.size(), working_.capacity());
  for (std::size_t index = 0; index < count; ++index) working_.set(lanes, 0, index, shown[index]);
  working_.keep(lanes, 0, symbol, count);
  lanes[account_.open_orders][0] += static_cast<std::int64_t>(count);
}

}  // namespace envrack::live
