// For an action that writes one order a step. The symbols take turns.
#include <algorithm>
#include <cmath>
#include <envrack/kit/policy.hpp>
#include <envrack/trading/orders.hpp>
#include <envrack/trading/sizing.hpp>
#include <optional>
#include <string>
#include <vector>

#include "steering.hpp"

namespace envrack::policies {
namespace {

/// A part of the action, and the value that it has unless an order needs another.
struct RestingPart {
  kit::ActionPart writer;
  double at_rest;
};

std::optional<double> category_of(const Setup& setup, const char* part, const char* category) {
  const envrack_signal* signal = setup.find_signal(part);
  const auto names = kit::names_of(signal != nullptr ? signal->categories : nullptr);
  const auto found = std::ranges::find(names, category);
  return found != names.end() ? std::optional<double>(found - names.begin()) : std::nullopt;
}

double required_category(const Setup& setup, const char* part, const char* category) {
  if (const auto found = category_of(setup, part, category)) return *found;
  throw Refusal(kit::concat("the action's part '", part, "' does not offer '", category,
                            "', which this policy needs; add it, or choose another action"));
}

class OrderSteering : public Steering {
 public:
  explicit OrderSteering(const SteeringContext& context)
      : holdings_(context.holdings),
        side_(context.setup, "side"),
        size_(context.setup, "size"),
        buy_(required_category(context.setup, "side", "buy")),
        sell_(required_category(context.setup, "side", "sell")),
        unit_(context.meaning.unit),
        repeat_(static_cast<double>(context.meaning.repeat)),
        venue_shorts_(trading::venue_supports(context.setup, "short")),
        shorts_(context.goes_short(venue_shorts_)) {
    Setup& setup = context.setup;
    read_parts(setup);
    for (const std::string& symbol : trading::symbols_of(setup)) {
      lots_.push_back(kit::number_or(setup.constant(ENVRACK_TRADING_LOT_PREFIX + symbol), 0));
    }
    by_symbol_ = setup.find_signal("working_count") != nullptr;
    working_ = by_symbol_ ? setup.input<std::int64_t>("working_count", holdings_.assets())
                          : setup.input<std::int64_t>("open_orders");
    position_value_ = setup.input<double>("position_value");
  }

  void steer(const Lanes& lanes, Stance* stances) const override {
    const std::size_t assets = holdings_.assets();
    for (const std::size_t lane : lanes) {
      for (const auto& [writer, at_rest] : parts_) {
        for (std::size_t k = 0; k < writer.size(); ++k) writer.write(lanes, lane, k, at_rest);
      }
      const double share = holdings_.equal_share(lanes, lane);
      // A symbol whose orders are refused must not keep the others waiting.
      const auto first = static_cast<std::size_t>(lanes.step()[lane]);
      for (std::size_t turn = 0; turn < assets; ++turn) {
        const std::size_t asset = (first + turn) % assets;
        if (order(lanes, lane, asset, stances[asset], share)) break;
      }
      stances += assets;
    }
  }

 private:
  void read_parts(Setup& setup) {
    const auto on_close = category_of(setup, "type", "market_on_close");
    const double market = on_close ? category_of(setup, "type", "market").value_or(*on_close)
                                   : required_category(setup, "type", "market");
    for (const std::string& name : kit::action_names(setup)) {
      const kit::ActionPart writer(setup, name);
      double at_rest = std::clamp(0.0, writer.signal().low, writer.signal().high);
      if (name == "side") at_rest = required_category(setup, "side", "hold");
      if (name == "type") at_rest = market;
      if (name == "reduce_only") at_rest = required_category(setup, "reduce_only", "no");
      parts_.push_back({writer, at_rest});
    }
    if (holdings_.assets() > 1) symbol_.emplace(setup, "symbol");
    if (const auto yes = category_of(setup, "reduce_only", "yes")) {
      reduce_only_.emplace(setup, "reduce_only");
      yes_ = *yes;
    }
  }

  /// Returns whether it has written an order.
  bool order(const Lanes& lanes, std::size_t lane, std::size_t asset, Stance& stance,
             double share) const {
    if (stance > Stance::long_ || !holdings_.trades(lanes, lane, asset)) return false;
    if (lanes[working_][by_symbol_ ? lane * holdings_.assets() + asset : lane] > 0) return false;
    const double one = holdings_.share_of_one(lanes, lane, asset, unit_);
    if (!(one > 0)) return false;
    const double held = holdings_.share(lanes, lane, asset);
    const double wanted =
        stance == Stance::short_ && !shorts_ ? 0 : static_cast<double>(stance) * share;
    const double change = affordable(lanes, lane, held, wanted - held);
    // Such an order is cut to the position, so it can ask for more and leave no dust.
    const bool closes = wanted == 0 && held != 0 && (reduce_only_ || !venue_shorts_);
    const double lot =
        lots_[asset] * holdings_.share_of_one(lanes, lane, asset, ENVRACK_UNIT_QUANTITY);
    const bool trades =
        closes || std::abs(change) >= std::max(trading::RebalanceBand().share * share, lot);
    const double size = closes ? 2 * std::abs(held) / one : std::abs(change) / one / repeat_;
    if (stance == Stance::long_ && (!trades || size <= size_.signal().high)) stance = Stance::asked;
    if (!trades) return false;
    side_.write(lanes, lane, 0, change > 0 ? buy_ : sell_);
    size_.write(lanes, lane, 0, std::min(size, size_.signal().high));
    if (symbol_) symbol_->write(lanes, lane, 0, static_cast<double>(asset));
    if (closes && reduce_only_) reduce_only_->write(lanes, lane, 0, yes_);
    return true;
  }

  double affordable(const Lanes& lanes, std::size_t lane, double held, double change) const {
    const double removed = trading::part_removed(held, change);
    const double added = trading::part_added(held, change);
    const double used = lanes[position_value_][lane] / holdings_.power(lanes, lane);
    // Only a fraction allows for the fee by itself.
    const double margin = unit_ == ENVRACK_UNIT_FRACTION ? 1 : 0.99;
    const double room = std::max(1 - used + std::abs(removed), 0.0) * margin;
    return std::clamp(added, -room, room) - removed;
  }

  AccountShares holdings_;
  kit::ActionPart side_, size_;
  double buy_, sell_;
  std::int64_t unit_;
  double repeat_;
  bool venue_shorts_;
  bool shorts_;
  std::vector<RestingPart> parts_;
  std::optional<kit::ActionPart> symbol_, reduce_only_;
  double yes_ = 0;
  std::vector<double> lots_;
  bool by_symbol_ = false;  // Whether `working_` counts each symbol's orders, or all together.
  Input<std::int64_t> working_;
  Input<double> position_value_;
};

}  // namespace

std::unique_ptr<const Steering> steer_by_orders(const SteeringContext& context) {
  return std::make_unique<OrderSteering>(context);
}

}  // namespace envrack::policies
