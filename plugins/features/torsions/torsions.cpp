// The feature `torsions`: the angle at which each chain torsion now stands.
#include <envrack/conformer/molecules.hpp>
#include <envrack/envrack.hpp>

namespace envrack::conformer {
namespace {

class Torsions {
 public:
  static constexpr About about{.kind = Kind::feature,
                               .name = "torsions",
                               .summary = "The angle of each of a molecule's torsions.",
                               .schema = R"({"type": "object", "properties": {
    "encoding": {"enum": ["cos_sin", "degrees"], "default": "cos_sin",
      "description": "cos_sin gives two values a torsion, and has no jump at 180 degrees."},
    "mask": {"type": "boolean", "default": false,
      "description": "Also give KEY_mask, which is 0 where a smaller molecule is padded."}}})"};

  explicit Torsions(Setup& setup)
      : molecules_(setup),
        in_degrees_(setup.parameter("encoding").text() == "degrees"),
        coordinates_(setup.input<double>("coordinates", 3 * molecules_.most_atoms())) {
    const std::size_t count = molecules_.most_torsions();
    angles_ = setup.observation(
        in_degrees_ ? Signal{.description = "Each torsion's angle, in degrees",
                             .shape = {count},
                             .low = -180,
                             .high = 180}
                    : Signal{.description = "The cosine and sine of each torsion's angle",
                             .shape = {count, 2},
                             .low = -1,
                             .high = 1,
                             .labels = {{}, {"cos", "sin"}}});
    if (setup.parameter("mask").boolean()) {
      mask_ = setup.observation<Flag>(
          {.name = "mask", .description = "1 for the molecule's own torsions", .shape = {count}});
    }
  }

  void observe(const Lanes& lanes) const {
    const std::size_t count = molecules_.most_torsions();
    const std::size_t width = in_degrees_ ? count : 2 * count;
    for (const std::size_t lane : lanes) {
      const auto& chains = molecules_.all()[molecules_.playing(lanes, lane)].chains;
      const double* at = lanes[coordinates_] + lane * 3 * molecules_.most_atoms();
      float* out = lanes[angles_] + lane * width;
      std::fill_n(out, width, 0.0F);
      for (const Torsion& chain : chains) {
        const double angle = dihedral(at, chain.front());
        if (in_degrees_) {
          *out++ = static_cast<float>(degrees_per_radian * angle);
        } else {
          *out++ = static_cast<float>(std::cos(angle));
          *out++ = static_cast<float>(std::sin(angle));
        }
      }
      if (!mask_) continue;
      for (std::size_t i = 0; i < count; ++i) {
        lanes[mask_][lane * count + i] = i < chains.size() ? 1 : 0;
      }
    }
  }

 private:
  Molecules molecules_;
  bool in_degrees_;
  Input<double> coordinates_;
  Output<float> angles_;
  Output<Flag> mask_;
};

}  // namespace
}  // namespace envrack::conformer

ENVRACK_PLUGIN(envrack::conformer::Torsions)
