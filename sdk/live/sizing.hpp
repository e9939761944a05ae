// Turns an order of the agent into a ticket, within the venue's rules and the strategy's means.
#pragma once

#include <optional>
#include <vector>

#include "strategy.hpp"

namespace envrack::live {

struct Sized {
  std::optional<OpenOrder> order{};  // Nothing if none is needed, or if it is rejected.
  std::vector<News> remarks{};       // Why it is rejected or trimmed.
  bool opens = false;                // It asks for a new or larger position.
  /// A reversal is sent in two parts. `order` closes, and this signed quantity is left to open.
  double beyond = 0;
};

/// Changes nothing, so an order can be sized again once the account has moved.
Sized size_order(const Strategy& strategy, const trading::TaggedOrder& order, const Quote& quote);

/// Empty if the quote is near enough to the bar's close.
std::string why_bars_seem_foreign(const Strategy& strategy, std::size_t symbol, const Quote& quote);

/// The most that one ticket may be for at this price, or nothing if there is no bound.
std::optional<Decimal> largest_ticket(const SymbolRules& rules, double price);

}  // namespace envrack::live
