#include "perception.hpp"

#include <ForceField/ForceField.h>
#include <GraphMol/Fingerprints/MorganFingerprints.h>
#include <GraphMol/ForceFieldHelpers/MMFF/AtomTyper.h>
#include <GraphMol/ForceFieldHelpers/MMFF/Builder.h>
#include <GraphMol/GraphMol.h>
#include <GraphMol/MolOps.h>

#include <algorithm>
#include <memory>

namespace envrack::conformer {
namespace {

using RDKit::Atom;
using RDKit::ROMol;
using Atoms = std::vector<unsigned>;
using Typing = RDKit::MMFF::MMFFMolProperties;
namespace mmff = ForceFields::MMFF;

Atoms neighbours(const ROMol& graph, std::size_t atom) {
  Atoms found;
  for (const Atom* next : graph.atomNeighbors(graph.getAtomWithIdx(atom))) {
    found.push_back(next->getIdx());
  }
  return found;
}

int count_bonds(const Atom& atom, RDKit::Bond::BondType type) {
  int count = 0;
  for (const RDKit::Bond* bond : atom.getOwningMol().atomBonds(&atom)) {
    if (bond->getBondType() == type) ++count;
  }
  return count;
}

bool is_collinear(const Atom& atom) {
  return count_bonds(atom, RDKit::Bond::TRIPLE) > 0 ||
         (atom.getAtomicNum() == 6 && count_bonds(atom, RDKit::Bond::DOUBLE) > 1);
}

/// Equal for atoms whose surroundings are the same up to two bonds away.
std::vector<std::uint32_t> symmetry_labels(const ROMol& graph) {
  constexpr unsigned radius = 2;
  RDKit::MorganFingerprints::BitInfoMap bits;
  delete RDKit::MorganFingerprints::getFingerprint(graph, radius, nullptr, nullptr, false, true,
                                                   true, false, &bits, true);
  std::vector<std::uint32_t> labels(graph.getNumAtoms());
  for (const auto& [label, places] : bits) {
    for (const auto& [atom, reach] : places) {
      if (reach == radius) labels[atom] = label;
    }
  }
  return labels;
}

/// The heavy neighbours of `end`, other than `across`, against which a torsion is measured.
Atoms reference_atoms(const ROMol& graph, const std::vector<std::uint32_t>& labels, unsigned end,
                      unsigned across) {
  Atoms heavy = neighbours(graph, end);
  std::erase_if(heavy, [&](unsigned atom) {
    return atom == across || graph.getAtomWithIdx(atom)->getAtomicNum() == 1;
  });
  const auto alike = [&](unsigned atom) {
    return static_cast<std::size_t>(std::count_if(
        heavy.begin(), heavy.end(), [&](unsigned other) { return labels[other] == labels[atom]; }));
  };
  if (heavy.empty() || alike(heavy.front()) == heavy.size()) return heavy;
  // Of three, the odd one out comes first. Otherwise the smallest label decides.
  const auto rank = [&](unsigned atom) {
    return std::pair(heavy.size() == 3 ? alike(atom) : 0, labels[atom]);
  };
  return {*std::min_element(heavy.begin(), heavy.end(),
                            [&](unsigned a, unsigned b) { return rank(a) < rank(b); })};
}

void add_stretches(const ROMol& graph, Typing& typing, ForceField& field) {
  for (const RDKit::Bond* bond : graph.bonds()) {
    const unsigned i = bond->getBeginAtomIdx();
    const unsigned j = bond->getEndAtomIdx();
    unsigned type = 0;
    mmff::MMFFBond found{};
    if (typing.getMMFFBondStretchParams(graph, i, j, type, found)) {
      field.stretches.push_back({{i, j}, found.r0, found.kb});
    }
  }
}

void add_bend(const ROMol& graph, Typing& typing, ForceField& field, unsigned i, unsigned j,
              unsigned k) {
  unsigned type = 0;
  mmff::MMFFAngle angle{};
  if (!typing.getMMFFAngleBendParams(graph, i, j, k, type, angle)) return;
  const auto& properties = *RDKit::MMFF::DefaultParameters::getMMFFProp();
  const bool linear = properties(typing.getMMFFAtomType(j))->linh != 0;
  ForceField::Bend bend{{i, j, k}, linear, angle.theta0, angle.ka};
  mmff::MMFFStbn coupling{};
  std::array<mmff::MMFFBond, 2> arms{};
  if (!linear &&
      typing.getMMFFStretchBendParams(graph, i, j, k, type, coupling, arms.data(), angle)) {
    bend.rest_lengths = {arms[0].r0, arms[1].r0};
    bend.couplings = {coupling.kbaIJK, coupling.kbaKJI};
  }
  field.bends.push_back(bend);
}

void add_angles(const ROMol& graph, Typing& typing, ForceField& field) {
  for (unsigned j = 0; j < graph.getNumAtoms(); ++j) {
    const Atoms around = neighbours(graph, j);
    for (std::size_t a = 0; a < around.size(); ++a) {
      for (std::size_t b = a + 1; b < around.size(); ++b) {
        add_bend(graph, typing, field, around[a], j, around[b]);
      }
    }
    mmff::MMFFOop found{};
    if (around.size() == 3 &&
        typing.getMMFFOopBendParams(graph, around[0], j, around[1], around[2], found)) {
      for (std::size_t a = 0; a < 3; ++a) {
        field.out_of_planes.push_back(
            {{around[a], j, around[(a + 1) % 3], around[(a + 2) % 3]}, found.koop});
      }
    }
  }
}

void add_twists(const ROMol& graph, Typing& typing, ForceField& field) {
  const auto can_twist = [](const Atom& atom) {
    const auto shape = atom.getHybridization();
    return (shape == Atom::SP2 || shape == Atom::SP3) &&
           count_bonds(atom, RDKit::Bond::TRIPLE) == 0;
  };
  for (const RDKit::Bond* bond : graph.bonds()) {
    if (!can_twist(*bond->getBeginAtom()) || !can_twist(*bond->getEndAtom())) continue;
    const auto [j, k] = std::minmax({bond->getBeginAtomIdx(), bond->getEndAtomIdx()});
    for (const unsigned i : neighbours(graph, j)) {
      for (const unsigned l : neighbours(graph, k)) {
        unsigned type = 0;
        mmff::MMFFTor found{};
        if (i != k && l != j && i != l &&
            typing.getMMFFTorsionParams(graph, i, j, k, l, type, found)) {
          field.twists.push_back({{i, j, k, l}, {found.V1, found.V2, found.V3}});
        }
      }
    }
  }
}

/// How many bonds lie between `from` and each atom, or -1 where no path avoids `barred`.
std::vector<int> bonds_away(const ROMol& graph, std::size_t from, std::size_t barred) {
  std::vector<int> distance(graph.getNumAtoms(), -1);
  std::vector<std::size_t> queue{from};
  distance[from] = 0;
  for (std::size_t done = 0; done < queue.size(); ++done) {
    for (const unsigned next : neighbours(graph, queue[done])) {
      if (next == barred || distance[next] >= 0) continue;
      distance[next] = distance[queue[done]] + 1;
      queue.push_back(next);
    }
  }
  return distance;
}

// As in RDKit, the fragments of a salt do not feel each other.
void add_pairs(const ROMol& graph, Typing& typing, ForceField::Pairs& pairs) {
  for (unsigned i = 0; i < graph.getNumAtoms(); ++i) {
    const std::vector<int> distance = bonds_away(graph, i, i);
    for (unsigned j = i + 1; j < graph.getNumAtoms(); ++j) {
      if (distance[j] < 3) continue;
      mmff::MMFFVdWRijstarEps found{};
      const bool known = typing.getMMFFVdWParams(i, j, found);
      pairs.atoms.push_back({i, j});
      pairs.radius.push_back(known ? found.R_ij_star : 1);
      pairs.depth.push_back(known ? found.epsilon : 0);
      pairs.charge.push_back(typing.getMMFFPartialCharge(i) * typing.getMMFFPartialCharge(j) *
                             (distance[j] == 3 ? 0.75 : 1));
    }
  }
}

}  // namespace

Topology read_topology(const ROMol& graph) {
  Topology topology;
  for (const Atom* atom : graph.atoms()) topology.elements.push_back(atom->getAtomicNum());
  const std::vector<std::uint32_t> labels = symmetry_labels(graph);
  for (const RDKit::Bond* bond : graph.bonds()) {
    const unsigned j = bond->getBeginAtomIdx();
    const unsigned k = bond->getEndAtomIdx();
    const RDKit::Bond::BondType type = bond->getBondType();
    const bool in_ring = graph.getRingInfo()->numBondRings(bond->getIdx()) > 0;
    topology.bonds.push_back(
        {{j, k},
         {type == RDKit::Bond::SINGLE, type == RDKit::Bond::DOUBLE, type == RDKit::Bond::TRIPLE,
          type == RDKit::Bond::AROMATIC, bond->getIsConjugated(), in_ring}});
    if (in_ring || is_collinear(*bond->getBeginAtom()) || is_collinear(*bond->getEndAtom())) {
      continue;
    }
    Torsion chain;
    for (const unsigned i : reference_atoms(graph, labels, j, k)) {
      for (const unsigned l : reference_atoms(graph, labels, k, j)) chain.push_back({i, j, k, l});
    }
    if (!chain.empty()) topology.chains.push_back(chain);
  }
  // Sanitising left the symmetrised smallest set of smallest rings.
  for (const std::vector<int>& ring : graph.getRingInfo()->atomRings()) {
    const auto at = [&](std::size_t n) { return static_cast<std::size_t>(ring[n % ring.size()]); };
    Torsion& dihedrals = topology.rings.emplace_back();
    for (std::size_t n = 0; n < ring.size(); ++n) {
      dihedrals.push_back({at(n), at(n + 1), at(n + 2), at(n + 3)});
    }
  }
  return topology;
}

std::vector<std::size_t> far_side(const ROMol& graph, const Quadruple& torsion) {
  const std::vector<int> distance = bonds_away(graph, torsion[2], torsion[1]);
  std::vector<std::size_t> atoms;
  for (std::size_t atom = 0; atom < distance.size(); ++atom) {
    if (distance[atom] > 0) atoms.push_back(atom);
  }
  return atoms;
}

std::vector<Quadruple> read_stereocentres(const ROMol& graph) {
  std::vector<Quadruple> centres;
  for (const Atom* atom : graph.atoms()) {
    const Atom::ChiralType tag = atom->getChiralTag();
    if (tag != Atom::CHI_TETRAHEDRAL_CW && tag != Atom::CHI_TETRAHEDRAL_CCW) continue;
    Atoms corners = neighbours(graph, atom->getIdx());
    corners.push_back(atom->getIdx());
    if (corners.size() >= 4) centres.push_back({corners[0], corners[1], corners[2], corners[3]});
  }
  return centres;
}

ForceField read_force_field(const ROMol& graph, const MoleculeSpec& spec) {
  ROMol typed(graph);  // Typing rewrites its aromaticity.
  Typing typing(typed);
  for (const Atom* atom : typed.atoms()) {
    if (typing.getMMFFAtomType(atom->getIdx()) != 0) continue;
    // A hydrogen has no type when its neighbour has none, and the neighbour is the one to name.
    const Atoms around = neighbours(typed, atom->getIdx());
    if (atom->getAtomicNum() == 1 && !around.empty() && typing.getMMFFAtomType(around[0]) == 0) {
      atom = typed.getAtomWithIdx(around[0]);
    }
    spec.refuse(envrack::kit::concat(
        "has an atom that MMFF94 cannot type: ", atom->getSymbol(), ", atom ", atom->getIdx(),
        " counting from 0. MMFF94 covers H, C, N, O, F, Si, P, S, Cl, Br and I in their usual "
        "valences"));
  }
  ForceField field;
  field.atoms = typed.getNumAtoms();
  add_stretches(typed, typing, field);
  add_angles(typed, typing, field);
  add_twists(typed, typing, field);
  add_pairs(typed, typing, field.pairs);
  return field;
}

double reference_energy(const ROMol& graph) {
  ROMol typed(graph);
  const std::unique_ptr<ForceFields::ForceField> field(
      RDKit::MMFF::constructForceField(typed, reporting_cutoff));
  field->initialize();
  return field->calcEnergy();
}

}  // namespace envrack::conformer
