// The engine as the plugin sees it. engine/ compiles it once for each kind of pack.
#pragma once

#include <memory>

#include "model.hpp"

namespace envrack::simulated {

/// What a compilation of the engine allows for. All have the same rules and give the same bits, but
/// the narrower ones are spared the tests for what cannot happen.
enum class EngineScope {
  one_asset,  // As `portfolio`, with one symbol and one order a pass.
  portfolio,  // Market orders with no bracket, in assets whose units gain what their prices do.
  general
};

class AnyEngine {
 public:
  virtual ~AnyEngine() = default;
  /// Plays a pass for whole packs of lanes, each of which stands on a bar after the first.
  virtual void play(const Lanes& lanes, std::size_t first, std::size_t end) = 0;
};

std::unique_ptr<AnyEngine> make_one_lane_engine(const SimulatedModel& model, EngineScope scope);
std::unique_ptr<AnyEngine> make_avx2_engine(const SimulatedModel& model, EngineScope scope);
std::unique_ptr<AnyEngine> make_avx512_engine(const SimulatedModel& model, EngineScope scope);

}  // namespace envrack::simulated
