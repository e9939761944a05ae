#include "molecule.hpp"

#include <cmath>

namespace envrack::conformer {
namespace {

bool right_handed(const double* coordinates, const Quadruple& corners) {
  const auto edge = [&](std::size_t corner) {
    return point(coordinates, corners[corner]) - point(coordinates, corners[3]);
  };
  return dot(edge(0), cross(edge(1), edge(2))) > 0;
}

}  // namespace

void set_torsions(const Molecule& molecule, const double* degrees, double* coordinates) {
  for (std::size_t torsion = 0; torsion < molecule.turning.size(); ++torsion) {
    const Quadruple& atoms = molecule.topology.chains[torsion].front();
    const double turn = radians_per_degree * degrees[torsion] - dihedral(coordinates, atoms);
    const double cosine = std::cos(turn);
    const double sine = std::sin(turn);
    const Vector pivot = point(coordinates, atoms[1]);
    const Vector bond = point(coordinates, atoms[2]) - pivot;
    const Vector axis = (1 / length(bond)) * bond;
    for (const std::size_t atom : molecule.turning[torsion]) {
      const Vector arm = point(coordinates, atom) - pivot;
      const Vector along = dot(arm, axis) * axis;
      set_point(coordinates, atom,
                pivot + along + cosine * (arm - along) + sine * cross(axis, arm));
    }
  }
}

std::size_t count_inversions(const Molecule& molecule, const double* first, const double* second) {
  std::size_t count = 0;
  for (const Quadruple& corners : molecule.stereocentres) {
    if (right_handed(first, corners) != right_handed(second, corners)) ++count;
  }
  return count;
}

}  // namespace envrack::conformer
