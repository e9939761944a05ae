#include "whole.hpp"

namespace envrack::simulated {

std::unique_ptr<Player> make_avx512_player(const Model& model, Scope scope) {
  return make_player<kit::Avx512Pack>(model, scope);
}

}  // namespace envrack::simulated
