#include "sizing.hpp"

#include <algorithm>
#include <cmath>

namespace envrack::live {
namespace {

using kit::concat;

/// A price further than this from the bar's close suggests that the bars are another symbol's.
constexpr double widest_gap = 0.25;
constexpr double largest_quantity = 1e15;

/// 0 where the order is too small to hide any of it.
Decimal iceberg_part(const SymbolRules& rules, const Ticket& ticket, double share) {
  const double quantity = ticket.quantity.number();
  const double least_value = std::max(rules.min_opening_value, rules.min_closing_value).number();
  const double fewest =
      rules.iceberg_parts > 0 ? quantity / static_cast<double>(rules.iceberg_parts) : 0;
  const Decimal part = Decimal::of(std::max({quantity * share, fewest, rules.min_quantity.number(),
                                             least_value / ticket.limit.number()}))
                           .ceil(rules.lot);
  return part < ticket.quantity ? part : Decimal();
}

/// One order on its way to a ticket. Each step returns false once there is nothing to send.
class Sizing {
 public:
  Sizing(const Strategy& strategy, const trading::TaggedOrder& order, const Quote& quote)
      : strategy_(strategy),
        mandate_(strategy.mandate),
        order_(order),
        quote_(quote),
        symbol_(static_cast<std::size_t>(order.asset)),
        rules_(strategy.rules[symbol_]),
        holding_(strategy.book.holdings[symbol_]),
        held_(holding_.position.number()),
        is_flat_(strategy.is_flat(symbol_)) {}

  Sized result() && {
    if (find_change() && (reduces() ? size_reduction() : size_opening()) && fit_the_venue()) {
      sized_.order = open_order_;
    }
    return std::move(sized_);
  }

 private:
  Ticket& ticket() { return open_order_.ticket; }
  double side() const { return open_order_.ticket.buys ? 1 : -1; }
  bool reduces() const {
    return is_flat_ ? side() < 0 && !mandate_.settings.shorts : held_ * side() < 0;
  }
  bool closes() const { return order_.is_target() && reduces() && (order_.size * side() >= 0); }
  Decimal lot() const {
    const bool is_short = is_flat_ ? side() < 0 && mandate_.settings.shorts : held_ < 0;
    return is_short ? std::max(rules_.lot, rules_.short_lot) : rules_.lot;
  }
  /// A target less the position may fall short of a whole lot by their rounding.
  Decimal in_lots(double quantity) const {
    const trading::Grid grid(lot().number());
    return Decimal::of(grid.down(quantity, quantity + std::abs(held_))).floor(lot());
  }

  void remark(News::Kind kind, int reason, const std::string& why) {
    sized_.remarks.push_back({kind, symbol_, reason, why});
  }
  bool reject(int reason, const std::string& why = "") {
    sized_.remarks.clear();
    remark(News::Kind::rejected, reason, why);
    return false;
  }
  void trim(Decimal most, int reason, const std::string& why = "") {
    if (ticket().quantity <= most) return;
    ticket().quantity = most.floor(lot());
    remark(News::Kind::trimmed, reason, why);
  }

  double equity_at(double price) const {
    std::vector<double> prices = strategy_.marks;
    prices[symbol_] = price;
    return strategy_.equity(prices);
  }

  bool find_change() {
    const trading::Sizer sizer{order_.unit, order_.size};
    const double power = trading::buying_power(mandate_.settings.leverage, mandate_.settings.fee);
    const double middle = strategy_.marks[symbol_];
    open_order_ = {.ticket = {.symbol = symbol_,
                              .buys = sizer.side(held_, equity_at(middle), power, middle) > 0,
                              .on_close = order_.type == ENVRACK_ORDER_MARKET_ON_CLOSE,
                              .post_only = order_.post_only(),
                              .lifetime = order_.lifetime},
                   .cause = trading::fill_cause(order_.type),
                   .flags = order_.flags,
                   .is_target = order_.is_target()};
    price_ = ticket().buys ? quote_.ask : quote_.bid;
    // Prices round against the trader.
    const auto on_grid = [&](double price, bool upward) {
      const Decimal tick = rules_.tick_at(price);
      const Decimal exact = upward ? Decimal::of(price).ceil(tick) : Decimal::of(price).floor(tick);
      price_ = exact.number();
      return exact;
    };
    if (order_.has_stop()) ticket().stop = on_grid(order_.stop, ticket().buys);
    if (order_.has_stop() && price_ <= 0) return reject(ENVRACK_REASON_TOO_SMALL);
    if (order_.has_limit()) ticket().limit = on_grid(order_.limit, !ticket().buys);
    if (price_ <= 0) return reject(ENVRACK_REASON_INVALID, "the limit is below one tick");
    worst_ = order_.has_limit() ? price_ : price_ * (1 + mandate_.headroom);
    // A sale with a low limit still trades at the market, as may a purchase with a low stop.
    if (!ticket().buys) worst_ = std::max(worst_, quote_.bid);
    if (ticket().buys && !order_.has_limit()) {
      worst_ = std::max(worst_, quote_.ask * (1 + mandate_.headroom));
    }

    const double change = sizer.change(held_, equity_at(price_), power, price_);
    wanted_ = std::min(std::abs(change), largest_quantity);
    const bool rebalances = order_.unit == ENVRACK_UNIT_TARGET_FRACTION;
    return change * side() > 0 &&
           !(rebalances && mandate_.band.suppresses(strategy_.position(symbol_), change, price_));
  }

  bool size_reduction() {
    const Decimal whole = size_of(holding_.position).floor(rules_.lot);
    const Decimal closable = strategy_.closable(symbol_);
    ticket().reduces = true;
    ticket().quantity = closes() ? whole : in_lots(wanted_);
    const bool may_turn = mandate_.settings.shorts && !order_.reduce_only();
    const bool turns = may_turn && (closes() ? order_.size != 0 : ticket().quantity > whole);
    const bool is_prompt = order_.type == ENVRACK_ORDER_MARKET;
    if (may_turn && !is_prompt && mandate_.is_perpetual()) {
      ticket().reduces = false;  // It rests, and may outlive the position.
      const Decimal unopposed = strategy_.unopposed(symbol_);
      if (turns || ticket().quantity > unopposed) return size_opening(unopposed.number());
      prepare_to_open();
      return true;
    }
    if (turns && is_prompt && closable == whole) {
      sized_.beyond = side() * std::max(wanted_ - whole.number(), 0.);
      ticket().quantity = whole;
      return true;
    }
    if (ticket().quantity <= closable && !turns) return true;
    const int reason = order_.reduce_only() ? ENVRACK_REASON_REDUCE_ONLY
                       : may_turn           ? ENVRACK_REASON_VENUE
                                            : ENVRACK_REASON_NO_SHORT;
    const char* why = may_turn ? "an order that waits cannot turn the position round" : "";
    if (closable < rules_.min_quantity) return reject(reason, why);
    ticket().quantity = closable;
    remark(News::Kind::trimmed, reason, why);
    return true;
  }

  double unit_share() const { return 1 / mandate_.settings.leverage + mandate_.settings.fee; }

  void prepare_to_open() {
    open_order_.unit_cost = worst_ * unit_share();
    open_order_.stop_loss = order_.stop_loss;
    open_order_.take_profit = order_.take_profit;
  }

  /// `closing` is how much of the order first takes the position off. The margin which that frees
  /// is not counted on: if a stop closes the position first, that part opens one too.
  bool size_opening(double closing = 0) {
    sized_.opens = true;
    if (order_.reduce_only()) return reject(ENVRACK_REASON_REDUCE_ONLY);
    if (strategy_.book.ruined) return reject(ENVRACK_REASON_VENUE, "the strategy is ruined");
    if (const std::string why = why_bars_seem_foreign(strategy_, symbol_, quote_); !why.empty()) {
      return reject(ENVRACK_REASON_VENUE, why);
    }
    prepare_to_open();
    const double opening = wanted_ - closing;
    const double free = strategy_.free_margin();
    const Balances& account = strategy_.balances;
    const double allowed = account.spendable
                               ? account.spendable->number() / mandate_.settings.leverage
                               : account.cash.number();
    const double most = std::max(std::min(free, allowed), 0.) / open_order_.unit_cost;
    const double least = rules_.min_quantity.number();
    if ((!order_.is_target() && trading::exceeds(opening * price_ * unit_share(), free)) ||
        (most < opening && most < least && is_flat_)) {
      return reject(ENVRACK_REASON_UNAFFORDABLE);
    }
    if (most < opening * (1 - 2 * mandate_.headroom - 1e-9) && most >= least) {
      remark(News::Kind::trimmed, ENVRACK_REASON_UNAFFORDABLE, "");
    }
    ticket().quantity = in_lots(closing + std::min(opening, most));
    return true;
  }

  bool fit_the_venue() {
    if (const auto most = largest_ticket(rules_, worst_)) {
      trim(*most, ENVRACK_REASON_VENUE, "the venue's largest order");
    }
    if (mandate_.max_order_value > 0) {
      trim(Decimal::of(std::min(mandate_.max_order_value / worst_, largest_quantity)),
           ENVRACK_REASON_VENUE, "max_order_value");
    }
    const Decimal least_value =
        ticket().reduces ? rules_.min_closing_value : rules_.min_opening_value;
    if (ticket().quantity < rules_.min_quantity ||
        ticket().quantity * Decimal::of(price_) < least_value) {
      const bool to_nothing = closes() || order_.size == 0;
      const bool near_enough = order_.is_target() && to_nothing == is_flat_;
      return !near_enough && reject(ENVRACK_REASON_TOO_SMALL);
    }
    if (order_.display > 0) ticket().display = iceberg_part(rules_, ticket(), order_.display);
    return true;
  }

  const Strategy& strategy_;
  const Mandate& mandate_;
  const trading::TaggedOrder& order_;
  Quote quote_;
  std::size_t symbol_;
  const SymbolRules& rules_;
  const Holding& holding_;
  double held_;
  bool is_flat_;

  Sized sized_;
  OpenOrder open_order_;
  double price_ = 0;   // At which it is expected to trade.
  double worst_ = 0;   // The highest that is allowed for.
  double wanted_ = 0;  // Its quantity, before any limit.
};

}  // namespace

std::string why_bars_seem_foreign(const Strategy& strategy, std::size_t symbol,
                                  const Quote& quote) {
  const double middle = (quote.bid + quote.ask) / 2;
  const double close = strategy.moment.closes[symbol];
  if (std::abs(middle / close - 1) <= widest_gap) return "";
  return concat("the venue quotes ", Decimal::of(middle).text(), ", and the bar closed at ", close,
                "; are the bars this symbol's?");
}

std::optional<Decimal> largest_ticket(const SymbolRules& rules, double price) {
  std::optional<Decimal> most;
  if (rules.max_value.positive()) {
    most = Decimal::of(std::min(rules.max_value.number() / price, largest_quantity));
  }
  if (rules.max_quantity.positive()) {
    most = std::min(most.value_or(rules.max_quantity), rules.max_quantity);
  }
  return most ? std::optional(most->floor(rules.lot)) : std::nullopt;
}

Sized size_order(const Strategy& strategy, const trading::TaggedOrder& order, const Quote& quote) {
  return Sizing(strategy, order, quote).result();
}

}  // namespace envrack::live
