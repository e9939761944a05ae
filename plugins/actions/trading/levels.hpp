// The actions that trade one asset with plain market orders.
#pragma once

#include "order_forecast.hpp"

namespace envrack::trading {

class Levels {
 public:
  static constexpr About about{
      .kind = Kind::action,
      .name = "levels",
      .summary = "Chooses one of a few positions, each a fraction of buying power.",
      .schema = R"({"type": "object", "properties": {
        "levels": {"type": "array", "minItems": 2, "uniqueItems": true, "x-meaning": "shown",
          "items": {"type": "number", "minimum": -1, "maximum": 1},
          "description": "The positions on offer, as fractions of buying power. Default: [-1, 0, 1], or [0, 1] if shorts are off."},
        "rebalance": {"type": "boolean", "default": false, "x-harmless": true,
          "description": "Trade back to a level that is chosen again, after prices have moved it."},
        )" MASK_PROPERTY REPEAT_PROPERTY "}}"};

  explicit Levels(Setup& setup)
      : cadence_(setup),
        levels_(setup.parameter("levels").numbers()),
        rebalance_(setup.parameter("rebalance").boolean()),
        position_(single_position(setup)),
        chosen_(setup.state<double>("chosen")),
        forecast_(setup) {
    if (levels_.empty()) {
      levels_ = venue_supports(setup, "short") ? std::vector{-1., 0., 1.} : std::vector{0., 1.};
    }
    Signal action{"action", "The position to hold", flags::action};
    ActionMeaning meaning{.rebalances = rebalance_};
    for (const double level : levels_) {
      meaning.choices.push_back(
          {std::ssize(action.categories), level, ENVRACK_UNIT_TARGET_FRACTION});
      action.categories.push_back(
          level == 0 ? "flat" : concat(level > 0 ? "long_" : "short_", std::abs(level)));
    }
    action_ = setup.declare<std::int64_t>(action);
    publish(setup, meaning);
    const bool shorts = *std::min_element(levels_.begin(), levels_.end()) < 0;
    orders_ = Orders::declare(setup, 1, market_orders(shorts));
    if (forecast_) mask_ = setup.action_mask("action");
  }

  /// The level that is held is how the agent holds, so only entries are ruled out.
  void observe(const Lanes& lanes) const {
    const bool offers_flat = std::ranges::find(levels_, 0.0) != levels_.end();
    for (const std::size_t lane : lanes) {
      Flag* allowed = lanes[mask_] + lane * levels_.size();
      for (const double level : levels_) {
        *allowed++ = level == 0 || !offers_flat || lanes[position_][lane] != 0 ||
                     forecast_.has_effect(lanes, lane, {level, ENVRACK_UNIT_TARGET_FRACTION});
      }
    }
  }

  void act(const Lanes& lanes) const {
    if (!cadence_.due(lanes, orders_)) return;
    const std::int64_t* action = lanes[action_];
    const double* position = lanes[position_];
    const double* levels = levels_.data();
    double* chosen = lanes[chosen_];
    std::int64_t* count = lanes[orders_.counts];
    std::int64_t* unit = lanes[orders_.units];
    double* size = lanes[orders_.sizes];
    const double tolerated = rebalance_ ? -1 : 0;
    lanes.for_each([=](std::size_t lane) {
      const double level = levels[action[lane]];
      const bool changed = std::abs(level - chosen[lane]) > tolerated;
      // A level that is chosen again still trades if its order was refused or its position closed.
      count[lane] = (changed | (sign_of(position[lane]) != sign_of(level))) ? 1 : 0;
      size[lane] = level;
      unit[lane] = ENVRACK_UNIT_TARGET_FRACTION;
      chosen[lane] = level;
    });
  }

 private:
  Cadence cadence_;
  std::vector<double> levels_;
  bool rebalance_;
  Input<double> position_;
  Output<double> chosen_;
  OrderForecast forecast_;
  Output<Flag> mask_;
  Output<std::int64_t> action_;
  Orders orders_;
};

class Continuous {
 public:
  static constexpr About about{
      .kind = Kind::action,
      .name = "continuous",
      .summary = "Chooses any position between two fractions of buying power.",
      .schema = R"({"type": "object", "properties": {
        "low": {"type": "number", "minimum": -1, "maximum": 1, "x-meaning": "shown",
          "description": "The lowest position. Default: -1, or 0 where the exchange allows no shorts."},
        "high": {"type": "number", "minimum": -1, "maximum": 1, "default": 1,
          "description": "The highest position, as a fraction of buying power."},
        "dead_zone": {"type": "number", "minimum": 0, "exclusiveMaximum": 1, "default": 0,
          "description": "A choice nearer to 0 than this means flat."},
        )" REPEAT_PROPERTY "}}"};

  explicit Continuous(Setup& setup)
      : cadence_(setup), dead_zone_(setup.parameter("dead_zone").number()) {
    single_position(setup);
    const Value given = setup.parameter("low");
    const double low = given.exists() ? given.number() : venue_supports(setup, "short") ? -1 : 0;
    const double high = setup.parameter("high").number();
    if (high <= low) throw Refusal("high", concat("it must be above \"low\", which is ", low));
    action_ = setup.declare<double>({.name = "action",
                                     .description = "The position, as a share of buying power",
                                     .flags = flags::action,
                                     .low = low,
                                     .high = high});
    orders_ = Orders::declare(setup, 1, market_orders(low < 0));
    publish(setup, {.form = ActionMeaning::Form::weights, .dead_zone = dead_zone_, .keeps = true});
  }

  void act(const Lanes& lanes) const {
    if (!cadence_.due(lanes, orders_)) return;
    const double* action = lanes[action_];
    std::int64_t* count = lanes[orders_.counts];
    std::int64_t* unit = lanes[orders_.units];
    double* size = lanes[orders_.sizes];
    lanes.for_each([=, dead_zone = dead_zone_](std::size_t lane) {
      count[lane] = has_keep_mark(action[lane]) ? 0 : 1;
      size[lane] = std::abs(action[lane]) < dead_zone ? 0 : action[lane];
      unit[lane] = ENVRACK_UNIT_TARGET_FRACTION;
    });
  }

 private:
  Cadence cadence_;
  double dead_zone_;
  Output<double> action_;
  Orders orders_;
};

class HoldBuySell {
 public:
  static constexpr About about{.kind = Kind::action,
                               .name = "hold_buy_sell",
                               .summary = "Holds, buys a fixed amount more, or sells.",
                               .schema = R"({"type": "object", "properties": {
        "size": {"type": "number", "exclusiveMinimum": 0, "default": 0.1,
          "description": "How much one purchase adds, in the unit that sizing names."},
        "sizing": {"enum": ["fraction", "notional", "quantity"], "default": "fraction",
          "description": "The unit of size: a fraction of buying power, money, or asset units."},
        "sell": {"enum": ["all", "size"], "default": "all",
          "description": "A sale closes the position, or sells one size, going short if the exchange allows it."},
        )" MASK_PROPERTY REPEAT_PROPERTY "}}"};

  explicit HoldBuySell(Setup& setup)
      : cadence_(setup),
        buy_{size_of(setup, "size"), unit_of(setup, false)},
        sell_{0, ENVRACK_UNIT_TARGET_FRACTION},
        forecast_(setup) {
    single_position(setup);
    if (setup.parameter("sell").text() == "size") {
      sell_ = {-buy_.size, buy_.unit};
      tell_whether_sales_go_short(setup);
    }
    action_ = setup.declare<std::int64_t>({.name = "action",
                                           .description = "What to do",
                                           .flags = flags::action,
                                           .categories = {"hold", "buy", "sell"}});
    orders_ = Orders::declare(setup, 1, market_orders(false));
    publish(setup, {.choices = {{0}, {1, buy_.size, buy_.unit}, {2, sell_.size, sell_.unit}},
                    .repeat = cadence_.bars()});
    if (forecast_) mask_ = setup.action_mask("action");
  }

  void observe(const Lanes& lanes) const {
    for (const std::size_t lane : lanes) {
      Flag* allowed = lanes[mask_] + lane * 3;
      allowed[0] = 1;
      allowed[1] = forecast_.has_effect(lanes, lane, buy_);
      allowed[2] = forecast_.has_effect(lanes, lane, sell_);
    }
  }

  void act(const Lanes& lanes) const {
    if (!cadence_.due(lanes, orders_)) return;
    const std::int64_t* action = lanes[action_];
    std::int64_t* count = lanes[orders_.counts];
    std::int64_t* unit = lanes[orders_.units];
    double* size = lanes[orders_.sizes];
    lanes.for_each([=, buy = buy_, sell = sell_](std::size_t lane) {
      const std::int64_t choice = action[lane];
      count[lane] = choice != 0 ? 1 : 0;
      size[lane] = choice == 1 ? buy.size : sell.size;
      unit[lane] = choice == 1 ? buy.unit : sell.unit;
    });
  }

 private:
  Cadence cadence_;
  Order buy_;
  Order sell_;
  OrderForecast forecast_;
  Output<Flag> mask_;
  Output<std::int64_t> action_;
  Orders orders_;
};

}  // namespace envrack::trading
