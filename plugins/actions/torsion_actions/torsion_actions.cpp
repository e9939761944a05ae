// Actions that choose an angle for each chain torsion of a molecule.
#include <envrack/conformer/molecules.hpp>
#include <envrack/envrack.hpp>

namespace {

using envrack::About;
using envrack::Kind;
using envrack::Lanes;
using envrack::Output;
using envrack::Setup;
using envrack::conformer::Molecules;

Output<double> declare_targets(Setup& setup, std::size_t torsions) {
  return setup.declare<double>({.name = ENVRACK_CONFORMER_TARGETS,
                                .description = "The angle asked of each torsion, in degrees",
                                .shape = {torsions}});
}

class TorsionBins {
 public:
  static constexpr About about{.kind = Kind::action,
                               .name = "torsion_bins",
                               .summary = "One of a few evenly spaced angles for each torsion.",
                               .schema = R"({"type": "object", "properties": {
    "bins": {"type": "integer", "minimum": 2, "maximum": 3600, "default": 6,
      "description": "How many angles are on offer. Choice a gives the angle -180 + 360 a / bins degrees."}}})"};

  explicit TorsionBins(Setup& setup)
      : torsions_(Molecules(setup).most_torsions()),
        bins_(setup.parameter("bins").number()),
        action_(setup.declare<std::int64_t>({.name = "action",
                                             .description = "A bin for each torsion, from -180 up",
                                             .flags = envrack::flags::action,
                                             .shape = {torsions_},
                                             .low = 0,
                                             .high = bins_ - 1})),
        targets_(declare_targets(setup, torsions_)) {}

  void act(const Lanes& lanes) const {
    const std::size_t end = (lanes.first() + lanes.size()) * torsions_;
    for (std::size_t i = lanes.first() * torsions_; i < end; ++i) {
      lanes[targets_][i] = -180 + 360 * static_cast<double>(lanes[action_][i]) / bins_;
    }
  }

 private:
  std::size_t torsions_;
  double bins_;
  Output<std::int64_t> action_;
  Output<double> targets_;
};

class TorsionAngles {
 public:
  static constexpr About about{.kind = Kind::action,
                               .name = "torsion_angles",
                               .summary = "Any angle for each torsion, from -180 to 180 degrees."};

  explicit TorsionAngles(Setup& setup)
      : torsions_(Molecules(setup).most_torsions()),
        action_(setup.declare<double>({.name = "action",
                                       .description = "An angle for each torsion, in degrees",
                                       .flags = envrack::flags::action,
                                       .shape = {torsions_},
                                       .low = -180,
                                       .high = 180})),
        targets_(declare_targets(setup, torsions_)) {}

  void act(const Lanes& lanes) const {
    const std::size_t first = lanes.first() * torsions_;
    std::copy_n(lanes[action_] + first, lanes.size() * torsions_, lanes[targets_] + first);
  }

 private:
  std::size_t torsions_;
  Output<double> action_;
  Output<double> targets_;
};

}  // namespace

ENVRACK_PLUGIN(TorsionBins, TorsionAngles)
