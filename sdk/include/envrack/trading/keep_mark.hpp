// How a policy tells an action of weights to send no order for a position.
//
//   weights[asset] = with_keep_mark(share_held);        in the policy
//   if (has_keep_mark(weights[asset])) continue;        in the action, which publishes `keeps`
//
// No plain weight can say that. The price moves between the choice and the trade, so asking for the
// share that is held now would trade the difference.
//
// The mark is the pattern 0x6B65657021 in the double's lowest 40 bits. Traces and data sets store
// it, so it never changes. It is a pattern, and no special value, for these reasons:
//
// - NaN, or a number out of bounds, lies outside the action's space, where Gymnasium and Minari
//   reject it. A NaN from a broken network must also stay an error.
// - Every number within bounds already means a trade.
// - A marked weight still shows what is held, so a learner that imitates it learns to hold.
//
// A cast to float32, or any rounding, removes the mark and leaves an ordinary weight. No float32
// has the mark, so a network never sets it. One random double in 10^12 has it.
#pragma once

#include <bit>
#include <cstdint>

namespace envrack::detail {

inline constexpr std::uint64_t keep_mark = 0x6B'6565'7021;
inline constexpr std::uint64_t keep_mark_bits = 0xFF'FFFF'FFFF;

}  // namespace envrack::detail

namespace envrack::trading {

/// Marks a finite weight, which moves it towards 0 by at most 1 part in 4,096. A weight below
/// 1e-300 in size comes back unmarked: it asks to be flat, and so keeps a flat position.
inline double with_keep_mark(double weight) {
  if (weight > -1e-300 && weight < 1e-300) return weight;
  const std::uint64_t lower = std::bit_cast<std::uint64_t>(weight) - detail::keep_mark;
  return std::bit_cast<double>((lower & ~detail::keep_mark_bits) | detail::keep_mark);
}

inline bool has_keep_mark(double weight) {
  return (std::bit_cast<std::uint64_t>(weight) & detail::keep_mark_bits) == detail::keep_mark;
}

}  // namespace envrack::trading
