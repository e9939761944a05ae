// Writing, editing and reading the orders of contract.h.
//
//   an action   orders_ = Orders::declare(setup, 1, {"market"});       in its constructor
//   a venue     orders_ = Orders::read(setup);                         in `ready`
//
// A gate uses order_editor.hpp.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "../lanes.hpp"
#include "../setup.hpp"
#include "contract.h"
#include "order_codes.hpp"

namespace envrack::trading {

/// The env's symbols. Refuses an env that has none.
inline std::vector<std::string> symbols_of(const Setup& setup) {
  std::vector<std::string> symbols = setup.constant(ENVRACK_TRADING_SYMBOLS).texts();
  if (symbols.empty()) throw Refusal("this env has nothing to trade; use the env \"trading\"");
  return symbols;
}

/// Whether the venue has an ability. True if there is no venue, which the env reports.
inline bool venue_supports(const Setup& setup, const std::string& ability) {
  const Value supports = setup.constant(ENVRACK_TRADING_SUPPORTS);
  const std::vector<std::string> all = supports.texts();
  return !supports.exists() || std::find(all.begin(), all.end(), ability) != all.end();
}

/// The three parts of `TaggedOrder::valid`, for an order or an OrderPack. This one checks the size,
/// the unit and the asset. An order that has no other field always passes the other two.
template <class AnyOrder>
auto has_valid_size(const AnyOrder& order, std::size_t assets) {
  using std::abs;
  using Whole = decltype(order.unit);
  return order.asset >= Whole(0) && order.asset < Whole(static_cast<std::int64_t>(assets)) &&
         order.unit >= Whole(0) && order.unit <= Whole(ENVRACK_UNIT_TARGET_NOTIONAL) &&
         abs(order.size) < HUGE_VAL;
}

/// The type, the lifetime, the prices, the display and the bracket.
template <class AnyOrder>
auto has_valid_terms(const AnyOrder& order) {
  using std::abs;
  using Whole = decltype(order.unit);
  const auto up_to = [](const Whole& value, std::int64_t most) {
    return value >= Whole(0) && value <= Whole(most);
  };
  return up_to(order.type, ENVRACK_ORDER_CANCEL) &&
         up_to(order.lifetime, ENVRACK_LIFETIME_IMMEDIATE_OR_CANCEL) &&
         abs(order.limit + order.stop + order.stop_loss + order.take_profit) < HUGE_VAL &&
         order.stop_loss >= 0.0 && order.take_profit >= 0.0 &&
         (order.display == 0.0 ||
          (order.has_limit() && order.display > 0.0 && order.display <= 1.0)) &&
         (order.limit > 0.0 || !order.has_limit()) && (order.stop > 0.0 || !order.has_stop()) &&
         !(order.is_target() && (order.has_limit() || order.has_stop()));
}

/// The id and the flags.
template <class AnyOrder>
auto has_valid_tags(const AnyOrder& order) {
  using Whole = decltype(order.unit);
  const auto waits = order.type == Whole(ENVRACK_ORDER_LIMIT) &&
                     order.lifetime != Whole(ENVRACK_LIFETIME_IMMEDIATE_OR_CANCEL);
  return order.flags >= Whole(0) &&
         order.flags <= Whole(ENVRACK_FLAG_REDUCE_ONLY | ENVRACK_FLAG_POST_ONLY) &&
         order.id >= Whole(0) && (order.id < Whole(ENVRACK_FIRST_VENUE_ID) || order.is_cancel()) &&
         (waits || !order.post_only());
}

/// contract.h explains the fields. Components keep these in their state, so the layout is fixed.
struct Order {
  double size = 0;
  std::int64_t unit = ENVRACK_UNIT_QUANTITY;
  std::int64_t asset = 0;
  std::int64_t type = ENVRACK_ORDER_MARKET;
  std::int64_t lifetime = ENVRACK_LIFETIME_GOOD_TILL_CANCELLED;
  double limit = 0;
  double stop = 0;
  double display = 0;
  double stop_loss = 0;
  double take_profit = 0;

  bool is_cancel() const { return type == ENVRACK_ORDER_CANCEL; }
  bool is_target() const { return unit_is_target(unit); }
  bool has_limit() const { return type_has_limit(type); }
  bool has_stop() const { return type_has_stop(type); }

  /// Whether it keeps the contract. A venue rejects any other as ENVRACK_REASON_INVALID.
  bool valid(std::size_t assets) const {
    return has_valid_size(*this, assets) && has_valid_terms(*this);
  }
};

/// An order with its id and flags: TaggedOrder{{.size = -1}, 7, ENVRACK_FLAG_REDUCE_ONLY}.
struct TaggedOrder : Order {
  std::int64_t id = 0;
  std::int64_t flags = 0;

  bool reduce_only() const { return flags_include(flags, ENVRACK_FLAG_REDUCE_ONLY); }
  bool post_only() const { return flags_include(flags, ENVRACK_FLAG_POST_ONLY); }
  bool valid(std::size_t assets) const { return Order::valid(assets) && has_valid_tags(*this); }
};

class Orders {
 public:
  /// Declares the columns that `needs` calls for. Refuses abilities that the venue lacks.
  static Orders declare(Setup& setup, std::size_t capacity, const std::vector<std::string>& needs);
  /// Carries only the fields of `Order`, so the host refuses its gate where the action sends ids or
  /// flags. OrderEditor carries all.
  static Orders edit(Setup& setup) { return find(setup, true); }
  /// Refuses an action that needs abilities which the venue lacks.
  static Orders read(Setup& setup) {
    require(setup, setup.constant(ENVRACK_TRADING_NEEDS).texts());
    return find(setup, false);
  }

  std::size_t capacity() const { return capacity_; }
  std::size_t count(const Lanes& lanes, std::size_t lane) const {
    const std::int64_t stated = std::max<std::int64_t>(lanes[counts][lane], 0);
    return std::min(static_cast<std::size_t>(stated), capacity_);
  }

  Order get(const Lanes& lanes, std::size_t lane, std::size_t index) const {
    return get_tagged(lanes, lane, index);
  }
  TaggedOrder get_tagged(const Lanes& lanes, std::size_t lane, std::size_t index) const {
    TaggedOrder order;
    each_field([&](auto column, auto field_of) {
      if (column) field_of(order) = lanes[column][lane * capacity_ + index];
    });
    return order;
  }

  /// A field whose column the action did not declare is not kept.
  void set(const Lanes& lanes, std::size_t lane, std::size_t index, Order order) const {
    set_tagged(lanes, lane, index, {order});
  }
  void set_tagged(const Lanes& lanes, std::size_t lane, std::size_t index,
                  TaggedOrder order) const {
    each_field([&](auto column, auto field_of) {
      if (column) lanes[column][lane * capacity_ + index] = field_of(order);
    });
  }

  /// Keeps the first `count` orders.
  void keep(const Lanes& lanes, std::size_t lane, std::size_t count) const {
    lanes[counts][lane] = static_cast<std::int64_t>(count);
  }
  void clear(const Lanes& lanes, std::size_t lane) const { keep(lanes, lane, 0); }

  /// Adds an order. Going past the capacity is an error.
  void push(const Lanes& lanes, std::size_t lane, const Order& order) const {
    push_tagged(lanes, lane, {order});
  }
  void push_tagged(const Lanes& lanes, std::size_t lane, const TaggedOrder& order) const {
    const std::size_t index = count(lanes, lane);
    if (index == capacity_) throw Refusal(lane, "more orders than the action declared room for");
    set_tagged(lanes, lane, index, order);
    keep(lanes, lane, index + 1);
  }

  /// Calls `visit(column, field_of)`, where `field_of(order)` is that column's field of an order.
  template <class Visit>
  void each_field(const Visit& visit) const {
    visit(sizes, [](auto& order) -> decltype(auto) { return (order.size); });
    visit(units, [](auto& order) -> decltype(auto) { return (order.unit); });
    visit(assets, [](auto& order) -> decltype(auto) { return (order.asset); });
    visit(types, [](auto& order) -> decltype(auto) { return (order.type); });
    visit(lifetimes, [](auto& order) -> decltype(auto) { return (order.lifetime); });
    visit(limits, [](auto& order) -> decltype(auto) { return (order.limit); });
    visit(stops, [](auto& order) -> decltype(auto) { return (order.stop); });
    visit(displays, [](auto& order) -> decltype(auto) { return (order.display); });
    visit(stop_losses, [](auto& order) -> decltype(auto) { return (order.stop_loss); });
    visit(take_profits, [](auto& order) -> decltype(auto) { return (order.take_profit); });
    visit(ids, [](auto& order) -> decltype(auto) { return (order.id); });
    visit(flags, [](auto& order) -> decltype(auto) { return (order.flags); });
  }

  /// The columns that are always there, for vectorised loops.
  Output<std::int64_t> counts;
  Output<double> sizes;
  Output<std::int64_t> units;
  /// Each of these is false unless the action declared it.
  Output<std::int64_t> assets, types, lifetimes, ids, flags;
  Output<double> limits, stops, displays, stop_losses, take_profits;

 private:
  static Orders find(Setup& setup, bool editing);
  static void require(const Setup& setup, const std::vector<std::string>& needs);

  /// Whether a column is one that `Order` lacks.
  bool is_tag(const void* column) const { return column == &ids || column == &flags; }

  /// Calls `bind(column, name, description, the abilities that call for it)`.
  template <class Bind>
  void bind_columns(const Bind& bind) {
    using Names = std::vector<std::string>;
    bind(sizes, "order_size", "The order's size; positive buys", Names{});
    bind(units, "order_unit", "What the order's size counts", Names{});
    bind(assets, "order_asset", "The order's symbol", Names{"assets"});
    bind(types, "order_type", "The order's type",
         Names{"limit", "stop", "stop_limit", "market_on_close", "cancel"});
    bind(lifetimes, "order_lifetime", "How long the order works",
         Names{"day", "immediate_or_cancel"});
    bind(limits, "order_limit", "The worst price to accept", Names{"limit", "stop_limit"});
    bind(stops, "order_stop", "The price that sets a stop off", Names{"stop", "stop_limit"});
    bind(displays, "order_display", "The share of an iceberg that shows", Names{"iceberg"});
    bind(stop_losses, "order_stop_loss", "A bracket's distance to its stop", Names{"bracket"});
    bind(take_profits, "order_take_profit", "A bracket's distance to its target", Names{"bracket"});
    bind(ids, "order_id", "The order's id, or that of the order to cancel", Names{"id"});
    bind(flags, "order_flags", "1 if it is reduce-only, plus 2 if it is post-only",
         Names{"reduce_only", "post_only"});
  }

  std::size_t capacity_ = 0;
};

inline void Orders::require(const Setup& setup, const std::vector<std::string>& needs) {
  for (const std::string& need : needs) {
    if (venue_supports(setup, need)) continue;
    if (need == "short") {
      throw Refusal(
          "the action can go short, but the exchange holds a spot account. Keep the action to long "
          "positions, or on a simulated exchange set exchange.short to true or exchange.leverage "
          "above 1");
    }
    throw Refusal(envrack::kit::concat(
        "the action needs '", need, "' orders, but the exchange supports only: ",
        envrack::kit::join(setup.constant(ENVRACK_TRADING_SUPPORTS).texts()),
        ". Choose other orders or another exchange"));
  }
}

inline Orders Orders::declare(Setup& setup, std::size_t capacity,
                              const std::vector<std::string>& needs) {
  std::vector<std::string> uses = needs;
  if (symbols_of(setup).size() > 1) uses.emplace_back("assets");
  require(setup, needs);
  setup.publish_constant(ENVRACK_TRADING_NEEDS, needs);
  Orders orders;
  orders.capacity_ = capacity;
  orders.counts = setup.declare<std::int64_t>({"order_count", "How many orders were sent"});
  orders.bind_columns([&]<class T>(Output<T>& column, const char* name, const char* description,
                                   const std::vector<std::string>& callers) {
    const auto found = std::find_first_of(uses.begin(), uses.end(), callers.begin(), callers.end());
    if (!callers.empty() && found == uses.end()) return;
    Signal signal{name, description};
    if (capacity != 1) signal.shape = {capacity};
    if (orders.is_tag(&column)) signal.edited_with = "order_count";
    column = setup.declare<T>(signal);
  });
  return orders;
}

inline Orders Orders::find(Setup& setup, bool editing) {
  const envrack_signal* sizes = setup.find_signal("order_size");
  if (sizes == nullptr) {
    throw Refusal("nothing sends orders; add an action, such as {\"type\": \"levels\"}");
  }
  Orders orders;
  orders.capacity_ = count_of(*sizes);
  const auto use = [&]<class T>(Output<T>& column, const char* name, std::size_t count) {
    column.handle =
        editing ? setup.edit<T>(name, count).handle : setup.input<T>(name, count).handle;
  };
  use(orders.counts, "order_count", 1);
  const std::vector<std::string> needs = setup.constant(ENVRACK_TRADING_NEEDS).texts();
  orders.bind_columns([&](auto& column, const char* name, const char*, const auto& callers) {
    const envrack_signal* found = setup.find_signal(name);
    if (found == nullptr && !callers.empty()) return;
    if (orders.is_tag(&column)) {
      // An action from before these columns may have a signal of its own by such a name.
      if (editing || std::ranges::find_first_of(needs, callers) == needs.end()) return;
      if (found->edited_with == nullptr) {
        throw Refusal(kit::concat("the action must declare '", name,
                                  "' with edited_with \"order_count\", or a gate could drop it"));
      }
    }
    use(column, name, orders.capacity_);
  });
  return orders;
}

}  // namespace envrack::trading
