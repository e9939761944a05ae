// The signals that the exchange keeps beyond its account.
#pragma once

#include <envrack/old_state.hpp>
#include <envrack/trading/working.hpp>

#include "market.hpp"

namespace envrack::simulated {

/// What the contract does not publish of a working order.
struct OrderExtras {
  enum Mark : std::int64_t {
    lifetime = 3,  // These bits hold its ENVRACK_LIFETIME_*.
    triggered = 4,
    resting = 8,
    started = 16,
    has_more = 32  // It has flags, a display or a bracket.
  };

  double display;
  double stop_loss;
  double take_profit;
  std::int64_t day_end;
  std::int64_t marks;
};
static_assert(sizeof(OrderExtras) == 40, "snapshots hold this unpadded layout");

/// Unlike a table's own flag, it stays the same when the last row has come.
inline bool is_live(const Setup& setup) { return setup.constant(ENVRACK_TRADING_LIVE).exists(); }

struct VenueState {
  /// What an account has that most do not, so that a step need not look.
  enum Contents : std::int64_t { orders = 1, brackets = 2, idle_symbols = 4, order_terms = 8 };

  VenueState(Setup& setup, const Settings& settings, const Market& market);

  /// Takes up revision 0.
  void migrate(const Lanes& lanes, const OldState& old, std::size_t assets) const;

  Output<std::int64_t> contents;
  Output<double> draws;  // Settings::draws numbers from 0 to 1.
  trading::WorkingOrders working;
  Output<OrderExtras> order_extras;
  // One value an asset. engine/pack_state.hpp explains them.
  Output<double> stop_loss, take_profit, room;
  Output<std::int64_t> stopping, idle_bars;

  // These are there only if the settings call for them, and are not state.
  std::array<Output<double>, cost_names.size()> costs;
  Output<double> split_ratio;
  /// On live bars, the positions that owe funding: in the gap before the open, and in the bar.
  std::array<Output<double>, 2> funded;
};

}  // namespace envrack::simulated
