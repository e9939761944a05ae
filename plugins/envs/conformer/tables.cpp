#include "tables.hpp"

#include <envrack/conformer/contract.h>

#include "chemistry.hpp"

namespace envrack::conformer {
namespace {

using Indexes = std::vector<std::int64_t>;

template <class T>
NewColumn column(const char* name, const std::vector<T>& values, std::size_t width = 1) {
  return {.name = name, .type = type_of<T>, .values = values.data(), .width = width};
}

void publish_table(Setup& setup, const char* name, const Indexes& owners,
                   std::vector<NewColumn> columns) {
  columns.insert(columns.begin(), column("molecule", owners));
  setup.publish({.rows = owners.size(), .columns = std::move(columns)}, name);
}

void publish_atoms(const Catalogue& catalogue, Setup& setup) {
  Indexes owners;
  std::vector<std::int32_t> elements;
  for (std::size_t i = 0; i < catalogue.size(); ++i) {
    for (const std::int32_t element : catalogue[i]->molecule.topology.elements) {
      owners.push_back(i);
      elements.push_back(element);
    }
  }
  NewColumn element = column("element", elements);
  element.categories = element_symbols();
  publish_table(setup, ENVRACK_CONFORMER_ATOMS, owners, {element});
}

void publish_bonds(const Catalogue& catalogue, Setup& setup) {
  Indexes owners;
  Indexes atoms;
  std::vector<Flag> kinds;
  for (std::size_t i = 0; i < catalogue.size(); ++i) {
    for (const Bond& bond : catalogue[i]->molecule.topology.bonds) {
      owners.push_back(i);
      atoms.insert(atoms.end(), bond.atoms.begin(), bond.atoms.end());
      kinds.insert(kinds.end(), bond.kind.begin(), bond.kind.end());
    }
  }
  NewColumn kind = column("kind", kinds, bond_kinds.size());
  kind.labels.assign(bond_kinds.begin(), bond_kinds.end());
  publish_table(setup, ENVRACK_CONFORMER_BONDS, owners, {column("atoms", atoms, 2), kind});
}

void publish_dihedrals(const Catalogue& catalogue, Setup& setup) {
  Indexes owners;
  Indexes torsions;
  std::vector<Flag> rings;
  Indexes atoms;
  for (std::size_t i = 0; i < catalogue.size(); ++i) {
    const Topology& topology = catalogue[i]->molecule.topology;
    const std::size_t chains = topology.chains.size();
    for (std::size_t torsion = 0; torsion < chains + topology.rings.size(); ++torsion) {
      const bool ring = torsion >= chains;
      for (const auto& four : ring ? topology.rings[torsion - chains] : topology.chains[torsion]) {
        owners.push_back(i);
        torsions.push_back(torsion);
        rings.push_back(ring ? 1 : 0);
        atoms.insert(atoms.end(), four.begin(), four.end());
      }
    }
  }
  publish_table(setup, ENVRACK_CONFORMER_DIHEDRALS, owners,
                {column("torsion", torsions), column("ring", rings), column("atoms", atoms, 4)});
}

void publish_survey(const Catalogue& catalogue, Setup& setup) {
  const std::size_t width = 3 * most_atoms(catalogue);
  Indexes owners;
  std::vector<double> energies;
  std::vector<double> coordinates;
  for (std::size_t i = 0; i < catalogue.size(); ++i) {
    for (const Conformer& found : catalogue[i]->survey) {
      owners.push_back(i);
      energies.push_back(found.energy);
      coordinates.insert(coordinates.end(), found.coordinates.begin(), found.coordinates.end());
      coordinates.resize(owners.size() * width);
    }
  }
  if (owners.empty()) return;
  publish_table(setup, ENVRACK_CONFORMER_SURVEY, owners,
                {column("energy", energies), column("coordinates", coordinates, width)});
}

}  // namespace

void publish(const Catalogue& catalogue, Setup& setup) {
  std::vector<std::string> names;
  for (const auto& entry : catalogue) names.push_back(entry->molecule.topology.name);
  setup.publish_constant(ENVRACK_CONFORMER_MOLECULES, names);
  publish_atoms(catalogue, setup);
  publish_bonds(catalogue, setup);
  publish_dihedrals(catalogue, setup);
  publish_survey(catalogue, setup);
}

}  // namespace envrack::conformer
