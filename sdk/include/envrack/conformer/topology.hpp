// What holds for a molecule in every conformation.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "geometry.hpp"

namespace envrack::conformer {

inline constexpr std::array bond_kinds{"single",   "double",     "triple",
                                       "aromatic", "conjugated", "in_ring"};

struct Bond {
  std::array<std::size_t, 2> atoms{};
  std::array<std::uint8_t, bond_kinds.size()> kind{};  // A flag for each of bond_kinds.
};

/// The dihedrals that describe one chain torsion or one ring.
using Torsion = std::vector<Quadruple>;

/// One molecule. Atoms are numbered by their place in `elements`.
struct Topology {
  std::string name;
  std::vector<std::int32_t> elements;  // Atomic numbers.
  std::vector<Bond> bonds;
  std::vector<Torsion> chains;  // The torsions that an action turns, in its order.
  std::vector<Torsion> rings;
};

}  // namespace envrack::conformer
