// MMFF94 (Halgren, J. Comput. Chem. 17, 490, 1996) as flat lists of terms. RDKit types the atoms
// and supplies every constant. Its own ForceField is not used while stepping: it cannot be shared
// by threads, it allocates, and it finds an energy and its gradient in separate passes.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <envrack/conformer/geometry.hpp>
#include <vector>

namespace envrack::conformer {

/// Constants have MMFF's own units.
struct ForceField {
  struct Stretch {
    std::array<std::size_t, 2> atoms{};
    double rest_length = 0;
    double stiffness = 0;
  };
  /// An angle at atoms[1], and its coupling to the lengths of its two arms.
  struct Bend {
    std::array<std::size_t, 3> atoms{};
    bool linear = false;
    double rest_angle = 0;
    double stiffness = 0;
    std::array<double, 2> rest_lengths{};
    std::array<double, 2> couplings{};
  };
  /// The angle of the bond from atoms[1] to atoms[3] with the plane of the first three.
  struct OutOfPlane {
    Quadruple atoms{};
    double stiffness = 0;
  };
  struct Twist {
    Quadruple atoms{};
    std::array<double, 3> barriers{};
  };
  /// Atoms at least three bonds apart, as columns so that they vectorise.
  struct Pairs {
    std::vector<std::array<std::uint32_t, 2>> atoms;
    std::vector<double> radius;
    std::vector<double> depth;
    std::vector<double> charge;  // The product of the two, times 0.75 at three bonds apart.
  };

  std::size_t atoms = 0;
  std::vector<Stretch> stretches;
  std::vector<Bend> bends;
  std::vector<OutOfPlane> out_of_planes;
  std::vector<Twist> twists;
  Pairs pairs;
};

/// Reported energies leave out pairs that are further apart than this, as RDKit's do by default.
inline constexpr double reporting_cutoff = 100;

/// One thread's working memory, for fields of up to so many atoms.
class EnergyEvaluator {
 public:
  explicit EnergyEvaluator(std::size_t atoms);

  /// Returns the energy, and fills `gradient`. `vectors` is an ENVRACK_VECTORS_* value.
  double evaluate(const ForceField& field, const double* coordinates, double* gradient,
                  double cutoff, std::uint32_t vectors);

 private:
  double add_pairs(const ForceField::Pairs& pairs, const double* coordinates, double* gradient,
                   double cutoff, std::uint32_t vectors);

  std::vector<double> energies_;
  std::vector<double> slopes_;
};

}  // namespace envrack::conformer
