// Reward `relative_alpha`: what a pick earned over its peers, less the cost of switching to it.
#include <algorithm>
#include <envrack/envrack.hpp>

namespace {

class RelativeAlphaReward {
 public:
  static constexpr envrack::About about{
      .kind = envrack::Kind::reward,
      .name = "relative_alpha",
      .summary = "Alpha x direction x conviction, scaled, less the switch cost, and clamped.",
      .schema = R"({"type": "object", "properties": {
  "scale": {"type": "number", "exclusiveMinimum": 0, "default": 50,
    "description": "Multiplies the alpha earned, and not the switch cost."},
  "clip": {"type": "number", "exclusiveMinimum": 0, "default": 1.5,
    "description": "The reward is held between -clip and clip."}}})"};

  explicit RelativeAlphaReward(envrack::Setup& setup)
      : scale_(setup.parameter("scale").number()),
        clip_(setup.parameter("clip").number()),
        alpha_(setup.input<double>("alpha")),
        bet_(setup.input<double>("bet")),
        cost_(setup.input<double>("switch_cost")),
        reward_(setup.reward()) {
    // The env shows past rewards in its JSON view.
    if (setup.constant("detail.relative_alpha.scale").exists()) return;
    setup.publish_constant("detail.relative_alpha.scale", scale_);
    setup.publish_constant("detail.relative_alpha.clip", clip_);
  }

  void step(const envrack::Lanes& lanes) const {
    lanes.for_each([alpha = lanes[alpha_], bet = lanes[bet_], cost = lanes[cost_],
                    reward = lanes[reward_], scale = scale_, clip = clip_](std::size_t i) {
      reward[i] = std::clamp(alpha[i] * bet[i] * scale - cost[i], -clip, clip);
    });
  }

 private:
  double scale_;
  double clip_;
  envrack::Input<double> alpha_, bet_, cost_;
  envrack::Output<double> reward_;
};

}  // namespace

ENVRACK_PLUGIN(RelativeAlphaReward)
