#include "steering.hpp"

#include <algorithm>
#include <envrack/trading/orders.hpp>

namespace envrack::policies {

AccountShares::AccountShares(Setup& setup, Sharing sharing)
    : sharing_(sharing),
      assets_(trading::symbols_of(setup).size()),
      leverage_(kit::number_or(setup.constant(ENVRACK_TRADING_LEVERAGE), 1)),
      total_share_(setup.parameter("exposure").number() / leverage_),
      equity_(setup.input<double>("equity")),
      position_(setup.input<double>("position", assets_)),
      price_(setup.input<double>("price", assets_)) {
  if (total_share_ > 1) {
    throw Refusal("exposure", kit::concat("the exchange allows at most ", leverage_,
                                          "; lower it, or raise the exchange's leverage"));
  }
  if (setup.find_signal("traded") != nullptr) traded_ = setup.input<Flag>("traded", assets_);
  if (setup.find_signal("point_value") != nullptr) {
    point_value_ = setup.input<double>("point_value", assets_);
  }
}

double AccountShares::share_of_one(const Lanes& lanes, std::size_t lane, std::size_t asset,
                                   std::int64_t unit) const {
  if (trading::unit_is_fraction(unit)) return 1;
  const bool counts = trading::unit_is_quantity(unit);
  const double all = power(lanes, lane);
  return all > 0 ? (counts ? unit_value(lanes, lane, asset) : 1) / all : 0;
}

double AccountShares::equal_share(const Lanes& lanes, std::size_t lane) const {
  std::size_t count = assets_;
  const bool may_lack_some = traded_ && sharing_ == Sharing::present_symbols;
  for (std::size_t asset = 0; may_lack_some && asset < assets_; ++asset) {
    if (!trades(lanes, lane, asset) && units(lanes, lane, asset) == 0) --count;
  }
  return total_share_ / static_cast<double>(std::max<std::size_t>(count, 1));
}

void SteeringContext::require_entries(bool offered) const {
  if (offered || !needs.entries) return;
  throw Refusal("the action offers no long position; give it one, or choose another policy");
}

bool SteeringContext::goes_short(bool offered) const {
  if (!needs.shorts) return false;
  const bool wanted = kit::boolean_or(setup.parameter("short"), offered);
  if (offered || !wanted) return wanted;
  throw Refusal("short", "the action offers no short position; remove this, or allow shorts");
}

std::unique_ptr<const Steering> Steering::of(Setup& setup, const AccountShares& holdings,
                                             Needs needs) {
  using Form = trading::ActionMeaning::Form;
  const auto meaning = trading::action_meaning(setup);
  if (!meaning) {
    throw Refusal(
        "the action does not say what its values mean; choose another action, or the policy "
        "`formula`. An action says so through trading/action_meaning.hpp");
  }
  if (needs.holding && meaning->brackets) {
    throw Refusal(
        "it holds its positions, but the action gives every entry a stop or a target; choose an "
        "action without those, such as `levels`, or the policy `equal_weight`, which enters again "
        "after an exit");
  }
  const SteeringContext context{setup, *meaning, holdings, needs};
  if (meaning->form == Form::choices) return steer_by_choices(context);
  return meaning->form == Form::weights ? steer_by_weights(context) : steer_by_orders(context);
}

}  // namespace envrack::policies
