#include "make_engine.hpp"

namespace envrack::simulated {

std::unique_ptr<AnyEngine> make_avx2_engine(const SimulatedModel& model, EngineScope scope) {
  return make_engine<kit::Avx2Pack>(model, scope);
}

}  // namespace envrack::simulated
