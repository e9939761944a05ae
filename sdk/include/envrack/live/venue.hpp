// What an adapter must say about its venue. It only translates: retries, rounding, the journal and
// all guards are the core's. A function asks once, and throws what faults.hpp lists.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "client.hpp"
#include "ticket.hpp"

namespace envrack::live {

/// `account` is what venues call cross margin.
enum class MarginMode { isolated, account };

/// What the manifest asks of the venue.
struct VenueSettings {
  std::vector<std::string> symbols{};  // By the venue's names. `symbol` below indexes them.
  Site site{};
  bool real_money = false;
  double fee = 0;
  double leverage = 1;
  bool shorts = false;
  std::optional<MarginMode> margin{};  // Nothing: whichever the account has.
  std::vector<std::string> needs{};  // The abilities of the trading contract that the action uses.
};

/// What the venue accepts in one symbol. `lot`, `tick` and `lost_after` must be above 0.
struct SymbolRules {
  Decimal lot{};
  Decimal short_lot{};  // 0: the same as `lot`.
  Decimal min_quantity{};
  Decimal max_quantity{};       // 0: no bound.
  Decimal min_opening_value{};  // Of an order that adds to a position.
  Decimal min_closing_value{};  // Of one that takes from it.
  Decimal max_value{};          // 0: no bound.
  Decimal tick{};
  Decimal tick_below_one{};        // For prices below 1. 0: the same as `tick`.
  std::int64_t iceberg_parts = 0;  // The most slices that an iceberg may have. 0: no bound.
  /// The most of a purchase that the venue may keep back without reporting it on the order.
  double unreported_fee = 0;
  /// In nanoseconds. An order that was not acknowledged, and cannot be found this long after it was
  /// sent, never arrived.
  std::int64_t lost_after = 0;
  /// The venue refuses an order while one of the other side is working. It still takes a pair of
  /// exits, and two limit orders that do not cross if one of them takes from the position.
  bool refuses_opposing = false;

  Decimal tick_at(double price) const {
    return price < 1 && tick_below_one.positive() ? tick_below_one : tick;
  }
};

/// How the account holds a perpetual.
struct PerpetualTerms {
  double leverage = 0;
  MarginMode margin{};
  bool one_way = false;  // One signed position, and not a long beside a short.
};

/// The whole account at the venue, and not only the strategy's part.
struct Balances {
  struct Held {
    Decimal quantity{};            // Negative is short. With what orders have locked.
    double liquidation_price = 0;  // 0: none.
  };
  std::vector<Held> symbols{};  // One for each.
  Decimal cash{};               // Free, and not borrowed.
  /// The most that one order may open, in value and with its fee. Nothing: `cash` x the leverage.
  std::optional<Decimal> spendable{};
};

/// 0 where a side of the book is empty, or too old to trust.
struct Quote {
  double bid = 0;
  double ask = 0;
};

/// Money that the account paid for holding a position.
struct Payment {
  std::string id{};  // The same in each report, and no other payment's.
  std::size_t symbol = 0;
  std::int64_t time = 0;  // With `MarketType::margin` it may lie 90 days back, as an ex-date does.
  Decimal amount{};       // Negative is received.
  std::string cause = "funding";
};

/// A trade that the venue made by itself, to liquidate or deleverage a position.
struct ForcedFill {
  std::string id{};  // The same in each report, and no other fill's.
  std::size_t symbol = 0;
  std::int64_t time = 0;
  bool buys = false;
  Decimal quantity{};
  Decimal value{};
  Decimal fee{};  // With any penalty.
};

/// Times are nanoseconds since 1970, by the venue's clock.
class Venue {
 public:
  Venue() = default;
  Venue(const Venue&) = delete;
  Venue& operator=(const Venue&) = delete;
  virtual ~Venue() = default;

  /// The venue's time. Called before each round of other calls.
  virtual std::int64_t clock() = 0;
  /// Whether orders could trade at the last `clock`. It makes no request.
  virtual bool is_open() const { return true; }
  /// Called for every symbol at each reset, before what follows.
  virtual SymbolRules rules(std::size_t symbol) = 0;
  virtual Balances balances() = 0;
  virtual Quote quote(std::size_t symbol) = 0;
  /// Why the venue is sure to refuse this order just now, or nothing. It is asked before exits are
  /// cancelled to make way for the order, so the ticket has no id yet.
  virtual std::string objection(const Ticket& /*ticket*/) { return ""; }
  /// Returns only if the venue acknowledged this very order. Throw Declined, TurnedAway or Barred
  /// only where it certainly does not exist; any other fault makes it unknown.
  virtual void place(const Ticket& ticket) = 0;
  /// Nothing only if the venue says that it has no such order.
  virtual std::optional<OrderState> look_up(const Ticket& ticket) = 0;
  /// Asks the venue to cancel all that is left of the order, by `ticket.id` or by `ticket.legs`.
  /// Do not throw if the venue says no: the core looks the order up afterwards, and asks again.
  virtual void cancel(const Ticket& ticket) = 0;

  /// Only for perpetuals: read at each reset, and before an order that adds to a position.
  virtual PerpetualTerms terms(std::size_t /*symbol*/) { return {}; }
  /// All since that time, for all of the symbols. Read once a bar, while a position is or was held.
  virtual std::vector<Payment> payments(std::int64_t /*since*/) { return {}; }
  /// Likewise. Read when a position is found to have shrunk.
  virtual std::vector<ForcedFill> forced_fills(std::int64_t /*since*/) { return {}; }
};

}  // namespace envrack::live
