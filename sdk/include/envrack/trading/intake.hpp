// What every venue does with an order as it arrives, before any of it trades.
#pragma once

#include <cstddef>
#include <cstdint>

#include "contract.h"
#include "rounding.hpp"

namespace envrack::trading {

/// The id of an order that its sender gave none. `bar` is the one that it meets first, `index` its
/// place among the pass's orders, and `capacity` that of Orders.
template <class Whole>
Whole venue_order_id(const Whole& bar, std::size_t index, std::size_t capacity) {
  return bar * Whole(static_cast<std::int64_t>(capacity)) +
         Whole(ENVRACK_FIRST_VENUE_ID + static_cast<std::int64_t>(index));
}

/// Takes in a valid order, in the lanes that have `sent` it, and rounds its prices against the
/// trader. Returns the lanes in which it is to be placed. `order` is a TaggedOrder and a mask is a
/// bool, or they are packs. `book` holds the working orders of the order's symbol:
///
///   Mask cancel(Mask lanes, Whole id)     Ends that order, or with 0 all. Says where it found any.
///   void replace_target(Mask lanes)       Ends a target that is still working.
///   Mask has(Whole id), is_full(), is_idle()        Idle: it has no order and no position.
///   void reject(Mask lanes, int reason)
template <class AnyOrder, class Mask, class Book>
Mask take_in(AnyOrder& order, Mask sent, const Grid& tick, Book& book) {
  using Whole = decltype(order.id);
  const auto refuse = [&](Mask lanes, int reason) {
    if (any(lanes)) book.reject(lanes, reason);
    sent = sent && !lanes;
  };
  const Mask named = order.id != Whole(0);
  if (const Mask cancels = sent && order.is_cancel(); any(cancels)) {
    const Mask found = book.cancel(cancels, order.id);
    refuse(cancels && named && !found, ENVRACK_REASON_UNKNOWN_ORDER);
    sent = sent && !cancels;
  }
  if (any(sent && named)) refuse(sent && named && book.has(order.id), ENVRACK_REASON_DUPLICATE_ID);
  if (any(sent && order.is_target())) book.replace_target(sent && order.is_target());
  sent = sent && !(order.size == 0.0 && (!order.is_target() || book.is_idle()));
  refuse(sent && book.is_full(), ENVRACK_REASON_TOO_MANY_ORDERS);
  if (tick && any(order.has_limit() || order.has_stop())) {
    order.limit = choose(sent, tick.toward(order.limit, -sign_of(order.size)), order.limit);
    order.stop = choose(sent, tick.toward(order.stop, sign_of(order.size)), order.stop);
    const Mask worthless =
        (order.has_limit() && order.limit <= 0.0) || (order.has_stop() && order.stop <= 0.0);
    refuse(sent && worthless, ENVRACK_REASON_TOO_SMALL);
  }
  return sent;
}

}  // namespace envrack::trading
