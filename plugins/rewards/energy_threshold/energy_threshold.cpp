// The reward `energy_threshold`.
#include <envrack/conformer/molecules.hpp>
#include <envrack/envrack.hpp>

namespace envrack::conformer {
namespace {

class EnergyThreshold {
 public:
  static constexpr About about{.kind = Kind::reward,
                               .name = "energy_threshold",
                               .summary = "1 for a conformer below an energy, and 0 for any other.",
                               .schema = R"({"type": "object", "required": ["energy_thresh"],
    "properties": {"energy_thresh": {
      "type": ["number", "array", "object"],
      "items": {"type": "number"}, "additionalProperties": {"type": "number"},
      "description": "The energy to get below, in kcal/mol: one number, a list with one for each molecule, or an object by name."
    }}})"};

  explicit EnergyThreshold(Setup& setup)
      : molecules_(setup),
        thresholds_(molecules_.number_for_each(setup.parameter("energy_thresh"))),
        energy_(setup.input<double>("energy")),
        reward_(setup.reward()),
        count_(setup.declare<std::int64_t>({.name = "confs_below_threshold",
                                            .description = "Steps of this episode that earned 1",
                                            .flags = flags::info | flags::result})) {}

  void step(const Lanes& lanes) const {
    for (const std::size_t lane : lanes) {
      const bool below = lanes[energy_][lane] < thresholds_[molecules_.playing(lanes, lane)];
      lanes[reward_][lane] = below ? 1 : 0;
      lanes[count_][lane] += below ? 1 : 0;
    }
  }

 private:
  Molecules molecules_;
  std::vector<double> thresholds_;
  Input<double> energy_;
  Output<double> reward_;
  Output<std::int64_t> count_;
};

}  // namespace
}  // namespace envrack::conformer

ENVRACK_PLUGIN(envrack::conformer::EnergyThreshold)
