// The conformers of each lane's episode, and their SDF form.
#pragma once

#include <cstddef>
#include <cstdint>
#include <envrack/lanes.hpp>
#include <envrack/setup.hpp>
#include <string>

#include "molecule.hpp"

namespace envrack::conformer {

class ConformerLog {
 public:
  ConformerLog(Setup& setup, std::size_t steps, std::size_t atoms);

  void record(const Lanes& lanes, std::size_t lane, const double* coordinates, double energy,
              std::int64_t inverted_centres) const;
  /// `lanes` holds one lane, which plays `molecule`.
  std::string sdf(const Lanes& lanes, const Molecule& molecule) const;

 private:
  struct Note {
    double energy;
    std::int64_t step;
    std::int64_t inverted_centres;
  };
  static_assert(sizeof(Note) == 24, "snapshots hold this layout");

  std::size_t steps_;
  std::size_t width_;
  Output<std::int64_t> count_;
  Output<Note> notes_;
  Output<float> coordinates_;  // Finer than the four decimals that SDF keeps.
};

}  // namespace envrack::conformer
