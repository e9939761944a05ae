#include "conformer_log.hpp"

#include <algorithm>

#include "chemistry.hpp"

namespace envrack::conformer {
namespace {

using envrack::kit::concat;

constexpr std::size_t most_bytes = std::size_t{256} << 20U;

/// A name on one line, which no reader can take for the end of a record.
std::string title_line(std::string name) {
  std::replace_if(
      name.begin(), name.end(), [](unsigned char letter) { return letter < ' '; }, ' ');
  return name.starts_with("$$$$") || name.starts_with("M  END") ? " " + name : name;
}

template <class Number>
std::string property(const char* name, Number value) {
  return concat(">  <", name, ">\n", value, "\n\n");
}

}  // namespace

ConformerLog::ConformerLog(Setup& setup, std::size_t steps, std::size_t atoms)
    : steps_(steps), width_(3 * atoms) {
  if (steps_ * width_ * sizeof(float) > most_bytes) {
    throw Refusal("steps", concat("keeping ", steps, " conformers of ", atoms,
                                  " atoms takes over 256 MiB a lane; play fewer steps, or set "
                                  "\"keep_conformers\" to false"));
  }
  count_ = setup.state<std::int64_t>("history_count");
  notes_ = setup.state<Note>("history_notes", steps_);
  coordinates_ = setup.state<float>("history_coordinates", steps_ * width_);
}

void ConformerLog::record(const Lanes& lanes, std::size_t lane, const double* coordinates,
                          double energy, std::int64_t inverted_centres) const {
  const auto count = static_cast<std::size_t>(lanes[count_][lane]);
  if (count >= steps_) return;
  const std::size_t slot = lane * steps_ + count;
  lanes[notes_][slot] = {energy, lanes.step()[lane], inverted_centres};
  std::copy_n(coordinates, width_, lanes[coordinates_] + slot * width_);
  ++lanes[count_][lane];
}

std::string ConformerLog::sdf(const Lanes& lanes, const Molecule& molecule) const {
  const std::size_t lane = lanes.first();
  const std::size_t count = std::min<std::size_t>(lanes[count_][lane], steps_);
  std::string text;
  for (std::size_t slot = lane * steps_; slot < lane * steps_ + count; ++slot) {
    const Note& note = lanes[notes_][slot];
    text += concat(title_line(molecule.topology.name),
                   mol_block(molecule, lanes[coordinates_] + slot * width_),
                   property("energy", note.energy), property("episode", lanes.episode()[lane]),
                   property("step", note.step), property("inverted_centres", note.inverted_centres),
                   "$$$$\n");
  }
  return text;
}

}  // namespace envrack::conformer
