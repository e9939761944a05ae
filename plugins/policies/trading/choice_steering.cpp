// For an action whose choices are each one order in the only asset.
#include <algorithm>
#include <array>
#include <cmath>
#include <envrack/trading/orders.hpp>
#include <optional>
#include <vector>

#include "steering.hpp"

namespace envrack::policies {
namespace {

using Choice = trading::ActionMeaning::Choice;

bool is_target(const Choice& choice) { return trading::unit_is_target(choice.unit); }
bool is_hold(const Choice& choice) { return !is_target(choice) && choice.size == 0; }
bool is_trade(const Choice& choice) { return !is_target(choice) && choice.size != 0; }

/// Each choice names a position, so each side has one choice that suits it best.
class TargetSteering : public Steering {
 public:
  explicit TargetSteering(const SteeringContext& context)
      : holdings_(context.holdings), action_(context.setup.edit<std::int64_t>("action")) {
    const std::vector<Choice>& choices = context.meaning.choices;
    const double share = holdings_.total_share();
    const Choice* up = nearest(choices, share, [](double size) { return size > 0; });
    const Choice* down = nearest(choices, -share, [](double size) { return size < 0; });
    const Choice* flat = nearest(choices, 0, [](double size) { return size == 0; });
    const auto hold = std::ranges::find_if(choices, is_hold);
    context.require_entries(up != nullptr);
    // A position that is worth just the equity stays so, whatever the price does.
    const bool drifts = up != nullptr && up->unit != ENVRACK_UNIT_TARGET_QUANTITY &&
                        (up->unit != ENVRACK_UNIT_TARGET_FRACTION ||
                         std::abs(up->size * holdings_.leverage() - 1) > 1e-9);
    if (context.needs.holding && context.meaning.rebalances && hold == choices.end() && drifts) {
      throw Refusal(
          "it holds its positions, but the action trades back to its target in every step; turn "
          "off the action's `rebalance`, or choose another action");
    }
    if (!context.goes_short(down != nullptr)) down = nullptr;
    if (flat == nullptr) flat = hold != choices.end() ? &*hold : least(context, down != nullptr);
    if (flat == nullptr) throw Refusal("the action offers no position that this policy can take");
    if (context.needs.exits && (!is_target(*flat) || flat->size != 0)) {
      context.setup.notice(
          is_hold(*flat)
              ? "the action cannot close a position, so the policy holds where it would be flat"
              : "the action offers no flat position, so the policy takes the smallest where it "
                "would be flat");
    }
    if (up != nullptr && up->unit == ENVRACK_UNIT_TARGET_FRACTION &&
        std::abs(up->size - share) > 1e-9) {
      context.setup.notice(kit::concat("its exposure is ", up->size * holdings_.leverage(),
                                       ", the nearest that the action offers"));
    }
    by_side_ = {(down != nullptr ? down : flat)->choice, flat->choice,
                (up != nullptr ? up : flat)->choice};
    if (hold != choices.end()) hold_ = hold->choice;
  }

  void steer(const Lanes& lanes, Stance* stances) const override {
    std::int64_t* action = lanes[action_];
    for (const std::size_t lane : lanes) {
      Stance& stance = *stances++;
      action[lane] =
          stance <= Stance::long_ ? choice_for(static_cast<int>(stance)) : keeping(lanes, lane);
      stance = stance == Stance::long_ ? Stance::asked : stance;
    }
  }

 private:
  /// Of two that are as near, the smaller; and of a long and a short one, the long.
  template <class Fits>
  static const Choice* nearest(const std::vector<Choice>& choices, double size, const Fits& fits) {
    const auto rank = [&](const Choice& choice) {
      return std::array{std::abs(choice.size - size), std::abs(choice.size), -choice.size};
    };
    const Choice* best = nullptr;
    for (const Choice& choice : choices) {
      if (!is_target(choice) || !fits(choice.size)) continue;
      if (best == nullptr || rank(choice) < rank(*best)) best = &choice;
    }
    return best;
  }

  static const Choice* least(const SteeringContext& context, bool shorts) {
    return nearest(context.meaning.choices, 0, [=](double size) { return shorts || size > 0; });
  }

  std::int64_t choice_for(int side) const { return by_side_[static_cast<unsigned>(side + 1)]; }

  std::int64_t keeping(const Lanes& lanes, std::size_t lane) const {
    const double held = holdings_.units(lanes, lane, 0);
    return hold_.value_or(choice_for((held > 0 ? 1 : 0) - (held < 0 ? 1 : 0)));
  }

  AccountShares holdings_;
  Output<std::int64_t> action_;
  std::array<std::int64_t, 3> by_side_{};  // Short, flat and long.
  std::optional<std::int64_t> hold_;
};

/// Some choices add to the position, so the best one depends on what is held.
class TradeSteering : public Steering {
 public:
  explicit TradeSteering(const SteeringContext& context)
      : holdings_(context.holdings),
        choices_(context.meaning.choices),
        repeat_(static_cast<double>(context.meaning.repeat)),
        action_(context.setup.edit<std::int64_t>("action")),
        open_orders_(context.setup.input<std::int64_t>("open_orders")) {
    const auto hold = std::ranges::find_if(choices_, is_hold);
    if (hold == choices_.end()) {
      throw Refusal("the action offers no way to hold; choose another action");
    }
    hold_ = hold->choice;
    context.require_entries(
        std::ranges::any_of(choices_, [](const Choice& c) { return c.size > 0; }));
    venue_shorts_ = trading::venue_supports(context.setup, "short");
    shorts_ = context.goes_short(
        venue_shorts_ && std::ranges::any_of(choices_, [](const Choice& c) { return c.size < 0; }));
  }

  void steer(const Lanes& lanes, Stance* stances) const override {
    for (const std::size_t lane : lanes) {
      Stance& stance = *stances++;
      const bool waits = stance > Stance::long_ || lanes[open_orders_][lane] > 0;
      const double side = stance == Stance::short_ && !shorts_ ? 0 : static_cast<double>(stance);
      const std::int64_t choice = waits ? hold_ : best(lanes, lane, side * holdings_.total_share());
      lanes[action_][lane] = choice;
      if (!waits && stance == Stance::long_ && choice == hold_) stance = Stance::asked;
    }
  }

 private:
  std::int64_t best(const Lanes& lanes, std::size_t lane, double wanted) const {
    const double held = holdings_.share(lanes, lane, 0);
    // Any position on the right side is better than one that is not.
    const auto distance = [=](double share) {
      return std::abs(share - wanted) + (wanted != 0 && share * wanted <= 0 ? 2 : 0);
    };
    std::int64_t chosen = hold_;
    double least = distance(held);
    for (const Choice& choice : choices_) {
      const double size = choice.size * holdings_.share_of_one(lanes, lane, 0, choice.unit);
      double after = is_target(choice) ? size : held + size * repeat_;
      if (!venue_shorts_) after = std::max(after, 0.0);
      // The last purchase seldom fits exactly, and the venue would refuse it again and again.
      if (std::abs(after) > std::max(1 + 1e-9, std::abs(held)) && held != 0) continue;
      if (distance(after) >= least) continue;
      least = distance(after);
      chosen = choice.choice;
    }
    return chosen;
  }

  AccountShares holdings_;
  std::vector<Choice> choices_;
  double repeat_;
  Output<std::int64_t> action_;
  Input<std::int64_t> open_orders_;
  std::int64_t hold_ = 0;
  bool venue_shorts_ = false;
  bool shorts_ = false;
};

}  // namespace

std::unique_ptr<const Steering> steer_by_choices(const SteeringContext& context) {
  if (context.holdings.assets() > 1) {
    throw Refusal("the action trades one symbol of several; choose the action `weights`");
  }
  if (std::ranges::any_of(context.meaning.choices, is_trade)) {
    return std::make_unique<TradeSteering>(context);
  }
  return std::make_unique<TargetSteering>(context);
}

}  // namespace envrack::policies
