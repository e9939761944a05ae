// Rewards that pay a conformer's Gibbs weight, but not twice for the same conformer.
#include <bit>
#include <envrack/envrack.hpp>

#include "weights.hpp"

#define ENVRACK_BY_MOLECULE                              \
  R"("type": ["number", "array", "object", "string"], )" \
  R"("items": {"type": "number"}, "additionalProperties": {"type": "number"}, )"

#define ENVRACK_WEIGHT_PROPERTIES                                                             \
  R"("E0": {)" ENVRACK_BY_MOLECULE                                                            \
  R"("description": "The energy whose weight is 1 / Z0, in kcal/mol. Default: )"              \
  R"(estimated if the env has a survey, and else 0."}, )"                                     \
  R"("Z0": {)" ENVRACK_BY_MOLECULE                                                            \
  R"("description": "Divides every weight. Default: estimated if the env has a )"             \
  R"(survey, and else 1."}, )"                                                                \
  R"("tau": {"default": 300, )" ENVRACK_BY_MOLECULE                                           \
  R"("description": "The temperature in kelvin. Like E0 and Z0, it may be a number, a list )" \
  R"(or an object by molecule, or \"estimate\"."}, )"                                         \
  R"("pruning_thresh": {"type": "number", "default": 0.05, )"                                 \
  R"("description": "Conformers whose torsion fingerprint deviation is below this count )"    \
  R"(as one, also in the survey. 0 or less keeps all."})"

namespace envrack::conformer {
namespace {

/// What both rewards read and write.
class WeightedReward {
 protected:
  explicit WeightedReward(Setup& setup)
      : molecules(setup),
        weights(read_weights(setup, molecules)),
        steps(setup.constant(ENVRACK_CONFORMER_STEPS).integer()),
        energy(setup.input<double>("energy")),
        reward(setup.reward()) {}

  void pay(const Lanes& lanes, std::size_t lane, double amount) const {
    if (!std::isfinite(amount)) {
      const std::size_t molecule = molecules.playing(lanes, lane);
      throw Refusal(
          lane, envrack::kit::concat("the weight of molecule '", molecules.all()[molecule].name,
                                     "' overflows at the energy ", lanes[energy][lane], " with E0 ",
                                     weights[molecule].e0, "; give an E0 near its lowest energy"));
    }
    lanes[reward][lane] = amount;
  }

  /// How much of a lane's list is filled. There is always room for one more.
  std::size_t filled(std::int64_t count) const {
    return std::min(static_cast<std::size_t>(count), steps - 1);
  }

  Molecules molecules;
  std::vector<Weight> weights;
  std::size_t steps;
  Input<double> energy;
  Output<double> reward;
};

class Gibbs : WeightedReward {
 public:
  static constexpr About about{
      .kind = Kind::reward,
      .name = "gibbs",
      .summary = "A conformer's Gibbs weight, or 0 for an action that the episode has seen.",
      .schema = R"({"type": "object", "properties": {)" ENVRACK_WEIGHT_PROPERTIES "}}"};

  explicit Gibbs(Setup& setup)
      : WeightedReward(setup),
        targets_(setup.input<double>(ENVRACK_CONFORMER_TARGETS, molecules.most_torsions())),
        seen_(setup.state<std::int64_t>("seen", steps)),
        seen_count_(setup.state<std::int64_t>("seen_count")),
        repeats_(setup.declare<std::int64_t>({.name = "repeats",
                                              .description = "Actions repeated in this episode",
                                              .flags = flags::info | flags::result})) {}

  void step(const Lanes& lanes) const {
    for (const std::size_t lane : lanes) {
      const std::size_t molecule = molecules.playing(lanes, lane);
      const std::int64_t action = digest(lanes[targets_] + lane * molecules.most_torsions(),
                                         molecules.all()[molecule].chains.size());
      std::int64_t* const first = lanes[seen_] + lane * steps;
      std::int64_t* const last = first + filled(lanes[seen_count_][lane]);
      if (std::find(first, last, action) != last) {
        ++lanes[repeats_][lane];
        pay(lanes, lane, 0);
      } else {
        *last = action;
        ++lanes[seen_count_][lane];
        pay(lanes, lane, weights[molecule].of(lanes[energy][lane]));
      }
    }
  }

 private:
  /// Leaves out the padding, which turns nothing, and gives one angle one spelling.
  static std::int64_t digest(const double* degrees, std::size_t count) {
    std::uint64_t hash = 0;
    for (std::size_t i = 0; i < count; ++i) {
      const double angle = degrees[i] == 180 ? -180 : degrees[i] + 0.0;  // -0 + 0 is 0.
      hash = envrack_mix(hash, std::bit_cast<std::uint64_t>(angle));
    }
    return std::bit_cast<std::int64_t>(hash);
  }

  Input<double> targets_;
  Output<std::int64_t> seen_;
  Output<std::int64_t> seen_count_;
  Output<std::int64_t> repeats_;
};

class GibbsPruned : WeightedReward {
 public:
  static constexpr About about{
      .kind = Kind::reward,
      .name = "gibbs_pruned",
      .summary = "The Gibbs weight of an episode's distinct conformers, told apart by torsions.",
      .schema = R"({"type": "object", "properties": {
    "mode": {"enum": ["incremental", "log", "end"], "default": "incremental",
      "description": "Pay the change in the total weight, or in its logarithm, or pay every weight and take back the duplicates' on the last step."},
    )" ENVRACK_WEIGHT_PROPERTIES "}}"};

  explicit GibbsPruned(Setup& setup)
      : WeightedReward(setup),
        at_end_(setup.parameter("mode").text() == "end"),
        logarithmic_(setup.parameter("mode").text() == "log"),
        coordinates_(setup.input<double>("coordinates", 3 * molecules.most_atoms())),
        terminated_(setup.input<Flag>("terminated")),
        truncated_(setup.input<Flag>("truncated")) {
    for (const Topology& molecule : molecules.all()) {
      pruners_.emplace_back(molecule, setup.parameter("pruning_thresh").number());
      width_ = std::max(width_, pruners_.back().width());
    }
    rows_ = setup.state<double>("conformers", steps * width_);
    paid_ = setup.state<double>("paid");
    count_ =
        setup.declare<std::int64_t>({.name = "kept_conformers",
                                     .description = "Conformers of this episode left after pruning",
                                     .flags = flags::info | flags::result});
  }

  void step(const Lanes& lanes) const {
    for (const std::size_t lane : lanes) {
      const std::size_t molecule = molecules.playing(lanes, lane);
      const Pruner& pruner = pruners_[molecule];
      const Weight& weight = weights[molecule];
      Conformers list{lanes[rows_] + lane * steps * width_, width_, filled(lanes[count_][lane])};
      const std::size_t place = pruner.insert(
          list, lanes[energy][lane], lanes[coordinates_] + lane * 3 * molecules.most_atoms());

      if (at_end_) {
        double amount = weight.of(lanes[energy][lane]);
        if (lanes[terminated_][lane] != 0 || lanes[truncated_][lane] != 0) {
          pruner.prune_all(list, [&](double dropped) { amount -= weight.of(dropped); });
        }
        pay(lanes, lane, amount);
      } else {
        pruner.prune_around(list, place);
        const double log_total = weight.log_of_sum(list);
        const double total = logarithmic_ ? log_total : std::exp(log_total);
        pay(lanes, lane, total - lanes[paid_][lane]);
        lanes[paid_][lane] = total;
      }
      lanes[count_][lane] = static_cast<std::int64_t>(list.count);
    }
  }

 private:
  bool at_end_;
  bool logarithmic_;
  Input<double> coordinates_;
  Input<Flag> terminated_;
  Input<Flag> truncated_;
  std::vector<Pruner> pruners_;
  std::size_t width_ = 0;
  Output<double> rows_;
  Output<double> paid_;
  Output<std::int64_t> count_;
};

}  // namespace
}  // namespace envrack::conformer

ENVRACK_PLUGIN(envrack::conformer::Gibbs, envrack::conformer::GibbsPruned)
