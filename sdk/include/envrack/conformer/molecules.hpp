// Reads what the env published under the conformer contract.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "../lanes.hpp"
#include "../setup.hpp"
#include "contract.h"
#include "topology.hpp"

namespace envrack::conformer {

/// The env's list of molecules, and which of them each lane plays.
class Molecules {
 public:
  /// Refuses an env that has no molecules.
  explicit Molecules(Setup& setup) {
    const Value names = setup.constant(ENVRACK_CONFORMER_MOLECULES);
    if (!names.exists()) throw Refusal("it works on molecules, so it needs the env 'conformer'");
    for (const std::string& name : names.texts()) all_.emplace_back().name = name;
    read_atoms(setup.table(ENVRACK_CONFORMER_ATOMS));
    read_bonds(setup.table(ENVRACK_CONFORMER_BONDS));
    read_dihedrals(setup.table(ENVRACK_CONFORMER_DIHEDRALS));
    for (const Topology& molecule : all_) {
      most_atoms_ = std::max(most_atoms_, molecule.elements.size());
      most_torsions_ = std::max(most_torsions_, molecule.chains.size());
    }
    playing_ = setup.input<std::int64_t>("molecule");
  }

  const std::vector<Topology>& all() const { return all_; }
  /// The [A] and the [T] of contract.h.
  std::size_t most_atoms() const { return most_atoms_; }
  std::size_t most_torsions() const { return most_torsions_; }

  /// The lane's molecule, as an index into `all()`.
  std::size_t playing(const Lanes& lanes, std::size_t lane) const {
    const auto index = static_cast<std::size_t>(lanes[playing_][lane]);
    if (index >= all_.size()) throw Refusal(lane, "its molecule is no longer in the list; reset");
    return index;
  }

  /// Reads a parameter that is one number for all molecules, a list with one for each, or an object
  /// with one under each name.
  std::vector<double> number_for_each(const Value& given) const {
    std::vector<double> numbers = given.numbers();
    if (given.is_list()) {
      if (numbers.size() == all_.size()) return numbers;
      given.refuse(kit::concat("the list holds ", numbers.size(), " values, but the env has ",
                               all_.size(), " molecules; give one for each, or a single number"));
    }
    std::vector<std::string> names;
    for (const Topology& molecule : all_) names.push_back(molecule.name);
    for (const Value& item : given.items()) {
      if (std::find(names.begin(), names.end(), item.key()) == names.end()) {
        item.refuse(kit::unknown_name("molecule", item.key(), names));
      }
    }
    numbers.clear();
    for (const std::string& name : names) {
      numbers.push_back((given.is_object() ? given[name] : given).number());
    }
    return numbers;
  }

 private:
  void read_atoms(const Table& table) {
    const auto owner = table.values<std::int64_t>("molecule");
    const auto element = table.values<std::int32_t>("element");
    for (std::size_t row = 0; row < table.rows(); ++row) {
      all_.at(owner[row]).elements.push_back(element[row]);
    }
  }

  void read_bonds(const Table& table) {
    const auto owner = table.values<std::int64_t>("molecule");
    const auto atoms = table.values<std::int64_t>("atoms");
    const auto kind = table.values<Flag>("kind");
    for (std::size_t row = 0; row < table.rows(); ++row) {
      Bond& bond = all_.at(owner[row]).bonds.emplace_back();
      std::copy_n(&atoms[row * bond.atoms.size()], bond.atoms.size(), bond.atoms.begin());
      std::copy_n(&kind[row * bond.kind.size()], bond.kind.size(), bond.kind.begin());
    }
  }

  void read_dihedrals(const Table& table) {
    const auto owner = table.values<std::int64_t>("molecule");
    const auto torsion = table.values<std::int64_t>("torsion");
    const auto ring = table.values<Flag>("ring");
    const auto atoms = table.values<std::int64_t>("atoms");
    for (std::size_t row = 0; row < table.rows(); ++row) {
      Topology& molecule = all_.at(owner[row]);
      std::vector<Torsion>& list = ring[row] != 0 ? molecule.rings : molecule.chains;
      if (list.empty() || torsion[row] != torsion[row - 1]) list.emplace_back();
      std::copy_n(&atoms[row * 4], 4, list.back().emplace_back().begin());
    }
  }

  std::vector<Topology> all_;
  std::size_t most_atoms_ = 0;
  std::size_t most_torsions_ = 0;
  Input<std::int64_t> playing_;
};

}  // namespace envrack::conformer
