// Prepares the env's molecules on every core, and publishes them under the conformer contract.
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

struct Entry {
  Molecule molecule;
  std::vector<Conformer> survey;
};

using Catalogue = std::vector<std::shared_ptr<const Entry>>;

/// Reads the parameters `molecule`, `molecules` and `survey`. An entry that a living composition
/// already holds is shared, so that a swap repeats none of the work.
Catalogue make_catalogue(Setup& setup);

std::size_t most_atoms(const Catalogue& catalogue);
std::size_t most_torsions(const Catalogue& catalogue);

/// In tables.cpp.
void publish(const Catalogue& catalogue, Setup& setup);

}  // namespace envrack::conformer
