#include "whole.hpp"

namespace envrack::simulated {

std::unique_ptr<Player> make_avx2_player(const Model& model, Scope scope) {
  return make_player<kit::Avx2Pack>(model, scope);
}

}  // namespace envrack::simulated
