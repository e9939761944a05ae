// Prepares the env's molecules on every core.
#pragma once

#include <envrack/setup.hpp>
#include <memory>
#include <vector>

#include "molecule.hpp"

namespace envrack::conformer {

struct Conformer {
  double energy = 0;
  std::vector<double> coordinates;
};

struct SurveyedMolecule {
  Molecule molecule;
  std::vector<Conformer> survey;
};

using Catalogue = std::vector<std::shared_ptr<const SurveyedMolecule>>;

/// Reads the parameters `molecule`, `molecules` and `survey`. An entry that a living composition
/// already holds is shared, so that a swap repeats none of the work.
Catalogue make_catalogue(Setup& setup);

std::size_t most_atoms(const Catalogue& catalogue);
std::size_t most_torsions(const Catalogue& catalogue);

}  // namespace envrack::conformer
