// A reward written as an expression over signals.
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <envrack/kit/formula.hpp>
#include <envrack/plugin.hpp>
#include <span>

namespace envrack::rewards {
namespace {

class FormulaReward {
 public:
  static constexpr About about{.kind = Kind::reward,
                               .name = "formula",
                               .version = "1.1.0",
                               .summary = "An expression over any signals.",
                               .schema = R"json({"required": ["expression"], "properties": {
    "expression": {"type": "string", "minLength": 1, "maxLength": 4000,
      "description": "The reward, in terms of signals, such as log(equity/prev_equity) - 0.1*abs(position)."}}})json"};

  explicit FormulaReward(Setup& setup)
      : formula_(setup, setup.parameter("expression").text(), "expression", /*lenient=*/true),
        reward_(setup.reward()) {}

  void ready(Setup& setup) {
    formula_.connect(setup);
    formula_.require_one_number();
  }

  kit::Formula::Scratch open_scratch() const { return formula_.make_scratch(); }

  void step(const Lanes& lanes) const {
    formula_.evaluate(lanes, [&](std::size_t first, std::size_t, std::span<const double> values) {
      std::ranges::copy(values, lanes[reward_] + first);
    });
    require_finite(lanes);
  }

 private:
  void require_finite(const Lanes& lanes) const {
    const double* reward = lanes[reward_];
    std::size_t broken = 0;
    lanes.vectorised([&] {
      std::size_t found = 0;
      for (const std::size_t i : lanes) found += std::isfinite(reward[i]) ? 0 : 1;
      broken = found;
    });
    if (broken == 0) return;
    for (const std::size_t i : lanes) {
      if (!std::isfinite(reward[i])) throw Refusal(i, formula_.explain(lanes, i));
    }
  }

  kit::Formula formula_;
  Output<double> reward_;
};

}  // namespace
}  // namespace envrack::rewards

ENVRACK_PLUGIN(envrack::rewards::FormulaReward)
