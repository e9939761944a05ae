// A molecule that is ready to be played. RDKit makes it, and is not needed to step it.
#pragma once

#include <cstddef>
#include <envrack/conformer/topology.hpp>
#include <memory>
#include <string>
#include <vector>

#include "force_field.hpp"

namespace RDKit {
class ROMol;
}

namespace envrack::conformer {

/// Immutable once made, so that threads and compositions can share it.
struct Molecule {
  Topology topology;
  ForceField field;
  std::vector<double> start;
  /// For each chain torsion, the atoms that turn with it: all that lie beyond its bond.
  std::vector<std::vector<std::size_t>> turning;
  /// For each stereocentre, its neighbours, and the centre itself where it has only three.
  std::vector<Quadruple> stereocentres;
  /// What had to be added to a file's molecule, or "".
  std::string remark;
  std::shared_ptr<const RDKit::ROMol> graph;
};

/// Gives each chain torsion its angle, in order.
void set_torsions(const Molecule& molecule, const double* degrees, double* coordinates);
/// How many stereocentres differ in handedness between two geometries.
std::size_t count_inversions(const Molecule& molecule, const double* first, const double* second);

}  // namespace envrack::conformer
