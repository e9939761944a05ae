// What the rewards compute with. Nothing here branches or calls a library, so that lane loops
// vectorise and give the same bits at every width.
#pragma once

namespace rewards {

// std::max and its kin return references, which can cost a loop its vectors.
inline double larger(double a, double b) { return a < b ? b : a; }
inline double smaller(double a, double b) { return b < a ? b : a; }
inline double capped(double value, double cap) { return smaller(larger(value, -cap), cap); }

/// 0, or NaN if `value` is not finite. Added to a reward, it stops a guard or a cap from hiding a
/// broken equity from the host.
inline double nan_unless_finite(double value) { return value * 0.0; }

inline double simple_return(double previous, double equity) {
  const double change = (equity - previous) / previous;
  return previous > 0 ? change : 0.0;
}

}  // namespace rewards
