// An observation that depends on the env's bar alone: it is computed once, and a step copies it.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "../kit/time.hpp"
#include "detail/window_store.hpp"

namespace envrack::trading {

/// Refuses a value that float32 cannot hold, so that no observation needs checking in a step.
inline float to_observed(double value, const std::string& name, std::int64_t time) {
  if (std::abs(value) <= std::numeric_limits<float>::max()) return static_cast<float>(value);
  throw Refusal(kit::concat("'", name, "' is ", value, " at ", kit::format_time(time),
                            ", which an observation's float32 cannot hold; rescale the data"));
}

/// Call `set` in the feature's constructor, and `observe` in its own.
class BarObservation {
 public:
  BarObservation() = default;
  /// Declares the feature's observation.
  BarObservation(Setup& setup, const Signal& signal)
      : bars_(execution_bars(setup).rows()), store_(setup, signal, 1, size_of(signal)) {}

  /// Takes the observation of the first execution bar, then that of the second, and so on. Each
  /// must be finite (see to_observed), and may use only what is known at its bar's end.
  void set(const kit::GrowingArray<float>& values) {
    if (values.size() != bars_ * store_.columns()) {
      throw std::invalid_argument("BarObservation needs one observation for each execution bar");
    }
    store_.set(0, {values}, detail::WindowMap(bars_));
  }
  void set(const std::vector<float>& values) {
    kit::GrowingArray<float> copy;
    copy.append(values);
    set(copy);
  }

  /// A `stride` other than 0 is that of ext/strided.h.
  void observe(const Lanes& lanes, std::size_t stride = 0) const { store_.observe(lanes, stride); }

 private:
  static std::size_t size_of(const Signal& signal) {
    std::size_t size = 1;
    for (const std::size_t extent : signal.shape) size *= extent;
    return size;
  }

  std::size_t bars_ = 0;
  detail::WindowStore store_;
};

}  // namespace envrack::trading
