// Action `order`: the agent writes one order a step.
#pragma once

#include <algorithm>
#include <envrack/trading/working.hpp>

#include "order_forecast.hpp"

namespace envrack::trading {

class OrderAction {
 public:
  static constexpr About about{.kind = Kind::action,
                               .name = "order",
                               .summary = "Picks an order's side, type, size and price offset.",
                               .schema = R"({"type": "object", "properties": {
        "types": {"type": "array", "minItems": 1, "uniqueItems": true, "default": ["market", "limit"],
          "items": {"enum": ["market", "limit", "stop", "stop_limit", "market_on_close", "iceberg"]},
          "description": "The types of order on offer."},
        "lifetime": {"enum": ["good_till_cancelled", "day", "immediate_or_cancel"],
          "default": "good_till_cancelled", "description": "How long an order works."},
        "sizing": {"enum": ["fraction", "notional", "quantity"], "default": "fraction",
          "description": "The unit of size: a fraction of buying power, money, or asset units."},
        "max_size": {"type": "number", "exclusiveMinimum": 0, "default": 1,
          "description": "The largest size, in the unit that sizing names."},
        "max_offset": {"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1, "default": 0.05,
          "description":
            "The furthest that a limit or stop may lie from the newest close, as a fraction of it."},
        "limit_offset": {"type": "number", "exclusiveMinimum": -1, "exclusiveMaximum": 1, "default": 0.001,
          "description":
            "How much worse than its stop a stop-limit order may fill, as a fraction of the stop."},
        "display": {"type": "number", "exclusiveMinimum": 0, "maximum": 1, "default": 0.1,
          "description": "The fraction of an iceberg order that shows at a time."},
        "stop_loss": {"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1,
          "description": "Gives each entry a stop-loss, this fraction of its fill price away."},
        "take_profit": {"type": "number", "exclusiveMinimum": 0,
          "description": "Gives each entry a take-profit, this fraction of its fill price away."},
        "replace": {"type": "boolean", "default": false,
          "description": "A new order first cancels its symbol's working orders."},
        "cancel_one": {"type": "boolean", "default": false,
          "description": "Offer to cancel one working order, which the agent picks by its place in the symbol's list."},
        "reduce_only": {"type": "boolean", "default": false,
          "description": "Let the agent mark an order as one that may only reduce the position."},
        "post_only": {"type": "boolean", "default": false,
          "description": "Let the agent mark a limit order as one that is rejected if it could trade at once."},
        )" MASK_PROPERTY REPEAT_PROPERTY "}}"};

  explicit OrderAction(Setup& setup)
      : cadence_(setup),
        limit_offset_(setup.parameter("limit_offset").number()),
        replace_(setup.parameter("replace").boolean()),
        forecast_(setup) {
    const std::vector<std::string> symbols = symbols_of(setup);
    const std::vector<std::string> types = setup.parameter("types").texts();
    std::vector<std::string> needs = read_types(setup, types);
    const auto choice = [&](const char* name, const char* description, const auto& categories) {
      return setup.declare<std::int64_t>({.name = name,
                                          .description = description,
                                          .flags = flags::action,
                                          .categories = categories});
    };
    assets_ = symbols.size();
    price_ = setup.input<double>("price", assets_);
    if (assets_ > 1) symbol_ = choice("symbol", "The symbol to trade", symbols);
    std::vector<std::string> sides{"hold", "buy", "sell"};
    const bool cancels_one = setup.parameter("cancel_one").boolean();
    if (replace_ || cancels_one || venue_supports(setup, "cancel")) {
      needs.emplace_back("cancel");
      sides.emplace_back("cancel");
    }
    if (cancels_one) sides.emplace_back("cancel_one");
    side_ = choice("side", "What to do", sides);
    type_ = choice("type", "The type of order", types);
    size_ = setup.declare<double>(
        {"size", "How much to trade", flags::action, {}, 0, size_of(setup, "max_size")});
    const double reach = setup.parameter("max_offset").number();
    offset_ =
        setup.declare<double>({"offset",
                               "How far from the close the order waits; negative trades at once",
                               flags::action,
                               {},
                               -reach,
                               reach});
    if (cancels_one) {
      needs.emplace_back("id");
      place_ =
          choice("place", "Which working order to cancel; 0 is the oldest", read_places(setup));
    }
    const auto mark = [&](const char* name, const char* description) {
      if (!setup.parameter(name).boolean()) return Output<std::int64_t>{};
      needs.emplace_back(name);
      return choice(name, description, std::vector<std::string>{"no", "yes"});
    };
    reduce_only_ = mark("reduce_only", "Whether the order may only reduce the position");
    post_only_ = mark("post_only", "Whether a limit order must wait, and never take");
    orders_ = Orders::declare(setup, replace_ ? 2 : 1, needs);
    tell_whether_sales_go_short(setup);
    const Order& shared = patterns_.front();
    publish(setup, {.form = ActionMeaning::Form::order,
                    .unit = shared.unit,
                    .repeat = cadence_.bars(),
                    .brackets = shared.stop_loss > 0 || shared.take_profit > 0});
    sides_ = sides.size();
    can_wait_ = types != std::vector<std::string>{"market"};
    if (forecast_) side_mask_ = setup.action_mask("side");
    if (forecast_ && cancels_one) place_mask_ = setup.action_mask("place");
  }

  void observe(const Lanes& lanes) const {
    for (const std::size_t lane : lanes) {
      Flag* side = lanes[side_mask_] + lane * sides_;
      side[hold] = side[buy] = 1;
      side[sell] = can_wait_ || forecast_.can_sell(lanes, lane);
      std::fill(side + cancel, side + sides_, forecast_.has_working_orders(lanes, lane));
      if (!place_mask_) continue;
      std::size_t taken = 1;  // Some place must be chosen, whatever the side.
      for (std::size_t asset = 0; asset < assets_; ++asset) {
        taken = std::max(taken, working_.count(lanes, lane, asset));
      }
      Flag* places = lanes[place_mask_] + lane * working_.capacity();
      for (std::size_t place = 0; place < working_.capacity(); ++place)
        places[place] = place < taken;
    }
  }

  void act(const Lanes& lanes) const {
    if (!cadence_.due(lanes, orders_)) return;
    kit::for_each_pack(lanes,
                       [&]<class Pack>(Pack, std::size_t first) { send<Pack>(lanes, first); });
  }

 private:
  enum Side : std::int64_t { hold, buy, sell, cancel, cancel_one };

  template <class Pack>
  void send(const Lanes& lanes, std::size_t first) const {
    using Whole = typename Pack::Whole;
    const Whole side = Pack::load(lanes[side_] + first);
    OrderPack<Pack> order = chosen_order<Pack>(lanes, first, side);
    const auto trades = (side == Whole(buy) || side == Whole(sell)) && order.size != 0.0;
    OrderPack<Pack> cancellation{.asset = order.asset, .type = Whole(ENVRACK_ORDER_CANCEL)};
    if (place_) {
      const Whole id = Pack::gather([&](std::size_t lane) {
        const auto place = static_cast<std::size_t>(lanes[place_][first + lane]);
        return lanes[working_.ids] +
               working_.place(first + lane, asset_of(lanes, first + lane), place);
      });
      cancellation.id = choose(side == Whole(cancel_one), id, Whole(0));
    }
    // A free place has the id 0, which would cancel every order, so nothing is sent for it.
    auto cancels = side == Whole(cancel) || cancellation.id != Whole(0);
    if (replace_) {
      cancels = cancels || trades;
      store_order(orders_, lanes, first, 1, order, trades);
    }
    orders_.each_field([&](auto /*column*/, auto field_of) {
      field_of(order) = choose(cancels, field_of(cancellation), field_of(order));
    });
    store_order(orders_, lanes, first, 0, order, cancels || trades);
    Pack::store(lanes[orders_.counts] + first, one_if(cancels) + one_if(trades));
  }

  template <class Pack, class Whole>
  OrderPack<Pack> chosen_order(const Lanes& lanes, std::size_t first, const Whole& side) const {
    using Real = typename Pack::Real;
    const auto part = [&](Output<std::int64_t> column) {
      return column ? Pack::load(lanes[column] + first) : Whole(0);
    };
    const Real sign = choose(side == Whole(buy), Real(1), Real(-1));
    const Order& shared = patterns_.front();
    OrderPack<Pack> order{.size = sign * Pack::load(lanes[size_] + first),
                          .unit = Whole(shared.unit),
                          .asset = part(symbol_),
                          .lifetime = Whole(shared.lifetime),
                          .stop_loss = shared.stop_loss,
                          .take_profit = shared.take_profit};
    const Whole type = part(type_);
    for (std::int64_t index = 0; const Order& pattern : patterns_) {
      const auto chosen = type == Whole(index++);
      order.type = choose(chosen, Whole(pattern.type), order.type);
      order.display = choose(chosen, pattern.display, order.display);
    }
    const Real close =
        assets_ == 1 ? Pack::load(lanes[price_] + first) : Pack::gather([&](std::size_t lane) {
          return lanes[price_] + (first + lane) * assets_ + asset_of(lanes, first + lane);
        });
    const Real offset = sign * Pack::load(lanes[offset_] + first);
    order.stop = choose(order.has_stop(), close * (1.0 + offset), 0.0);
    const Real limit =
        choose(order.has_stop(), order.stop * (1.0 + sign * limit_offset_), close * (1.0 - offset));
    order.limit = choose(order.has_limit(), limit, 0.0);
    const auto posts = part(post_only_) != Whole(0) && order.is(ENVRACK_ORDER_LIMIT);
    order.flags =
        choose(part(reduce_only_) != Whole(0), Whole(ENVRACK_FLAG_REDUCE_ONLY), Whole(0)) +
        choose(posts, Whole(ENVRACK_FLAG_POST_ONLY), Whole(0));
    return order;
  }

  std::size_t asset_of(const Lanes& lanes, std::size_t lane) const {
    return symbol_ ? static_cast<std::size_t>(lanes[symbol_][lane]) : 0;
  }

  /// Names the places in a symbol's list of working orders.
  std::vector<std::string> read_places(Setup& setup) {
    working_ = WorkingOrders::read(setup);
    if (!working_) {
      throw Refusal("cancel_one",
                    "the exchange does not list its working orders; turn this off, or choose "
                    "another exchange");
    }
    std::vector<std::string> places;
    while (places.size() < working_.capacity()) places.push_back(concat("place_", places.size()));
    return places;
  }

  /// Makes an order of each type, and returns the abilities that they need.
  std::vector<std::string> read_types(const Setup& setup, const std::vector<std::string>& types) {
    std::vector<std::string> needs = types;
    Order pattern{.unit = unit_of(setup, false)};
    const std::string lifetime = setup.parameter("lifetime").text();
    if (lifetime != "good_till_cancelled") {
      needs.push_back(lifetime);
      pattern.lifetime =
          lifetime == "day" ? ENVRACK_LIFETIME_DAY : ENVRACK_LIFETIME_IMMEDIATE_OR_CANCEL;
    }
    const Value stop_loss = setup.parameter("stop_loss");
    const Value take_profit = setup.parameter("take_profit");
    if (stop_loss.exists()) pattern.stop_loss = stop_loss.number();
    if (take_profit.exists()) pattern.take_profit = take_profit.number();
    if (stop_loss.exists() || take_profit.exists()) needs.emplace_back("bracket");

    const auto& names = order_type_names;
    for (const std::string& type : types) {
      const bool iceberg = type == "iceberg";
      if (lifetime == "immediate_or_cancel" && type != "market" && type != "limit") {
        throw Refusal("lifetime",
                      concat("an order of type ", type, " has to wait, so it cannot be ",
                             "immediate_or_cancel; change \"types\" or \"lifetime\""));
      }
      pattern.type =
          std::find(names.begin(), names.end(), iceberg ? "limit" : type) - names.begin();
      pattern.display = iceberg ? setup.parameter("display").number() : 0;
      if (iceberg) needs.emplace_back("limit");
      patterns_.push_back(pattern);
    }
    const bool can_post = std::ranges::find(needs, "limit") != needs.end() &&
                          pattern.lifetime != ENVRACK_LIFETIME_IMMEDIATE_OR_CANCEL;
    if (setup.parameter("post_only").boolean() && !can_post) {
      throw Refusal("post_only",
                    "it needs limit orders that can wait; add \"limit\" to \"types\", and choose a "
                    "\"lifetime\" other than immediate_or_cancel");
    }
    return needs;
  }

  Cadence cadence_;
  double limit_offset_;
  bool replace_;
  OrderForecast forecast_;
  Output<Flag> side_mask_, place_mask_;
  std::size_t sides_ = 0;
  bool can_wait_ = false;  // A sale that waits may find a position to sell.
  std::size_t assets_ = 1;
  std::vector<Order> patterns_;
  Input<double> price_;
  Output<std::int64_t> symbol_, side_, type_, place_, reduce_only_, post_only_;
  Output<double> size_, offset_;
  WorkingOrders working_;
  Orders orders_;
};

}  // namespace envrack::trading
