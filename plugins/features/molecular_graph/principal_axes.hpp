// A frame of reference that moves with a molecule, so that positions in it show shape alone.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <envrack/conformer/geometry.hpp>
#include <vector>

namespace envrack::conformer {

/// Centred on some atoms, with x along their widest spread and y along the next. Each of those
/// points towards the first atom that is clearly off centre. z is x cross y, so nothing is
/// mirrored.
class PrincipalAxes {
 public:
  PrincipalAxes(const double* coordinates, const std::vector<std::size_t>& atoms) {
    for (const std::size_t atom : atoms) centre_ = centre_ + point(coordinates, atom);
    centre_ = (1 / static_cast<double>(atoms.size())) * centre_;
    Matrix scatter{};
    for (const std::size_t atom : atoms) {
      const Vector p = point(coordinates, atom) - centre_;
      scatter = {scatter[0] + p.x * p, scatter[1] + p.y * p, scatter[2] + p.z * p};
    }
    diagonalise(scatter);
    for (std::size_t axis = 0; axis < 2; ++axis) orient(axes_[axis], coordinates, atoms);
    axes_[2] = cross(axes_[0], axes_[1]);
  }

  Vector locate(Vector position) const { return times(axes_, position - centre_); }

 private:
  using Matrix = std::array<Vector, 3>;  // By rows.

  static Vector times(const Matrix& matrix, Vector v) {
    return {dot(matrix[0], v), dot(matrix[1], v), dot(matrix[2], v)};
  }

  /// Jacobi's method. Each turn also leaves the wider of its two axes first, which sorts them.
  void diagonalise(const Matrix& scatter) {
    constexpr int sweeps = 8;  // It converges quadratically; a 3 x 3 matrix needs about five.
    for (int sweep = 0; sweep < sweeps; ++sweep) {
      for (const auto& [first, second] : {std::pair{0, 1}, {0, 2}, {1, 2}}) {
        const Vector a = axes_[first];
        const Vector b = axes_[second];
        const double turn = 0.5 * std::atan2(2 * dot(a, times(scatter, b)),
                                             dot(a, times(scatter, a)) - dot(b, times(scatter, b)));
        axes_[first] = std::cos(turn) * a + std::sin(turn) * b;
        axes_[second] = std::cos(turn) * b - std::sin(turn) * a;
      }
    }
  }

  void orient(Vector& axis, const double* coordinates,
              const std::vector<std::size_t>& atoms) const {
    constexpr double clearly = 0.01;
    for (const std::size_t atom : atoms) {
      const double along = dot(axis, point(coordinates, atom) - centre_);
      if (std::abs(along) < clearly) continue;
      if (along < 0) axis = -axis;
      return;
    }
  }

  Vector centre_;
  Matrix axes_{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
};

}  // namespace envrack::conformer
