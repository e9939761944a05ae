#include "force_field.hpp"

#include <algorithm>
#include <cmath>
#include <envrack/kit/vectors.hpp>

namespace envrack::conformer {
namespace {

constexpr double kcal_per_millidyne_angstrom = 143.9325;
constexpr double kcal_per_square_degree =
    kcal_per_millidyne_angstrom * radians_per_degree * radians_per_degree;
constexpr double coulomb = 332.0716;
/// Below these, a direction is lost in rounding.
constexpr double least_sine = 1e-8;
constexpr double least_area = 1e-10;

void add(double* gradient, std::size_t atom, Vector part) {
  set_point(gradient, atom, point(gradient, atom) + part);
}

double sine_of(double cosine) { return std::max(std::sqrt(1 - cosine * cosine), least_sine); }

double seventh_power(double x) {
  const double cube = x * x * x;
  return cube * cube * x;
}

// Each add_term returns the term's energy, and adds its derivatives to `gradient`.

double add_term(const ForceField::Stretch& term, const double* at, double* gradient) {
  const auto [i, j] = term.atoms;
  const Vector bond = point(at, i) - point(at, j);
  const double size = length(bond);
  const double x = size - term.rest_length;
  const double k = kcal_per_millidyne_angstrom * term.stiffness;
  const Vector pull = (k * x * (1 - 3 * x + 14.0 / 3 * x * x) / size) * bond;
  add(gradient, i, pull);
  add(gradient, j, -pull);
  return 0.5 * k * x * x * (1 - 2 * x + 7.0 / 3 * x * x);
}

double add_term(const ForceField::Bend& term, const double* at, double* gradient) {
  const auto [i, j, k] = term.atoms;
  const Vector arm_i = point(at, i) - point(at, j);
  const Vector arm_k = point(at, k) - point(at, j);
  const double size_i = length(arm_i);
  const double size_k = length(arm_k);
  const Vector unit_i = (1 / size_i) * arm_i;
  const Vector unit_k = (1 / size_k) * arm_k;
  const double cosine = std::clamp(dot(unit_i, unit_k), -1.0, 1.0);

  double energy = 0;
  double by_cosine = 0;
  double by_stretch = 0;  // Times an arm's coupling, the derivative by its length.
  if (term.linear) {
    by_cosine = kcal_per_millidyne_angstrom * term.stiffness;
    energy = by_cosine * (1 + cosine);
  } else {
    constexpr double cubic = -0.006981317;
    constexpr double coupling_unit = kcal_per_millidyne_angstrom * radians_per_degree;
    const double x = degrees_per_radian * std::acos(cosine) - term.rest_angle;
    const double stiffness = kcal_per_square_degree * term.stiffness;
    const double stretch = term.couplings[0] * (size_i - term.rest_lengths[0]) +
                           term.couplings[1] * (size_k - term.rest_lengths[1]);
    by_stretch = coupling_unit * x;
    energy = 0.5 * stiffness * x * x * (1 + cubic * x) + by_stretch * stretch;
    const double by_degree = stiffness * x * (1 + 1.5 * cubic * x) + coupling_unit * stretch;
    by_cosine = -degrees_per_radian * by_degree / sine_of(cosine);
  }
  const Vector on_i =
      (by_cosine / size_i) * (unit_k - cosine * unit_i) + by_stretch * term.couplings[0] * unit_i;
  const Vector on_k =
      (by_cosine / size_k) * (unit_i - cosine * unit_k) + by_stretch * term.couplings[1] * unit_k;
  add(gradient, i, on_i);
  add(gradient, j, -(on_i + on_k));
  add(gradient, k, on_k);
  return energy;
}

/// The cosine of the angle between two vectors, and its derivatives by each.
struct Cosine {
  double value = 0;
  Vector by_first;
  Vector by_second;
};

inline Cosine cosine_between(Vector first, Vector second) {
  const double first_size = length(first);
  const double second_size = length(second);
  if (first_size < least_area || second_size < least_area) return {};
  const double over_first = 1 / first_size;
  const double over_second = 1 / second_size;
  const Vector a = over_first * first;
  const Vector b = over_second * second;
  const double value = std::clamp(dot(a, b), -1.0, 1.0);
  return {value, over_first * (b - value * a), over_second * (a - value * b)};
}

double add_term(const ForceField::OutOfPlane& term, const double* at, double* gradient) {
  const auto [i, j, k, l] = term.atoms;
  const Vector arm_i = point(at, i) - point(at, j);
  const Vector arm_k = point(at, k) - point(at, j);
  const Cosine lift = cosine_between(cross(arm_i, arm_k), point(at, l) - point(at, j));
  const double x = degrees_per_radian * std::asin(lift.value);
  const double stiffness = kcal_per_square_degree * term.stiffness;
  const double slope = degrees_per_radian * stiffness * x / sine_of(lift.value);
  const Vector on_i = slope * cross(arm_k, lift.by_first);
  const Vector on_k = slope * cross(lift.by_first, arm_i);
  const Vector on_l = slope * lift.by_second;
  add(gradient, i, on_i);
  add(gradient, j, -(on_i + on_k + on_l));
  add(gradient, k, on_k);
  add(gradient, l, on_l);
  return 0.5 * stiffness * x * x;
}

double add_term(const ForceField::Twist& term, const double* at, double* gradient) {
  const auto [i, j, k, l] = term.atoms;
  const auto [v1, v2, v3] = term.barriers;
  const Vector arm_i = point(at, i) - point(at, j);
  const Vector axis = point(at, k) - point(at, j);
  const Vector arm_l = point(at, l) - point(at, k);
  const Cosine planes = cosine_between(cross(arm_i, axis), cross(arm_l, axis));
  const double c = planes.value;
  const double slope = 0.5 * (v1 - 4 * v2 * c + v3 * (12 * c * c - 3));
  const Vector on_i = slope * cross(axis, planes.by_first);
  const Vector on_l = slope * cross(axis, planes.by_second);
  const Vector on_axis = slope * (cross(planes.by_first, arm_i) + cross(planes.by_second, arm_l));
  add(gradient, i, on_i);
  add(gradient, j, -(on_i + on_axis));
  add(gradient, k, on_axis - on_l);
  add(gradient, l, on_l);
  return 0.5 * (v1 * (1 + c) + 2 * v2 * (1 - c * c) + v3 * (1 + c * (4 * c * c - 3)));
}

template <class Term>
double add_terms(const std::vector<Term>& terms, const double* at, double* gradient) {
  double energy = 0;
  for (const Term& term : terms) energy += add_term(term, at, gradient);
  return energy;
}

}  // namespace

EnergyEvaluator::EnergyEvaluator(std::size_t atoms)
    : energies_(atoms * atoms / 2), slopes_(atoms * atoms / 2) {}

double EnergyEvaluator::evaluate(const ForceField& field, const double* coordinates,
                                 double* gradient, double cutoff, std::uint32_t vectors) {
  std::fill_n(gradient, 3 * field.atoms, 0.0);
  double energy = add_terms(field.stretches, coordinates, gradient);
  energy += add_terms(field.bends, coordinates, gradient);
  energy += add_terms(field.out_of_planes, coordinates, gradient);
  energy += add_terms(field.twists, coordinates, gradient);
  return energy + add_pairs(field.pairs, coordinates, gradient, cutoff, vectors);
}

// Only the middle loop vectorises. Sums stay outside it, so that no width changes their order.
double EnergyEvaluator::add_pairs(const ForceField::Pairs& pairs, const double* coordinates,
                                  double* gradient, double cutoff, std::uint32_t vectors) {
  const std::size_t count = pairs.atoms.size();
  double* const energies = energies_.data();
  double* const slopes = slopes_.data();  // Squared distances, and then dE/dr over r.
  const auto offset = [&](std::size_t n) {
    return point(coordinates, pairs.atoms[n][0]) - point(coordinates, pairs.atoms[n][1]);
  };
  for (std::size_t n = 0; n < count; ++n) slopes[n] = dot(offset(n), offset(n));

  envrack::kit::run_vectorised(
      vectors,
      [=, radii = pairs.radius.data(), depths = pairs.depth.data(), charges = pairs.charge.data()] {
        const double reach = cutoff;
        ENVRACK_INDEPENDENT
        for (std::size_t n = 0; n < count; ++n) {
          const double r = std::sqrt(slopes[n]);
          const double radius7 = seventh_power(radii[n]);
          const double r6 = slopes[n] * slopes[n] * slopes[n];
          const double over_near = 1 / (r + 0.07 * radii[n]);
          const double over_far = 1 / (r6 * r + 0.12 * radius7);
          const double wall = depths[n] * seventh_power(1.07 * radii[n] * over_near);
          const double well = 1.12 * radius7 * over_far;
          const double over_buffered = 1 / (r + 0.05);
          const double electric = coulomb * charges[n] * over_buffered;
          const double slope = -7 * wall * ((well - 2) * over_near + well * r6 * over_far) -
                               electric * over_buffered;
          const double counted = r > reach ? 0.0 : 1.0;
          energies[n] = counted * (wall * (well - 2) + electric);
          slopes[n] = counted * slope / (r > least_area ? r : least_area);
        }
      });

  double energy = 0;
  for (std::size_t n = 0; n < count;) {
    const std::uint32_t atom = pairs.atoms[n][0];
    const Vector here = point(coordinates, atom);
    Vector total;
    for (; n < count && pairs.atoms[n][0] == atom; ++n) {
      const Vector push = slopes[n] * (point(coordinates, pairs.atoms[n][1]) - here);
      add(gradient, pairs.atoms[n][1], push);
      total = total - push;
      energy += energies[n];
    }
    add(gradient, atom, total);
  }
  return energy;
}

}  // namespace envrack::conformer
