// An order as it is sent to a venue, and what the venue reports of it. Quantities count units of
// the asset, never contracts.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "decimal.hpp"

namespace envrack::live {

/// All that has happened to an order so far.
struct FillTotals {
  Decimal filled{};
  Decimal value{};      // Of the fills, before fees.
  Decimal asset_fee{};  // Taken out of the units that were bought.
  Decimal cash_fee{};   // Negative is a rebate.
};

/// An order to send. Its prices and quantities are already on the venue's grid.
struct Ticket {
  /// Never used twice. 31 letters, digits and -, so an adapter may add a few for its legs. For
  /// perpetuals it is 32 hexadecimal digits.
  std::string id{};
  std::size_t symbol = 0;  // An index into `VenueSettings::symbols`.
  bool buys = false;
  Decimal quantity{};
  Decimal limit{};    // With neither price it is a market order.
  Decimal stop{};     // Once the price reaches it, the order goes to the market, or to its limit.
  Decimal display{};  // The quantity that an iceberg shows. 0 shows it all.
  bool on_close = false;
  bool post_only = false;
  bool reduces = false;             // A venue of perpetuals must send it as reduce-only.
  bool is_exit = false;             // Of a bracket. It also `reduces`.
  std::int64_t lifetime = 0;        // ENVRACK_LIFETIME_*
  std::int64_t sent_at = 0;         // By the venue's clock.
  std::vector<std::string> legs{};  // As the last OrderState gave them. Empty before the first.
  FillTotals booked{};              // What the core has booked of it so far.

  bool is_market() const { return !limit.positive() && !stop.positive(); }
  /// A stop and a limit order, of which one cancels the other. Perpetuals get two tickets instead.
  bool is_pair() const { return is_exit && limit.positive() && stop.positive(); }
};

/// What the venue says of an order now.
struct OrderState {
  /// Of all legs together, and of any order that the venue put in their place.
  FillTotals totals{};
  bool final = false;    // Nothing of it can trade any more.
  bool stopped = false;  // The stop leg of a pair traded.
  std::string status{};  // In the venue's word. "rejected", in any case, counts as a refusal.
  /// The venue's own ids for the order's parts, if the adapter needs them to cancel it or to look
  /// it up. The core only keeps them in the journal, and hands them back in the ticket.
  std::vector<std::string> legs{};
};

}  // namespace envrack::live
