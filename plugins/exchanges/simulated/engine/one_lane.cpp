#include "whole.hpp"

namespace envrack::simulated {

std::unique_ptr<Player> make_one_lane_player(const Model& model, Scope scope) {
  return make_player<kit::OneLane>(model, scope);
}

}  // namespace envrack::simulated
