// Points in space, and the dihedral angle of four of them.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <numbers>

namespace envrack::conformer {

inline constexpr double radians_per_degree = std::numbers::pi / 180;
inline constexpr double degrees_per_radian = 180 / std::numbers::pi;

/// The indexes of four atoms.
using Quadruple = std::array<std::size_t, 4>;

/// A point or a direction, in angstroms.
struct Vector {
  double x = 0;
  double y = 0;
  double z = 0;
};

inline Vector operator+(Vector a, Vector b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
inline Vector operator-(Vector a, Vector b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
inline Vector operator-(Vector a) { return {-a.x, -a.y, -a.z}; }
inline Vector operator*(double k, Vector a) { return {k * a.x, k * a.y, k * a.z}; }
inline double dot(Vector a, Vector b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
inline double length(Vector a) { return std::sqrt(dot(a, a)); }
inline Vector cross(Vector a, Vector b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

/// `coordinates` holds x, y and z for each atom in turn.
inline Vector point(const double* coordinates, std::size_t atom) {
  return {coordinates[3 * atom], coordinates[3 * atom + 1], coordinates[3 * atom + 2]};
}

inline void set_point(double* coordinates, std::size_t atom, Vector value) {
  coordinates[3 * atom] = value.x;
  coordinates[3 * atom + 1] = value.y;
  coordinates[3 * atom + 2] = value.z;
}

/// In radians, from -pi to pi, with IUPAC's sign.
inline double dihedral(const double* coordinates, const Quadruple& atoms) {
  const Vector first = point(coordinates, atoms[1]) - point(coordinates, atoms[0]);
  const Vector axis = point(coordinates, atoms[2]) - point(coordinates, atoms[1]);
  const Vector last = point(coordinates, atoms[3]) - point(coordinates, atoms[2]);
  const Vector far_normal = cross(axis, last);
  return std::atan2(length(axis) * dot(first, far_normal), dot(cross(first, axis), far_normal));
}

}  // namespace envrack::conformer
