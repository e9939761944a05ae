// For an action that takes each symbol's share of buying power.
#include <algorithm>
#include <array>

#include "steering.hpp"

namespace envrack::policies {
namespace {

class WeightSteering : public Steering {
 public:
  explicit WeightSteering(const SteeringContext& context)
      : holdings_(context.holdings),
        action_(context.setup.edit<double>("action", holdings_.assets())),
        dead_zone_(context.meaning.dead_zone),
        keeps_(context.meaning.keeps) {
    const envrack_signal* action = context.setup.find_signal("action");
    if (action == nullptr) throw Refusal("the action has weights, but no part named 'action'");
    low_ = action->low;
    high_ = action->high;
    context.require_entries(high_ > 0);
    shorts_ = context.goes_short(low_ < 0);
    if (context.needs.exits && (low_ > 0 || high_ < 0)) {
      context.setup.notice(
          "the action offers no flat position, so the policy takes the smallest where it would be "
          "flat");
    }
    if (context.needs.holding && !keeps_) {
      context.setup.notice(
          "the action cannot be told to keep a position, so the policy asks for the weights of the "
          "last close, and a gap may cause a trade");
    }
  }

  void steer(const Lanes& lanes, Stance* stances) const override {
    const std::size_t assets = holdings_.assets();
    const double flat = std::clamp(0.0, low_, high_);
    for (const std::size_t lane : lanes) {
      const double share = std::max(holdings_.equal_share(lanes, lane), dead_zone_);
      const std::array by_side{shorts_ ? std::clamp(-share, low_, high_) : flat, flat,
                               std::clamp(share, low_, high_)};
      double* weights = lanes[action_] + lane * assets;
      for (std::size_t asset = 0; asset < assets; ++asset) {
        Stance& stance = *stances++;
        weights[asset] = stance <= Stance::long_
                             ? by_side[static_cast<unsigned>(static_cast<int>(stance) + 1)]
                             : keeping(holdings_.share(lanes, lane, asset));
        stance = stance == Stance::long_ ? Stance::asked : stance;
      }
    }
  }

 private:
  double keeping(double held) const {
    const double weight = std::clamp(held, low_, high_);
    if (!keeps_) return weight;
    const double marked = trading::with_keep_mark(weight);
    // The mark moves it towards 0, which may be out of bounds.
    return marked >= low_ && marked <= high_
               ? marked
               : std::clamp(trading::with_keep_mark(weight * 1.001), low_, high_);
  }

  AccountShares holdings_;
  Output<double> action_;
  double dead_zone_;
  bool keeps_;
  double low_ = 0;
  double high_ = 0;
  bool shorts_ = false;
};

}  // namespace

std::unique_ptr<const Steering> steer_by_weights(const SteeringContext& context) {
  return std::make_unique<WeightSteering>(context);
}

}  // namespace envrack::policies
