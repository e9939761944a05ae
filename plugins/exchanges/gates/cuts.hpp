// The ways in which the gate `limits` scales orders down, in the order in which it tries them.
#pragma once

#include <envrack/trading/contract.h>

#include <array>
#include <cstddef>

namespace envrack::gates {

/// Scales the opening part, or the whole, of every leg on `side` (0 for both) by one factor.
struct Cut {
  enum Total : std::size_t { gross, net_long, net_short, turnover };

  Total total;
  bool whole;
  double side;
  int reason;
  bool everywhere = false;  // It also scales the legs of assets that are no part of the total.

  template <class Leg>
  auto takes(const Leg& leg) const {
    return leg.side * side >= 0.0;
  }
};

inline constexpr std::array<Cut, 6> first_cuts{{
    {Cut::gross, false, 0, ENVRACK_REASON_GROSS_LIMIT},
    {Cut::net_long, false, 1, ENVRACK_REASON_NET_LIMIT},
    {Cut::net_short, false, -1, ENVRACK_REASON_NET_LIMIT},
    // Closing one side of a hedge can break the limit with nothing opened.
    {Cut::net_long, true, 0, ENVRACK_REASON_NET_LIMIT},
    {Cut::net_short, true, 0, ENVRACK_REASON_NET_LIMIT},
    {Cut::turnover, true, 0, ENVRACK_REASON_TURNOVER_LIMIT},
}};

/// Of the legs that add to a total.
inline constexpr std::array<Cut, 5> recuts{{
    first_cuts[0],
    first_cuts[1],
    first_cuts[2],
    {Cut::net_long, true, 1, ENVRACK_REASON_NET_LIMIT},
    {Cut::net_short, true, -1, ENVRACK_REASON_NET_LIMIT},
}};

inline constexpr std::array<Cut, 3> even_cuts{{
    {Cut::gross, true, 0, ENVRACK_REASON_GROSS_LIMIT, true},
    {Cut::net_long, true, 0, ENVRACK_REASON_NET_LIMIT, true},
    {Cut::net_short, true, 0, ENVRACK_REASON_NET_LIMIT, true},
}};

}  // namespace envrack::gates
