#include "minimizer.hpp"

#include <Numerics/Optimizer/BFGSOpt.h>

#include <algorithm>
#include <cmath>
#include <envrack/kit/vectors.hpp>
#include <limits>

namespace envrack::conformer {
namespace {

constexpr double force_tolerance = 1e-4;
constexpr double no_cutoff = std::numeric_limits<double>::infinity();

/// Shrinks a gradient, the more so in a clash, and returns the scale for the stopping rule. This is
/// the rule of current RDKit; older releases overlook large negative components.
double damp(double* gradient, std::size_t size) {
  double scale = 0.1;
  double largest = 0;
  for (std::size_t i = 0; i < size; ++i) {
    gradient[i] *= scale;
    largest = std::max(largest, std::abs(gradient[i]));
  }
  if (largest > 10) {
    while (largest * scale > 10) scale /= 2;
    for (std::size_t i = 0; i < size; ++i) gradient[i] *= scale;
  }
  return scale;
}

}  // namespace

Minimizer::Minimizer(std::size_t atoms) : evaluator_(atoms), inverse_(9 * atoms * atoms) {
  for (auto* list : {&trial_, &gradient_, &next_gradient_, &move_, &direction_, &u_, &v_, &product_,
                     &next_product_}) {
    list->resize(3 * atoms);
  }
}

Minimum Minimizer::minimize(const ForceField& field, double* coordinates, std::size_t iterations,
                            std::uint32_t vectors) {
  const bool converged = iterations > 0 && descend(field, coordinates, iterations, vectors);
  return {evaluator_.evaluate(field, coordinates, gradient_.data(), reporting_cutoff, vectors),
          converged};
}

bool Minimizer::descend(const ForceField& field, double* coordinates, std::size_t iterations,
                        std::uint32_t vectors) {
  const std::size_t size = 3 * field.atoms;
  // A line search ends on the last point that it tried, whose gradient is then already known.
  const auto energy_at = [&](const double* at) {
    return evaluator_.evaluate(field, at, next_gradient_.data(), no_cutoff, vectors);
  };
  double energy = energy_at(coordinates);
  damp(next_gradient_.data(), size);

  std::fill_n(inverse_.begin(), size * size, 0.0);
  double extent = 0;
  for (std::size_t i = 0; i < size; ++i) {
    inverse_[i * size + i] = 1;
    u_[i] = v_[i] = 0;
    gradient_[i] = product_[i] = next_gradient_[i];
    extent += coordinates[i] * coordinates[i];
  }
  const double longest_move =
      BFGSOpt::MAXSTEP * std::max(std::sqrt(extent), static_cast<double>(size));

  for (std::size_t iteration = 0; iteration < iterations; ++iteration) {
    for (std::size_t i = 0; i < size; ++i) direction_[i] = -product_[i];
    int status = 0;  // Positive: no move is worth making. Negative: the direction is not downhill.
    double next_energy = 0;
    BFGSOpt::linearSearch(static_cast<unsigned>(size), coordinates, energy, gradient_.data(),
                          direction_.data(), trial_.data(), next_energy, energy_at, longest_move,
                          status);
    if (status != 0) return status > 0;
    energy = next_energy;
    const double scale = damp(next_gradient_.data(), size);

    double largest_move = 0;
    double largest_force = 0;
    for (std::size_t i = 0; i < size; ++i) {
      move_[i] = trial_[i] - coordinates[i];
      coordinates[i] = trial_[i];
      const double reach = std::max(std::abs(coordinates[i]), 1.0);
      largest_move = std::max(largest_move, std::abs(move_[i]) / reach);
      largest_force = std::max(largest_force, std::abs(next_gradient_[i]) * reach);
    }
    if (largest_move < BFGSOpt::TOLX) return true;
    if (largest_force / std::max(energy * scale, 1.0) < force_tolerance) return true;
    update_direction(size, vectors);
  }
  return false;
}

// With s the move, y the change of gradient and r = 1 / s'y, BFGS adds s v' + v s' to H, where
// v = r (1 + r y'Hy) s / 2 - r Hy.
void Minimizer::update_direction(std::size_t size, std::uint32_t vectors) {
  std::fill_n(next_product_.begin(), size, 0.0);
  // H is symmetric, so the product is a sum of rows, whose order no vector width changes.
  envrack::kit::run_vectorised(vectors,
                               [size, matrix = inverse_.data(), u = u_.data(), v = v_.data(),
                                gradient = next_gradient_.data(), product = next_product_.data()] {
                                 for (std::size_t i = 0; i < size; ++i) {
                                   double* const row = matrix + i * size;
                                   const double u_i = u[i];
                                   const double v_i = v[i];
                                   const double weight = gradient[i];
                                   ENVRACK_INDEPENDENT
                                   for (std::size_t j = 0; j < size; ++j) {
                                     row[j] += u_i * v[j] + v_i * u[j];
                                     product[j] += weight * row[j];
                                   }
                                 }
                               });

  double sy = 0;
  double ss = 0;
  double yy = 0;
  double yhy = 0;
  for (std::size_t i = 0; i < size; ++i) {
    const double y = next_gradient_[i] - gradient_[i];
    sy += move_[i] * y;
    ss += move_[i] * move_[i];
    yy += y * y;
    yhy += y * (next_product_[i] - product_[i]);
  }
  // Without clear curvature along the move, H stays as it is.
  const double r = sy > std::sqrt(BFGSOpt::EPS * yy * ss) ? 1 / sy : 0;
  double ug = 0;
  double vg = 0;
  for (std::size_t i = 0; i < size; ++i) {
    u_[i] = move_[i];
    v_[i] = r * (0.5 * (1 + r * yhy) * move_[i] - (next_product_[i] - product_[i]));
    gradient_[i] = next_gradient_[i];
    ug += u_[i] * gradient_[i];
    vg += v_[i] * gradient_[i];
  }
  for (std::size_t i = 0; i < size; ++i) product_[i] = next_product_[i] + u_[i] * vg + v_[i] * ug;
}

}  // namespace envrack::conformer
