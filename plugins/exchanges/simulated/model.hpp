// What all lanes share, and the state that each keeps beyond its account.
#pragma once

#include <envrack/trading/account.hpp>

#include "carry.hpp"

namespace envrack::simulated {

/// An order that has not yet finished.
struct Working {
  double size;  // Once it has started to trade, the quantity left, unless it is a target.
  double limit;
  double stop;
  double display;  // Once it has started to trade, the quantity that shows.
  double stop_loss;
  double take_profit;
  std::int64_t day_end;
  std::uint8_t unit;
  std::uint8_t type;
  std::uint8_t lifetime;
  bool triggered;  // Its stop has been reached.
  bool resting;    // It has waited in the book, so it is a maker.
  bool started;
  bool visited;  // It has traded, or tried to, in this bar.
  bool finished;

  bool is_target() const { return unit >= ENVRACK_UNIT_TARGET_FRACTION; }
  bool has_limit() const { return limit > 0; }
  bool awaits_stop() const { return stop > 0 && !triggered; }
};

/// One asset's state.
struct Desk {
  double stop_loss;  // The prices of the position's bracket, or 0.
  double take_profit;
  double room;  // The quantity that may still trade in this bar.
  std::int32_t idle_bars;
  std::uint16_t orders;
  bool stopped;         // The bracket's stop was reached, and the exit is not yet complete.
  bool entered_inside;  // The position was opened or enlarged after this bar's open.
};
static_assert(sizeof(Working) == 64 && sizeof(Desk) == 32, "snapshots hold this unpadded layout");

struct Model {
  explicit Model(Setup& setup);

  Settings settings;
  trading::Account account;
  Market market;
  Carry carry;
  trading::Orders orders;
  Output<Desk> desks;
  Output<Working> working;  // `max_open_orders` for each asset.
  /// Nonzero for a lane that needs the general engine on this pass.
  Output<std::int64_t> involved;
};

}  // namespace envrack::simulated
