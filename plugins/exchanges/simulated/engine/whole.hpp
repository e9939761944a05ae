// The whole engine, for a source file that compiles it for one kind of pack.
#pragma once

#include "arrival.hpp"
#include "bar.hpp"
#include "booking.hpp"
#include "exits.hpp"
#include "lifecycle.hpp"
#include "matching.hpp"
#include "path.hpp"
#include "pricing.hpp"
#include "quotes.hpp"
#include "signals.hpp"

namespace envrack::simulated {

template <class Pack>
std::unique_ptr<Player> make_player(const Model& model, Scope scope) {
  if constexpr (Pack::width > 1) {
    if (scope == Scope::one_asset) return std::make_unique<Engine<Pack, Scope::one_asset>>(model);
    if (scope == Scope::portfolio) return std::make_unique<Engine<Pack, Scope::portfolio>>(model);
  }
  return std::make_unique<Engine<Pack, Scope::general>>(model);
}

}  // namespace envrack::simulated
