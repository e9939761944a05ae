// For an action that takes each symbol's share of buying power.
#include <algorithm>
#include <array>
#include <cmath>

#include "steering.hpp"

namespace envrack::policies {
namespace {

class WeightSteering : public Steering {
 public:
  explicit WeightSteering(const Brief& brief)
      : holdings_(brief.holdings),
        action_(brief.setup.edit<double>("action", holdings_.assets())),
        dead_zone_(brief.meaning.dead_zone),
        keeps_(brief.meaning.keeps) {
    const envrack_signal* action = brief.setup.find_signal("action");
    if (action == nullptr) throw Refusal("the action has weights, but no part named 'action'");
    low_ = action->low;
    high_ = action->high;
    brief.require_entries(high_ > 0);
    shorts_ = brief.goes_short(low_ < 0);
    if (brief.needs.exits && (low_ > 0 || high_ < 0)) {
      brief.setup.notice(
          "the action offers no flat position, so the policy takes the smallest where it would be "
          "flat");
    }
    if (brief.needs.holding && !keeps_) {
      brief.setup.notice(
          "the action cannot be told to keep a position, so the policy asks for the weights of the "
          "last close, and a gap may cause a trade");
    }
  }

  void steer(const Lanes& lanes, Wish* wishes) const override {
    const std::size_t assets = holdings_.assets();
    const double flat = std::clamp(0.0, low_, high_);
    for (const std::size_t lane : lanes) {
      const double share = std::max(holdings_.equal_share(lanes, lane), dead_zone_);
      const std::array by_side{shorts_ ? std::clamp(-share, low_, high_) : flat, flat,
                               std::clamp(share, low_, high_)};
      double* weights = lanes[action_] + lane * assets;
      for (std::size_t asset = 0; asset < assets; ++asset) {
        Wish& wish = *wishes++;
        weights[asset] = wish <= Wish::long_
                             ? by_side[static_cast<unsigned>(static_cast<int>(wish) + 1)]
                             : keeping(holdings_.share(lanes, lane, asset));
        wish = wish == Wish::long_ ? Wish::asked : wish;
      }
    }
  }

 private:
  double keeping(double held) const {
    const double weight = std::clamp(held, low_, high_);
    if (!keeps_ || std::abs(weight) < 1e-300) return weight;
    const double marked = trading::kept(weight);
    // The mark moves it towards 0, which may be out of bounds.
    return marked >= low_ && marked <= high_
               ? marked
               : std::clamp(trading::kept(weight * 1.001), low_, high_);
  }

  Holdings holdings_;
  Output<double> action_;
  double dead_zone_;
  bool keeps_;
  double low_ = 0;
  double high_ = 0;
  bool shorts_ = false;
};

}  // namespace

std::unique_ptr<const Steering> steer_by_weights(const Brief& brief) {
  return std::make_unique<WeightSteering>(brief);
}

}  // namespace envrack::policies
