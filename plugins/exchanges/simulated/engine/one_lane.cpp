#include "make_engine.hpp"

namespace envrack::simulated {

std::unique_ptr<AnyEngine> make_one_lane_engine(const SimulatedModel& model, EngineScope scope) {
  return make_engine<kit::OneLane>(model, scope);
}

}  // namespace envrack::simulated
