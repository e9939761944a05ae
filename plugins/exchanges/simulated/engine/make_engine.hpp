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
std::unique_ptr<AnyEngine> make_engine(const SimulatedModel& model, EngineScope scope) {
  if constexpr (Pack::width > 1) {
    if (scope == EngineScope::one_asset)
      return std::make_unique<Engine<Pack, EngineScope::one_asset>>(model);
    if (scope == EngineScope::portfolio)
      return std::make_unique<Engine<Pack, EngineScope::portfolio>>(model);
  }
  return std::make_unique<Engine<Pack, EngineScope::general>>(model);
}

}  // namespace envrack::simulated
