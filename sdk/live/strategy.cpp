#include "strategy.hpp"

#include <array>
#include <cmath>
#include <envrack/kit/time.hpp>
#include <envrack/trading/account.hpp>

namespace envrack::live {

using kit::concat;

Strategy::Strategy(const Mandate& given)
    : mandate(given),
      rules(given.settings.symbols.size()),
      marks(given.settings.symbols.size()),
      journal_(given.journal, given.identity),
      has_book_(journal_.recovered().has_value()) {
  book = journal_.recovered().value_or(StrategyBook{.holdings = std::vector<Holding>(symbols())});
}

std::string Strategy::of(std::size_t symbol) const {
  return symbols() == 1 ? "" : " of " + name(symbol);
}

std::string Strategy::describe(const Ticket& ticket) const {
  return concat(ticket.buys ? "buy " : "sell ", ticket.quantity.text(), of(ticket.symbol),
                ticket.limit.positive() ? " at " + ticket.limit.text() : "",
                ticket.stop.positive() ? " with a stop at " + ticket.stop.text() : "",
                ticket.on_close ? " on the close" : "", " (", ticket.id, ")");
}

bool Strategy::is_flat(std::size_t symbol) const {
  const Holding& held = book.holdings[symbol];
  return size_of(held.position) < rules[symbol].min_quantity || held.entry_price == 0 ||
         (held.is_short() && mandate.profile.market == MarketType::spot);
}

double Strategy::position(std::size_t symbol) const {
  return is_flat(symbol) ? 0 : book.holdings[symbol].position.number();
}

double Strategy::cash() const {
  double total = book.cash.number();
  for (std::size_t symbol = 0; symbol < symbols(); ++symbol) {
    const Holding& held = book.holdings[symbol];
    const double quantity = held.position.number();
    total += is_flat(symbol) ? quantity * moment.closes[symbol]
                             : quantity * held.entry_price -
                                   mandate.accounting.posted(quantity, held.entry_price, 1.);
  }
  return total;
}

double Strategy::equity(const std::vector<double>& prices) const {
  double total = book.cash.number();
  for (std::size_t symbol = 0; symbol < symbols(); ++symbol) {
    total += book.holdings[symbol].position.number() * prices[symbol];
  }
  return total;
}

double Strategy::free_margin() const {
  double free = book.cash.number();
  for (std::size_t symbol = 0; symbol < symbols(); ++symbol) {
    const Holding& held = book.holdings[symbol];
    // An isolated position's gain stands behind nothing else.
    const bool is_apart = mandate.accounting.is_isolated() && !is_flat(symbol);
    const double value = held.position.number() * (is_apart ? held.entry_price : marks[symbol]);
    free += value - std::abs(value) / mandate.settings.leverage;
  }
  // What would only close a position needs no margin, for as long as the position is there.
  std::vector<double> to_close(symbols());
  for (std::size_t symbol = 0; symbol < symbols(); ++symbol) {
    to_close[symbol] = std::abs(position(symbol));
  }
  for (const OpenOrder& order : book.orders) {
    double& rest = to_close[order.ticket.symbol];
    const double closing = opposes(order) ? std::min(order.left().number(), rest) : 0;
    rest -= closing;
    free -= (order.left().number() - closing) * order.unit_cost;
  }
  return free;
}

bool Strategy::opposes(const OpenOrder& order) const {
  const Ticket& ticket = order.ticket;
  return mandate.is_perpetual() && !ticket.reduces &&
         ticket.buys == book.holdings[ticket.symbol].is_short();
}

Decimal Strategy::unopposed(std::size_t symbol) const {
  Decimal left = size_of(book.holdings[symbol].position);
  for (const OpenOrder& order : book.orders) {
    if (order.ticket.symbol == symbol && opposes(order)) left -= order.left();
  }
  return std::max(left, Decimal());
}

Decimal Strategy::closable(std::size_t symbol) const {
  const Holding& held = book.holdings[symbol];
  Decimal left = size_of(held.position);
  // A venue of perpetuals sees to it that reduce-only orders never close more than there is.
  if (mandate.is_perpetual()) return left;
  for (const OpenOrder& order : book.orders) {
    const Ticket& ticket = order.ticket;
    if (ticket.symbol == symbol && ticket.buys == held.is_short() && !order.is_exit()) {
      left -= order.left();
    }
  }
  return std::max(left, Decimal()).floor(rules[symbol].lot);
}

bool Strategy::book_trade(const Trade& trade) {
  const auto& [quantity, value, asset_fee, cash_fee] = trade.amounts;
  Holding& held = book.holdings[trade.symbol];
  const SymbolRules& rule = rules[trade.symbol];
  const double price = value.number() / quantity.number();
  const double before = position(trade.symbol) * (trade.buys ? 1 : -1);
  held.position += (trade.buys ? quantity : -quantity) - asset_fee;
  book.cash += (trade.buys ? -value : value) - cash_fee;
  book.held_at = clock.now();
  if (trade.buys) held.fee_allowance += quantity * Decimal::of(rule.unreported_fee);
  if (held.is_short() && -held.position <= asset_fee) {
    // The fee on selling everything came out of the account's other holding. Pay that back in cash.
    book.cash += held.position * Decimal::of(price);
    held.untouched += std::exchange(held.position, Decimal());
  }
  const bool adds = trade.buys ? held.position.positive() : held.is_short();
  if (adds && before > 0) {
    held.entry_price = (before * held.entry_price + value.number()) / (before + quantity.number());
  } else if (adds) {
    held.entry_price = price;
    held.opened_at = moment.bar_start;
    held.stop_level = held.target_level = Decimal();
  } else if (size_of(held.position) * Decimal::of(price) < rule.min_closing_value) {
    held.entry_price = 0;
  }
  forget_position_if_flat(trade.symbol);
  return adds && !is_flat(trade.symbol);
}

void Strategy::forget_position_if_flat(std::size_t symbol) {
  if (!is_flat(symbol)) return;
  Holding& held = book.holdings[symbol];
  held.entry_price = 0;
  held.opened_at = 0;
  held.stop_level = held.target_level = Decimal();
}

void Strategy::save(const std::string& what) {
  journal_.write({clock.now(), what, std::exchange(events_, {})}, book);
  has_book_ = true;
}

void Strategy::save_events() {
  if (!events_.empty()) save("noted these events");
}

kit::JsonWriter Strategy::event(const char* kind) const {
  kit::JsonWriter json;
  json.open('{').field("event", kind).field("time", kit::format_time(clock.now()));
  json.field("bar", kit::format_time(moment.time));
  return json;
}

void Strategy::record(kit::JsonWriter& event) { events_.push_back(event.close('}').text()); }

void Strategy::tell(News news) {
  constexpr std::array kinds{"fill", "fee", "charge", "rejected", "trimmed", "cancelled"};
  if (news.time == 0) news.time = clock.now();
  news.position = position(news.symbol);
  kit::JsonWriter json = event(kinds.at(static_cast<std::size_t>(news.kind)));
  json.field("symbol", name(news.symbol)).field("serial", news.serial);
  switch (news.kind) {
    case News::Kind::fill:
    case News::Kind::fee:
      json.field("quantity", news.quantity).field("price", news.price).field("fee", news.paid);
      json.field("cause", news.text);
      break;
    case News::Kind::charge:
      json.field("amount", news.paid).field("cause", news.text);
      json.field("paid_at", kit::format_time(news.time));
      break;
    default:
      json.field("reason", trading::reason_names.at(static_cast<std::size_t>(news.reason)));
      json.field("detail", news.text);
  }
  record(json);
  news_.push_back(std::move(news));
}

}  // namespace envrack::live
