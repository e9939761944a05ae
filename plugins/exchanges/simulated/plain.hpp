// The vectorised path, for market orders on one asset under isolated margin.
#pragma once

#include "model.hpp"

namespace envrack::simulated {

class PlainPath {
 public:
  /// All that a lane needs of a bar, in one cache line.
  struct alignas(32) Bar {
    double reference;  // What a market order meets; negated if it has to wait for volume.
    double low;
    double high;
    double close;
  };

  /// The lanes whose pass the engine has still to play.
  enum class Left { none, involved, all };

  static bool suits(const Setup& setup, const Model& model);
  explicit PlainPath(const Model& model);

  /// Plays one pass for the lanes in which no more happens than an order that fills at once. In the
  /// others, such as one that is liquidated, it raises `involved` and leaves the pass to the
  /// engine. Its numbers are the engine's to the last bit. It plays none if a lane is off the bars.
  Left play(const Model& model, const Lanes& lanes) const;

 private:
  std::vector<Bar> bars_;
};

}  // namespace envrack::simulated
