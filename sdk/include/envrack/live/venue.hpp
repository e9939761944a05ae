// What an adapter must say about its venue. It only translates: retries, rounding, the journal and
// all guards are the core's. A function asks once, and throws what faults.hpp lists.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "client.hpp"

namespace envrack::live {

struct Rules {
  Decimal lot{};
  Decimal least_quantity{};
  Decimal most_quantity{};   // 0: no bound.
  Decimal least_purchase{};  // In money.
  Decimal least_sale{};
  Decimal tick{};
  Decimal tick_below_one{};  // 0: the same.
  std::int64_t iceberg_parts = 0;
  /// The most of a purchase that the venue may keep back without reporting it on the order.
  double unreported_fee = 0;
  /// An order that was not acknowledged, and cannot be found this long after, never arrived.
  std::int64_t lost_after = 0;

  Decimal tick_at(double price) const {
    return price < 1 && tick_below_one.positive() ? tick_below_one : tick;
  }
};

/// All that has happened to an order so far.
struct Progress {
  Decimal filled{};
  Decimal value{};  // Of the fills, before fees.
  Decimal asset_fee{};
  Decimal cash_fee{};
};

/// An order as it is sent. Its prices and quantities are already on the venue's grid.
struct Ticket {
  std::string id{};  // At most 32 letters, digits and -, so an adapter may add a few for its legs.
  bool buys = false;
  Decimal quantity{};
  Decimal limit{};  // With neither price it is a market order.
  Decimal stop{};   // With both it is a pair of sales, of which one cancels the other.
  Decimal display{};
  bool on_close = false;
  std::int64_t lifetime = 0;        // ENVRACK_LIFETIME_*
  std::int64_t sent_at = 0;         // By the venue's clock.
  std::vector<std::string> legs{};  // The venue's own ids, once a report has given them.
  Progress booked{};
};

struct Report {
  Progress progress{};   // Of all legs together.
  bool final = false;    // No leg can trade any more.
  bool stopped = false;  // The stop leg traded.
  std::string status{};
  std::vector<std::string> legs{};
};

struct Balances {
  Decimal holding{};    // Of the asset, with what orders have locked.
  Decimal cash{};       // Free, and not borrowed.
  Decimal spendable{};  // The most that the venue would let one purchase cost.
};

/// 0 where a side of the book is empty.
struct Quote {
  double bid = 0;
  double ask = 0;
};

class Venue {
 public:
  Venue() = default;
  Venue(const Venue&) = delete;
  Venue& operator=(const Venue&) = delete;
  virtual ~Venue() = default;

  /// Called before each round of other calls.
  virtual std::int64_t clock() = 0;
  /// `needs` are the abilities of the trading contract that the action may use.
  virtual Rules rules(const std::vector<std::string>& needs) = 0;
  virtual Balances balances() = 0;
  virtual Quote quote() = 0;
  /// Returns only if the venue acknowledged this very order. Throw Declined, TurnedAway or Barred
  /// only where it certainly does not exist; any other fault makes it unknown.
  virtual void place(const Ticket& ticket) = 0;
  /// Nothing only if the venue says that it has no such order.
  virtual std::optional<Report> look_up(const Ticket& ticket) = 0;
  /// Asks, and does not mind a no: the core looks the order up afterwards.
  virtual void cancel(const std::string& leg) = 0;
};

}  // namespace envrack::live
