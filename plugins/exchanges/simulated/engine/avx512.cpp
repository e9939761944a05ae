#include "whole.hpp"

namespace envrack::simulated {

std::unique_ptr<Player> make_avx512_player(const Model& model) {
  return make_player<kit::Avx512Pack>(model);
}

}  // namespace envrack::simulated
