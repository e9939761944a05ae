// The operations in which a rule is written once, for one lane and for a pack of them.
//
//   template <class Real> Real capped(const Real& x, const Real& most) {
//     return choose(x > most, most, x);
//   }
//
// Here Real is double, Whole is std::int64_t and Mask is bool. pack.hpp gives the same names for
// packs, with the same bits in each lane. Call them unqualified, so that either is found.
#pragma once

#include <cmath>
#include <cstdint>
#include <utility>

namespace envrack::kit {

template <class Real>
using MaskOf = decltype(std::declval<Real>() < std::declval<Real>());

inline bool any(bool mask) { return mask; }
inline bool all(bool mask) { return mask; }
/// 1 where the mask is set, and 0 elsewhere.
inline std::int64_t one_if(bool mask) { return mask ? 1 : 0; }

template <class Real>
using WholeOf = decltype(one_if(std::declval<MaskOf<Real>>()));

/// Both values are computed, and the one that is not chosen may be anything, even NaN.
inline double choose(bool mask, double yes, double no) { return mask ? yes : no; }
inline std::int64_t choose(bool mask, std::int64_t yes, std::int64_t no) { return mask ? yes : no; }

using std::abs, std::ceil, std::floor, std::sqrt;

/// Each gives `b` if the two are equal or one is NaN.
inline double lesser(double a, double b) { return a < b ? a : b; }
inline double greater(double a, double b) { return a > b ? a : b; }

/// -1, 0 or 1.
template <class Real>
Real sign_of(const Real& value) {
  return choose(value > 0.0, 1.0, choose(value < 0.0, -1.0, 0.0));
}

}  // namespace envrack::kit
