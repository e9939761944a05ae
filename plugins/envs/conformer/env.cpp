// The env `conformer`: a step turns a molecule's torsions, and minimises its energy.
#include <envrack/conformer/contract.h>

#include <algorithm>
#include <envrack/envrack.hpp>
#include <optional>

#include "catalogue.hpp"
#include "conformer_log.hpp"
#include "minimizer.hpp"
#include "schema.hpp"
#include "tables.hpp"

namespace envrack::conformer {
namespace {

class ConformerEnv {
 public:
  static constexpr About about{
      .kind = Kind::env,
      .name = "conformer",
      .summary = "Searches for a molecule's conformers by turning its torsions, under MMFF94.",
      .schema = env_schema,
      .flags = ENVRACK_COMPONENT_HEAVY};
  static constexpr std::array views{"sdf"};

  struct Scratch {
    Minimizer minimizer;
    std::vector<double> before;
  };

  explicit ConformerEnv(Setup& setup)
      : catalogue_(make_catalogue(setup)),
        atoms_(most_atoms(catalogue_)),
        torsions_(most_torsions(catalogue_)),
        steps_(setup.parameter("steps").integer()),
        iterations_(setup.parameter("minimize").integer()),
        first_level_(setup.parameter("level").integer()),
        from_initial_(setup.parameter("from").text() == "initial"),
        uniform_(setup.parameter("pick").text() == "uniform") {
    if (first_level_ > catalogue_.size()) {
      throw Refusal("level", envrack::kit::concat("it cannot exceed the number of molecules, ",
                                                  catalogue_.size()));
    }
    publish(catalogue_, setup);
    setup.publish_constant(ENVRACK_CONFORMER_STEPS, static_cast<double>(steps_));
    setup.publish_constant(ENVRACK_DEFAULT_REWARD, "gibbs");
    declare_signals(setup);
    if (setup.parameter("keep_conformers").boolean()) log_.emplace(setup, steps_, atoms_);
  }

  void ready(Setup& setup) {
    if (setup.find_signal(ENVRACK_CONFORMER_TARGETS) == nullptr) {
      throw Refusal(R"(nothing turns its torsions; add "action": {"type": "torsion_bins"})");
    }
    targets_ = setup.input<double>(ENVRACK_CONFORMER_TARGETS, torsions_);
  }

  Scratch open_scratch() const { return {Minimizer(atoms_), std::vector<double>(3 * atoms_)}; }

  void reset(const Lanes& lanes) const {
    for (const std::size_t lane : lanes) {
      lanes[molecule_][lane] = pick(lanes, lane);
      const Molecule& molecule = playing(lanes, lane);
      double* const at = lanes[coordinates_] + lane * 3 * atoms_;
      std::copy(molecule.start.begin(), molecule.start.end(), at);
      lanes[energy_][lane] = lanes[lowest_energy_][lane] = minimize(lanes, molecule, at, 0).energy;
    }
  }

  void step(const Lanes& lanes) const {
    std::vector<double>& before = lanes.scratch<Scratch>().before;
    for (const std::size_t lane : lanes) {
      const Molecule& molecule = playing(lanes, lane);
      double* const at = lanes[coordinates_] + lane * 3 * atoms_;
      if (from_initial_) std::copy(molecule.start.begin(), molecule.start.end(), at);
      std::copy_n(at, before.size(), before.begin());
      set_torsions(molecule, lanes[targets_] + lane * torsions_, at);
      const Minimum minimum = minimize(lanes, molecule, at, iterations_);

      double& lowest = lanes[lowest_energy_][lane];
      lowest = lanes.step()[lane] == 1 ? minimum.energy : std::min(lowest, minimum.energy);
      lanes[energy_][lane] = minimum.energy;
      lanes[converged_][lane] = minimum.converged ? 1 : 0;
      lanes[stereo_inverted_][lane] = count_inversions(molecule, before.data(), at) > 0 ? 1 : 0;
      lanes[inverted_centres_][lane] = count_inversions(molecule, molecule.start.data(), at);
      lanes[out_of_steps_][lane] = lanes.step()[lane] >= steps_ ? 1 : 0;
      if (log_) {
        log_->record(lanes, lane, at, minimum.energy, lanes[inverted_centres_][lane]);
      }
    }
  }

  std::string view(const Lanes& lanes, std::string_view /*format*/) const {
    if (!log_) throw Refusal(R"(no conformers are kept for SDF; set "keep_conformers" to true)");
    return log_->sdf(lanes, playing(lanes, lanes.first()));
  }

 private:
  void declare_signals(Setup& setup) {
    const auto count = static_cast<double>(catalogue_.size());
    level_ = setup.declare<std::int64_t>(
        {.name = "level",
         .description = "How many molecules of the list are in play; 0 leaves it to the manifest",
         .flags = flags::setting,
         .low = 0,
         .high = count});
    molecule_ =
        setup.declare<std::int64_t>({.name = "molecule",
                                     .description = "The molecule's place in the list, from 0",
                                     .flags = flags::info | flags::result,
                                     .low = 0,
                                     .high = count - 1});
    coordinates_ = setup.declare<double>({.name = "coordinates",
                                          .description = "The position of every atom, in angstroms",
                                          .shape = {atoms_, 3}});
    energy_ = setup.declare<double>(
        {.name = "energy", .description = "The MMFF94 energy, in kcal/mol", .flags = flags::info});
    lowest_energy_ =
        setup.declare<double>({.name = "lowest_energy",
                               .description = "The lowest energy of this episode's steps",
                               .flags = flags::result});
    converged_ = setup.declare<Flag>({.name = "converged",
                                      .description = "Minimisation finished within its iterations",
                                      .flags = flags::info});
    stereo_inverted_ = setup.declare<Flag>({.name = "stereo_inverted",
                                            .description = "This step inverted a stereocentre",
                                            .flags = flags::info});
    inverted_centres_ = setup.declare<std::int64_t>(
        {.name = "inverted_centres",
         .description = "Stereocentres that differ from the starting geometry's",
         .flags = flags::info});
    out_of_steps_ = setup.declare<Flag>({.name = "out_of_steps",
                                         .description = "The episode has had all its steps",
                                         .flags = flags::truncates});
  }

  std::size_t pick(const Lanes& lanes, std::size_t lane) const {
    const std::int64_t level = lanes[level_][lane];
    const std::size_t in_play =
        level > 0 ? std::min<std::size_t>(level, catalogue_.size()) : first_level_;
    Random random = lanes.random(lane);
    if (uniform_ || in_play == 1) return random.below(in_play);
    return random.below(2) == 0 ? in_play - 1 : random.below(in_play - 1);
  }

  const Molecule& playing(const Lanes& lanes, std::size_t lane) const {
    return catalogue_.at(lanes[molecule_][lane])->molecule;
  }

  static Minimum minimize(const Lanes& lanes, const Molecule& molecule, double* coordinates,
                          std::size_t iterations) {
    return lanes.scratch<Scratch>().minimizer.minimize(molecule.field, coordinates, iterations,
                                                       lanes.raw().vectors);
  }

  Catalogue catalogue_;
  std::size_t atoms_;
  std::size_t torsions_;
  std::int64_t steps_;
  std::size_t iterations_;
  std::size_t first_level_;
  bool from_initial_;
  bool uniform_;
  std::optional<ConformerLog> log_;

  Input<double> targets_;
  Output<std::int64_t> level_;
  Output<std::int64_t> molecule_;
  Output<double> coordinates_;
  Output<double> energy_;
  Output<double> lowest_energy_;
  Output<Flag> converged_;
  Output<Flag> stereo_inverted_;
  Output<std::int64_t> inverted_centres_;
  Output<Flag> out_of_steps_;
};

}  // namespace
}  // namespace envrack::conformer

ENVRACK_PLUGIN(envrack::conformer::ConformerEnv)
