#include "chemistry.hpp"

#include <GraphMol/DistGeomHelpers/Embedder.h>
#include <GraphMol/FileParsers/FileParsers.h>
#include <GraphMol/GraphMol.h>
#include <GraphMol/MolOps.h>
#include <GraphMol/SmilesParse/SmilesParse.h>

#include <algorithm>
#include <cmath>
#include <memory>

#include <envrack/random.h>

#include "perception.hpp"

namespace envrack::conformer {
namespace {

using envrack::kit::concat;
using RDKit::ROMol;
using RDKit::RWMol;

/// The minimiser's matrix grows with the square of this, to 72 MB a thread.
constexpr unsigned atom_limit = 1000;
/// Closer than any bond, and than any clash that minimising could undo.
constexpr double least_bond_length = 0.1;

std::unique_ptr<RWMol> parse(const MoleculeSpec& spec) {
  const bool smiles = spec.format == MoleculeSpec::Format::smiles;
  std::unique_ptr<RWMol> graph;
  std::string why = smiles ? "check its brackets, ring numbers and symbols" : "it is cut short";
  try {
    graph.reset(smiles ? RDKit::SmilesToMol(spec.text)
                       : RDKit::MolBlockToMol(spec.text, /*sanitize=*/true, /*removeHs=*/false));
  } catch (const std::exception& error) {
    why = error.what();
  }
  if (!graph) spec.refuse(concat("is not valid ", smiles ? "SMILES" : "MOL or SDF", ": ", why));
  return graph;
}

/// False for a drawing. A flat molecule is believed only if it claims three dimensions and has no
/// tetrahedral atom.
bool has_geometry(const ROMol& graph) {
  if (graph.getNumConformers() == 0) return false;
  const RDKit::Conformer& conformer = graph.getConformer();
  bool tetrahedral = false;
  for (const RDKit::Atom* atom : graph.atoms()) {
    if (conformer.getAtomPos(atom->getIdx()).z != 0) return true;
    tetrahedral = tetrahedral || atom->getTotalDegree() > 3;
  }
  return conformer.is3D() && !tetrahedral;
}

bool embed_in_place(ROMol& graph, std::uint64_t seed) {
  RDKit::DGeomHelpers::EmbedParameters settings = RDKit::DGeomHelpers::ETKDGv3;
  settings.useRandomCoords = true;
  // Mixed, because RDKit's generator starts alike from seeds that are close. It takes 31 bits.
  settings.randomSeed = static_cast<int>(envrack_mix(seed, 0) >> 34U) + 1;
  return RDKit::DGeomHelpers::EmbedMolecule(graph, settings) >= 0;
}

std::vector<double> coordinates_of(const ROMol& graph) {
  std::vector<double> coordinates;
  for (const RDGeom::Point3D& at : graph.getConformer().getPositions()) {
    coordinates.insert(coordinates.end(), {at.x, at.y, at.z});
  }
  return coordinates;
}

/// Makes the geometry decide every stereocentre, also those that the input left open.
void tag_stereocentres(ROMol& graph) {
  graph.getConformer().set3D(true);
  RDKit::MolOps::assignStereochemistryFrom3D(graph);
}

void check_start(const Molecule& molecule, const MoleculeSpec& spec) {
  const double* start = molecule.start.data();
  for (const Bond& bond : molecule.topology.bonds) {
    const auto [i, j] = bond.atoms;
    const double size = length(point(start, i) - point(start, j));
    if (!(size >= least_bond_length && size <= reporting_cutoff)) {
      spec.refuse(concat("has a bond of ", size, " angstroms between atoms ", i, " and ", j,
                         ", counting from 0; mend its coordinates, or give it as SMILES"));
    }
  }
  // Guards against a molecule, or a release of RDKit, with a term that is not copied.
  std::vector<double> gradient(molecule.start.size());
  const double ours = EnergyEvaluator(molecule.field.atoms)
                          .evaluate(molecule.field, start, gradient.data(), reporting_cutoff,
                                    ENVRACK_VECTORS_BASELINE);
  const double theirs = reference_energy(*molecule.graph);
  if (!(std::abs(ours - theirs) <= 1e-6 * std::max(1.0, std::abs(theirs)))) {
    spec.refuse(concat("has an MMFF94 energy of ", theirs, " in RDKit but of ", ours,
                       " here. Check that no atoms coincide; if none do, please report it"));
  }
}

Molecule prepare(const MoleculeSpec& spec) {
  std::unique_ptr<RWMol> graph = parse(spec);
  const bool placed = has_geometry(*graph);
  const unsigned given_atoms = graph->getNumAtoms();
  RDKit::MolOps::addHs(*graph, /*explicitOnly=*/false, /*addCoords=*/placed);
  if (graph->getNumAtoms() > atom_limit) {
    spec.refuse(concat("has ", graph->getNumAtoms(), " atoms, counting hydrogens; the limit is ",
                       atom_limit));
  }

  Molecule molecule;
  molecule.topology = read_topology(*graph);
  molecule.topology.name = spec.name;
  molecule.field = read_force_field(*graph, spec);
  if (molecule.topology.chains.empty()) {
    spec.refuse(
        "has no torsions to turn. It needs a bond outside any ring with a further heavy atom at "
        "each end, as butane has");
  }
  for (const Torsion& chain : molecule.topology.chains) {
    molecule.turning.push_back(far_side(*graph, chain.front()));
  }

  if (!placed && !embed_in_place(*graph, spec.seed)) {
    spec.refuse(
        "could not be embedded in three dimensions. Check that its stereochemistry is possible, "
        "try another \"seed\", or give coordinates in a MOL file");
  }
  if (!placed && spec.format == MoleculeSpec::Format::mol_block) {
    molecule.remark = "is a flat drawing, so it was embedded in three dimensions";
  } else if (placed && graph->getNumAtoms() > given_atoms) {
    molecule.remark =
        concat("lacks ", graph->getNumAtoms() - given_atoms, " hydrogens, which were added");
  }

  // Some centres, such as a phosphine's, are found only where the input marks them.
  molecule.stereocentres = read_stereocentres(*graph);
  tag_stereocentres(*graph);
  for (const Quadruple& centre : read_stereocentres(*graph)) {
    auto& known = molecule.stereocentres;
    if (std::find(known.begin(), known.end(), centre) == known.end()) known.push_back(centre);
  }
  molecule.start = coordinates_of(*graph);
  molecule.graph = std::move(graph);
  check_start(molecule, spec);
  return molecule;
}

}  // namespace

Molecule make_molecule(const MoleculeSpec& spec) {
  try {
    return prepare(spec);
  } catch (const Refusal&) {
    throw;
  } catch (const std::exception& error) {
    spec.refuse(concat("could not be prepared by RDKit: ", error.what()));
  }
}

std::vector<double> embed(const Molecule& molecule, std::uint64_t seed) {
  ROMol graph(*molecule.graph);
  return embed_in_place(graph, seed) ? coordinates_of(graph) : std::vector<double>();
}

std::string mol_block(const Molecule& molecule, const float* coordinates) {
  ROMol graph(*molecule.graph);
  for (RDGeom::Point3D& at : graph.getConformer().getPositions()) {
    at = {coordinates[0], coordinates[1], coordinates[2]};
    coordinates += 3;
  }
  tag_stereocentres(graph);
  graph.setProp(RDKit::common_properties::_Name, std::string());
  return RDKit::MolToMolBlock(graph);
}

std::vector<std::string> element_symbols() {
  constexpr unsigned heaviest = 118;
  std::vector<std::string> symbols;
  for (unsigned number = 0; number <= heaviest; ++number) {
    symbols.push_back(RDKit::PeriodicTable::getTable()->getElementSymbol(number));
  }
  return symbols;
}

}  // namespace envrack::conformer
