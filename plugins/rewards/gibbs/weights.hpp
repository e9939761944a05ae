// The Gibbs weight of a conformer: g(E) = exp(-(E - E0) / (k tau)) / Z0.
#pragma once

#include <cmath>
#include <envrack/conformer/molecules.hpp>
#include <vector>

#include "pruning.hpp"

namespace envrack::conformer {

struct Weight {
  double e0 = 0;
  double log_z0 = 0;
  double k_tau = 0;

  double log_of(double energy) const { return (e0 - energy) / k_tau - log_z0; }
  double of(double energy) const { return std::exp(log_of(energy)); }

  /// Of a list that has its lowest energy first. Finite even where the sum would be 0 or overflow.
  double log_of_sum(const Conformers& list) const {
    double sum = 0;
    for (std::size_t i = 0; i < list.count; ++i) {
      sum += std::exp((list.energy(0) - list.energy(i)) / k_tau);
    }
    return log_of(list.energy(0)) + std::log(sum);
  }
};

/// One for each molecule, from the parameters E0, Z0, tau and pruning_thresh and the env's survey.
std::vector<Weight> read_weights(Setup& setup, const Molecules& molecules);

}  // namespace envrack::conformer
