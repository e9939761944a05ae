#include "whole.hpp"

namespace envrack::simulated {

std::unique_ptr<Player> make_avx2_player(const Model& model) {
  return make_player<kit::Avx2Pack>(model);
}

}  // namespace envrack::simulated
