// All that a manifest tells a strategy, read and checked.
#pragma once

#include <envrack/live/exchange.hpp>
#include <envrack/trading/accounting.hpp>
#include <envrack/trading/sizing.hpp>

#include "journal_lines.hpp"

namespace envrack::live {

inline constexpr std::size_t most_open_orders = 16;  // Of the agent, in each symbol.

struct Mandate {
  /// `bars` are the env's. It leaves `settings.needs` empty, which only `ready` can know.
  Mandate(Setup& setup, VenueProfile given, const Table& bars);

  bool is_perpetual() const { return profile.market == MarketType::perpetual; }
  /// A venue keeps one position a symbol, so these orders would be netted against any other
  /// holding.
  bool needs_symbols_to_itself() const { return is_perpetual() || settings.shorts; }
  /// Those of the profile, and those that the core adds.
  std::vector<std::string> abilities() const;

  VenueProfile profile;
  VenueSettings settings;
  Identity identity;
  std::string journal;
  Timing timing;
  /// How `simulated` would show such an account, so that a policy sees what it was trained on.
  trading::Accounting accounting = trading::Accounting::paid_in_full();
  double headroom = 0;
  double max_order_value = 0;  // 0: none.
  trading::RebalanceBand band;
  std::int64_t max_delay = 0;
  double ruin_share = 0;
  bool adopt = false;
  bool accept_balance = false;

 private:
  void choose_site(Setup& setup);
  void choose_margin(const Setup& setup);
};

}  // namespace envrack::live
