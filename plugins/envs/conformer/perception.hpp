// Copies what RDKit knows about a molecule into plain lists.
#pragma once

#include <cstddef>
#include <vector>

#include "molecule.hpp"
#include "molecule_spec.hpp"

namespace envrack::conformer {

/// Lists torsions as RDKit's Python function CalculateTorsionLists does. `graph` must be in
/// aromatic form, since a Kekulé form hides the symmetry of a phenyl group.
Topology read_topology(const RDKit::ROMol& graph);

/// The atoms that lie beyond the middle bond of a chain torsion.
std::vector<std::size_t> far_side(const RDKit::ROMol& graph, const Quadruple& torsion);

/// The corners of each atom that has a chiral tag.
std::vector<Quadruple> read_stereocentres(const RDKit::ROMol& graph);

/// Refuses a molecule with an atom that MMFF94 has no type for.
ForceField read_force_field(const RDKit::ROMol& graph, const MoleculeSpec& spec);

/// What RDKit's own force field makes of the molecule's conformer.
double reference_energy(const RDKit::ROMol& graph);

}  // namespace envrack::conformer
