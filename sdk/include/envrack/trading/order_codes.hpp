// What an order's unit, type and flags say about it. contract.h explains the numbers.
//
// Each test takes a std::int64_t and gives a bool, or takes a pack of them and gives a mask.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "contract.h"

namespace envrack::trading {

/// Whether the size is the position to end with, and not a trade.
template <class Whole>
auto unit_is_target(const Whole& unit) {
  return unit >= Whole(ENVRACK_UNIT_TARGET_FRACTION);
}

/// Whether the size is a share of buying power.
template <class Whole>
auto unit_is_fraction(const Whole& unit) {
  return unit == Whole(ENVRACK_UNIT_FRACTION) || unit == Whole(ENVRACK_UNIT_TARGET_FRACTION);
}

/// Whether the size counts units of the asset.
template <class Whole>
auto unit_is_quantity(const Whole& unit) {
  return unit == Whole(ENVRACK_UNIT_QUANTITY) || unit == Whole(ENVRACK_UNIT_TARGET_QUANTITY);
}

template <class Whole>
auto type_has_limit(const Whole& type) {
  return type == Whole(ENVRACK_ORDER_LIMIT) || type == Whole(ENVRACK_ORDER_STOP_LIMIT);
}

template <class Whole>
auto type_has_stop(const Whole& type) {
  return type == Whole(ENVRACK_ORDER_STOP) || type == Whole(ENVRACK_ORDER_STOP_LIMIT);
}

/// `flag` is one ENVRACK_FLAG_*.
template <class Whole>
auto flags_include(const Whole& flags, std::int64_t flag) {
  return (flags & Whole(flag)) != Whole(0);
}

/// By ENVRACK_ORDER_*. Each is also the ability that a venue needs for that type.
inline constexpr std::array order_type_names{"market",     "limit",           "stop",
                                             "stop_limit", "market_on_close", "cancel"};

/// The `cause` in the event of an order's fill.
inline const char* fill_cause(std::int64_t type, bool is_iceberg = false) {
  return is_iceberg ? "iceberg" : order_type_names.at(static_cast<std::size_t>(type));
}

}  // namespace envrack::trading
