// Action `bracket`: enters with a stop and a target, and leaves the exit to the exchange.
#pragma once

#include <array>

#include "order_forecast.hpp"

namespace envrack::trading {

class BracketAction {
 public:
  static constexpr About about{
      .kind = Kind::action,
      .name = "bracket",
      .summary = "Enters long or short with one of a few stop and target pairs.",
      .schema = R"({"type": "object", "properties": {
        "stops": {"type": "array", "minItems": 1, "maxItems": 300, "uniqueItems": true, "default": [-0.025, -0.05, -0.1],
          "items": {"type": "number", "exclusiveMinimum": -1, "exclusiveMaximum": 0},
          "description":
            "The stop-losses on offer, as negative fractions of the entry price: -0.02 is 2%."},
        "targets": {"type": "array", "minItems": 1, "maxItems": 300, "uniqueItems": true, "default": [0.05, 0.1, 0.2],
          "items": {"type": "number", "exclusiveMinimum": 0},
          "description": "The take-profits on offer, as fractions of the entry price: 0.05 is 5%."},
        "hold": {"type": "boolean", "default": true, "description": "Offer a choice that does nothing."},
        "close": {"type": "boolean", "default": false,
          "description": "Offer a choice that closes the position."},
        "short": {"type": "boolean", "x-meaning": "shown",
          "description": "Offer short entries too. Default: where the exchange allows shorts."},
        "lock": {"type": "boolean", "default": false,
          "description": "Every choice counts as hold while a position is open."},
        "sizing": {"enum": ["fraction", "notional", "quantity"], "default": "fraction",
          "description": "The unit of size: a fraction of buying power, money, or asset units."},
        "size": {"type": "number", "exclusiveMinimum": 0, "default": 1,
          "description": "The position that an entry takes, in the unit that sizing names."},
        )" MASK_PROPERTY REPEAT_PROPERTY "}}"};

  explicit BracketAction(Setup& setup)
      : cadence_(setup),
        lock_(setup.parameter("lock").boolean()),
        can_cancel_(venue_supports(setup, "cancel")),
        unit_(unit_of(setup, true)),
        position_(single_position(setup)),
        open_orders_(setup.input<std::int64_t>("open_orders")),
        asked_(setup.state<double>("asked")),
        forecast_(setup) {
    const bool shorts = offers_shorts(setup);
    Signal action{"action", "The entry, with its stop and target", flags::action};
    const auto offer = [&](const std::string& label, const Choice& choice) {
      action.categories.push_back(label);
      choices_.push_back(choice);
    };
    if (setup.parameter("hold").boolean()) offer("hold", {0, 0, 0, 0});
    if (setup.parameter("close").boolean()) offer("close", {1, 0, 0, 0});
    for (const double side : shorts ? std::vector{1., -1.} : std::vector{1.}) {
      for (const double stop : setup.parameter("stops").numbers()) {
        for (const double target : setup.parameter("targets").numbers()) {
          offer(concat(side > 0 ? "long" : "short", "_stop_", -stop, "_target_", target),
                {1, side * size_of(setup, "size"), -stop, target});
        }
      }
    }
    action_ = setup.declare<std::int64_t>(action);
    std::vector<std::string> needs = market_orders(shorts);
    needs.emplace_back("bracket");
    if (can_cancel_) needs.emplace_back("cancel");
    orders_ = Orders::declare(setup, 1, needs);
    if (forecast_) mask_ = setup.action_mask("action");
    publish(setup, meaning());
  }

  void observe(const Lanes& lanes) const {
    // With no `hold`, a choice that does nothing is the only way to wait.
    const bool offers_hold = choices_.front()[0] == 0;
    for (const std::size_t lane : lanes) {
      Flag* allowed = lanes[mask_] + lane * choices_.size();
      for (const auto& [acts, size, stop, target] : choices_) {
        *allowed++ = !offers_hold || acts == 0 || has_effect(lanes, lane, size);
      }
    }
  }

  void act(const Lanes& lanes) const {
    if (!cadence_.due(lanes, orders_)) return;
    kit::for_each_pack(lanes,
                       [&]<class Pack>(Pack, std::size_t first) { send<Pack>(lanes, first); });
  }

 private:
  /// Whether it acts, and its order's size, stop and target.
  using Choice = std::array<double, 4>;

  /// Of the entries it lists those with the widest bracket, which interferes least with a policy.
  ActionMeaning meaning() const {
    double widest_stop = 0;
    double widest_target = 0;
    for (const auto& [acts, size, stop, target] : choices_) {
      widest_stop = std::max(widest_stop, stop);
      widest_target = std::max(widest_target, target);
    }
    ActionMeaning meaning{.brackets = true};
    for (std::int64_t index = 0; const auto& [acts, size, stop, target] : choices_) {
      if (size == 0 || (stop == widest_stop && target == widest_target)) {
        meaning.choices.push_back(
            {index, size, acts == 0 ? std::int64_t{ENVRACK_UNIT_QUANTITY} : unit_});
      }
      ++index;
    }
    return meaning;
  }

  bool has_effect(const Lanes& lanes, std::size_t lane, double size) const {
    const double held = lanes[position_][lane];
    if (held != 0 && cadence_.repeats()) return true;  // Its bracket may exit within the step.
    if (held != 0 && lock_) return false;
    if (size * held > 0) return forecast_.has_working_orders(lanes, lane);
    return forecast_.has_effect(lanes, lane, {size, unit_});
  }

  template <class Pack>
  void send(const Lanes& lanes, std::size_t first) const {
    using Whole = typename Pack::Whole;
    const std::int64_t* action = lanes[action_] + first;
    const auto chosen = [&](std::size_t lane) {
      return choices_[static_cast<std::size_t>(action[lane])].data();
    };
    typename Pack::Real acting, size, stop, target;
    Pack::gather_four(chosen, acting, size, stop, target);
    const auto held = Pack::load(lanes[position_] + first);
    const auto before = Pack::load(lanes[asked_] + first);
    const auto acts = acting != 0.0 && (held == 0.0 || Pack::mask_of(lock_ ? 0 : ~0U));
    const auto enters = acts && size * held <= 0.0;
    // The agent now wants the side that it holds, and an order to leave it is still waiting.
    const auto cancels = acts && !enters && Pack::mask_of(can_cancel_ ? ~0U : 0) &&
                         before * held <= 0.0 && Pack::load(lanes[open_orders_] + first) > Whole(0);
    const Whole unit = choose(size == 0.0, Whole(ENVRACK_UNIT_TARGET_FRACTION), Whole(unit_));
    const OrderPack<Pack> order{.size = choose(enters, size, 0.0),
                                .unit = choose(enters, unit, Whole(0)),
                                .type = choose(enters, Whole(0), Whole(ENVRACK_ORDER_CANCEL)),
                                .stop_loss = choose(enters, stop, 0.0),
                                .take_profit = choose(enters, target, 0.0)};
    store_order(orders_, lanes, first, 0, order, enters || cancels);
    Pack::store(lanes[orders_.counts] + first, one_if(enters || cancels));
    Pack::store(lanes[asked_] + first, choose(acts, size, before));
  }

  Cadence cadence_;
  bool lock_;
  bool can_cancel_;
  std::int64_t unit_;
  std::vector<Choice> choices_;
  Input<double> position_;
  Input<std::int64_t> open_orders_;
  Output<double> asked_;  // The size of the last choice but hold.
  OrderForecast forecast_;
  Output<Flag> mask_;
  Output<std::int64_t> action_;
  Orders orders_;
};

}  // namespace envrack::trading
