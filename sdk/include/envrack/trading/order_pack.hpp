// The orders of a pack of lanes, for actions, gates and venues that use kit/pack.hpp.
//
//   OrderPack<Pack> order{.size = wanted, .unit = Whole(ENVRACK_UNIT_TARGET_FRACTION)};
//   store_order(orders_, lanes, first, 0, order, changed);
//   Pack::store(lanes[orders_.counts] + first, one_if(changed));
#pragma once

#include <cstddef>
#include <cstdint>

#include "../kit/pack.hpp"
#include "orders.hpp"

namespace envrack::trading {

/// A TaggedOrder in each lane.
template <class Pack>
struct OrderPack {
  using Real = typename Pack::Real;
  using Whole = typename Pack::Whole;
  using Mask = typename Pack::Mask;

  Real size{};
  Whole unit{}, asset{}, type{}, lifetime{};
  Real limit{}, stop{}, display{}, stop_loss{}, take_profit{};
  Whole id{}, flags{};

  Mask is(std::int64_t order_type) const { return type == Whole(order_type); }
  Mask is_cancel() const { return is(ENVRACK_ORDER_CANCEL); }
  Mask is_target() const { return unit_is_target(unit); }
  Mask has_limit() const { return type_has_limit(type); }
  Mask has_stop() const { return type_has_stop(type); }
  Mask reduce_only() const { return flags_include(flags, ENVRACK_FLAG_REDUCE_ONLY); }
  Mask post_only() const { return flags_include(flags, ENVRACK_FLAG_POST_ONLY); }
};

/// Fills `place(0)` to `place(capacity - 1)`, which are references to OrderPacks, for the lanes
/// from `first`. A field without a column is left alone, and a place past a lane's count holds
/// anything.
template <class Pack, class Place>
void load_orders(const Orders& orders, const Lanes& lanes, std::size_t first, const Place& place) {
  const std::size_t capacity = orders.capacity();
  orders.each_field([&](auto column, auto field_of) {
    if (!column) return;
    kit::load_each<Pack>(
        lanes[column] + first * capacity,
        capacity, [&](std::size_t index) -> auto& { return field_of(place(index)); });
  });
}

/// Writes one field of the orders at `index`, in the lanes that `where` sets.
template <class Pack, class T>
void store_field(const Orders& orders, const Lanes& lanes, Output<T> column, std::size_t first,
                 std::size_t index, const typename Pack::template Of<T>& value,
                 const typename Pack::Mask& where) {
  using kit::choose;
  const std::size_t capacity = orders.capacity();
  T* values = lanes[column] + first * capacity + index;
  if (capacity == 1) return Pack::store(values, choose(where, value, Pack::load(values)));
  kit::for_each_set(where,
                    [&](std::size_t lane) { values[lane * capacity] = Pack::get(value, lane); });
}

/// The same for every field that has a column. It leaves the counts alone.
template <class Pack>
void store_order(const Orders& orders, const Lanes& lanes, std::size_t first, std::size_t index,
                 const OrderPack<Pack>& order, const typename Pack::Mask& where) {
  orders.each_field([&](auto column, auto field_of) {
    if (column) store_field<Pack>(orders, lanes, column, first, index, field_of(order), where);
  });
}

}  // namespace envrack::trading
