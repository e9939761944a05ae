// Ticks, lots, and when a price counts as reached. Each rule takes a double or a pack of them.
#pragma once

#include <cmath>

#include "../kit/elementwise.hpp"

namespace envrack::trading {

using kit::abs, kit::all, kit::any, kit::ceil, kit::choose, kit::one_if, kit::floor;
using kit::greater, kit::lesser, kit::MaskOf, kit::sign_of, kit::sqrt, kit::WholeOf;

/// Relative differences below this come from the arithmetic, and mean nothing.
inline constexpr double rounding_error = 1e-12;

/// Whether a price that has moved up (1) or down (-1) to `price` has come to `level`. A level that
/// was computed as 55.00000000000001 is reached by a high of 55.
template <class Real>
MaskOf<Real> reaches(const Real& price, const Real& level, const Real& direction) {
  return direction * (level - price) <= rounding_error * abs(level);
}

/// The multiples of a tick or a lot. A step of 0 allows every value, and then nothing is rounded.
class Grid {
 public:
  Grid() = default;
  explicit Grid(double step) : step_(step), per_unit_(step > 0 ? 1 / step : 0) {
    // Dividing by 100 gives the double nearest to a decimal; multiplying by 0.01 may not.
    const double whole = std::round(per_unit_);
    decimal_ = whole > 1 && std::abs(per_unit_ - whole) < rounding_error * whole;
    if (decimal_) per_unit_ = whole;
  }

  double step() const { return step_; }
  explicit operator bool() const { return step_ > 0; }

  /// Rounds up (1) or down (-1).
  template <class Real>
  Real toward(const Real& value, const Real& direction) const {
    if (step_ == 0) return value;
    return value_of(direction * ceil(direction * value * per_unit_ - slack(abs(value))));
  }

  /// Rounds down a value that was worked out from numbers as large as `scale`, and so may fall
  /// short of a multiple by their error. Infinity stays as it is.
  template <class Real>
  Real down(const Real& value, const Real& scale) const {
    return step_ == 0 ? value : value_of(floor(value * per_unit_ + slack(scale)));
  }
  template <class Real>
  Real down(const Real& value) const {
    return down(value, abs(value));
  }

  /// Takes that error off a sum of multiples. Any other value, as after a split, is left alone.
  template <class Real>
  Real tidy(const Real& value, const Real& scale) const {
    if (step_ == std::floor(step_)) return value;
    const Real steps = value * per_unit_;
    const Real nearest = floor(steps + 0.5);
    return choose(abs(steps - nearest) <= slack(scale), value_of(nearest), value);
  }

 private:
  /// In steps.
  template <class Real>
  Real slack(const Real& scale) const {
    return lesser(1e-9 + scale * (per_unit_ * 1e-15), 0.25);
  }
  template <class Real>
  Real value_of(const Real& steps) const {
    return (decimal_ ? steps / per_unit_ : steps * step_) + 0.0;  // Adding 0 turns -0 into 0.
  }

  double step_ = 0;
  double per_unit_ = 0;
  bool decimal_ = false;
};

}  // namespace envrack::trading
