// Action `bracket`: enters with a stop and a target, and leaves the exit to the exchange.
#pragma once

#include <optional>
#include <utility>

#include "common.hpp"

namespace envrack::trading {

class Bracket {
 public:
  static constexpr About about{
      .kind = Kind::action,
      .name = "bracket",
      .summary = "Enters long or short with one of a few stop and target pairs.",
      .schema = R"({"type": "object", "properties": {
        "stops": {"type": "array", "minItems": 1, "maxItems": 300, "uniqueItems": true, "default": [-0.025, -0.05, -0.1],
          "items": {"type": "number", "exclusiveMinimum": -1, "exclusiveMaximum": 0},
          "description": "The losses at which to leave, as negative shares of the fill price."},
        "targets": {"type": "array", "minItems": 1, "maxItems": 300, "uniqueItems": true, "default": [0.05, 0.1, 0.2],
          "items": {"type": "number", "exclusiveMinimum": 0},
          "description": "The gains at which to leave, as shares of the fill price."},
        "hold": {"type": "boolean", "default": true, "description": "Offer a choice that does nothing."},
        "close": {"type": "boolean", "default": false,
          "description": "Offer a choice that closes the position."},
        "short": {"type": "boolean",
          "description": "Offer short entries too. Default: where the exchange allows shorts."},
        "lock": {"type": "boolean", "default": false,
          "description": "Every choice counts as hold while a position is open."},
        "sizing": {"enum": ["fraction", "notional", "quantity"], "default": "fraction",
          "description": "What size counts: a share of buying power, money, or units of the asset."},
        "size": {"type": "number", "exclusiveMinimum": 0, "default": 1,
          "description": "The position that an entry takes, in the unit that sizing names."},
        )" REPEAT_PROPERTY "}}"};

  explicit Bracket(Setup& setup)
      : cadence_(setup),
        lock_(setup.parameter("lock").boolean()),
        can_cancel_(venue_supports(setup, "cancel")),
        position_(single_position(setup)),
        open_orders_(setup.input<std::int64_t>("open_orders")),
        asked_(setup.state<double>("asked")) {
    const bool shorts = offers_shorts(setup);
    Signal action{"action", "The entry, with its stop and target", flags::action};
    const auto offer = [&](const std::string& label, const std::optional<Order>& order) {
      action.categories.push_back(label);
      choices_.push_back(order);
    };
    if (setup.parameter("hold").boolean()) offer("hold", std::nullopt);
    if (setup.parameter("close").boolean()) offer("close", Order{0, ENVRACK_UNIT_TARGET_FRACTION});
    for (const double side : shorts ? std::vector{1., -1.} : std::vector{1.}) {
      for (const double stop : setup.parameter("stops").numbers()) {
        for (const double target : setup.parameter("targets").numbers()) {
          offer(concat(side > 0 ? "long" : "short", "_stop_", -stop, "_target_", target),
                Order{.size = side * size_of(setup, "size"),
                      .unit = unit_of(setup, true),
                      .stop_loss = -stop,
                      .take_profit = target});
        }
      }
    }
    action_ = setup.declare<std::int64_t>(action);
    std::vector<std::string> needs = market_orders(shorts);
    needs.emplace_back("bracket");
    if (can_cancel_) needs.emplace_back("cancel");
    orders_ = Orders::declare(setup, 1, needs);
  }

  void act(const Lanes& lanes) const {
    if (!cadence_.due(lanes, orders_)) return;
    for (const std::size_t lane : lanes) {
      const std::optional<Order>& order = choices_[static_cast<std::size_t>(lanes[action_][lane])];
      const double held = lanes[position_][lane];
      orders_.clear(lanes, lane);
      if (!order || (lock_ && held != 0)) continue;
      const double before = std::exchange(lanes[asked_][lane], order->size);
      if (order->size * held <= 0) {
        orders_.push(lanes, lane, *order);
      } else if (can_cancel_ && before * held <= 0 && lanes[open_orders_][lane] > 0) {
        // The agent now wants the side that it holds, and an order to leave it is still waiting.
        orders_.push(lanes, lane, {.type = ENVRACK_ORDER_CANCEL});
      }
    }
  }

 private:
  Cadence cadence_;
  bool lock_;
  bool can_cancel_;
  std::vector<std::optional<Order>> choices_;
  Input<double> position_;
  Input<std::int64_t> open_orders_;
  Output<double> asked_;  // The size of the last choice but hold.
  Output<std::int64_t> action_;
  Orders orders_;
};

}  // namespace envrack::trading
