// Parses, embeds and writes molecules, with RDKit.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "molecule.hpp"
#include "molecule_spec.hpp"

namespace envrack::conformer {

/// Refuses a molecule that cannot be played.
Molecule make_molecule(const MoleculeSpec& spec);
/// Another conformer of the same stereoisomer, or nothing if embedding fails.
std::vector<double> embed(const Molecule& molecule, std::uint64_t seed);
/// The molecule in MOL format, with an empty title line.
std::string mol_block(const Molecule& molecule, const float* coordinates);
/// By atomic number.
std::vector<std::string> element_symbols();

}  // namespace envrack::conformer
