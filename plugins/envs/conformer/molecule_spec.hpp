// Turns the manifest's molecules into text for RDKit: reads files, and runs the generators.
#pragma once

#include <cstdint>
#include <envrack/setup.hpp>
#include <string>
#include <vector>

namespace envrack::conformer {

/// All that decides a molecule and its starting geometry.
struct MoleculeSpec {
  enum class Format { smiles, mol_block };

  Format format = Format::smiles;
  std::string text;
  std::uint64_t seed = 0;
  std::string name;
  std::string origin;  // The SMILES or the place in a file, for messages.
  std::string parameter;

  /// Refuses the molecule by name. `why` continues the sentence.
  [[noreturn]] void refuse(const std::string& why) const;
  std::string title() const;
};

std::vector<MoleculeSpec> read_specs(const Setup& setup);

}  // namespace envrack::conformer
