#include "whole.hpp"

namespace envrack::simulated {

std::unique_ptr<Player> make_one_lane_player(const Model& model) {
  return make_player<kit::OneLane>(model);
}

}  // namespace envrack::simulated
