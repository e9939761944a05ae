// BFGS with RDKit's line search, damping and stopping rules, so that it reaches RDKit's minima.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "force_field.hpp"

namespace envrack::conformer {

struct Minimum {
  double energy = 0;
  bool converged = false;
};

/// One thread's working memory, for fields of up to so many atoms. Nothing carries over from one
/// call to the next.
class Minimizer {
 public:
  explicit Minimizer(std::size_t atoms);

  /// Moves `coordinates` downhill. With no iterations it only finds their energy. `vectors` is an
  /// ENVRACK_VECTORS_* value, and changes no result.
  Minimum minimize(const ForceField& field, double* coordinates, std::size_t iterations,
                   std::uint32_t vectors);

 private:
  bool descend(const ForceField& field, double* coordinates, std::size_t iterations,
               std::uint32_t vectors);
  void update_direction(std::size_t size, std::uint32_t vectors);

  EnergyEvaluator evaluator_;
  std::vector<double> trial_;
  std::vector<double> gradient_;
  std::vector<double> next_gradient_;
  std::vector<double> move_;
  std::vector<double> direction_;
  // The inverse Hessian is H = inverse_ + u v' + v u'. Its newest correction is folded in during
  // the next product, so that an iteration passes over the matrix once.
  std::vector<double> inverse_;
  std::vector<double> u_;
  std::vector<double> v_;
  std::vector<double> product_;       // H gradient_
  std::vector<double> next_product_;  // H next_gradient_
};

}  // namespace envrack::conformer
