// What every stage receives: a dense range of lanes and their signals.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "kit/vectors.hpp"
#include "lanes.h"
#include "random.hpp"
#include "signal.hpp"

namespace envrack {

/// const double* x = lanes[x_];  for (const std::size_t i : lanes) use(x[i]);
class Lanes {
 public:
  struct Iterator {
    std::size_t lane;
    std::size_t operator*() const { return lane; }
    Iterator& operator++() {
      ++lane;
      return *this;
    }
    bool operator==(const Iterator&) const = default;
  };

  explicit Lanes(const envrack_lanes& lanes) : lanes_(&lanes) {}

  const envrack_lanes& raw() const { return *lanes_; }
  Iterator begin() const { return {lanes_->begin}; }
  Iterator end() const { return {lanes_->end}; }
  std::size_t first() const { return lanes_->begin; }
  std::size_t size() const { return lanes_->end - lanes_->begin; }

  /// The whole column: lane i's value starts at element i x (elements a lane).
  template <class T>
  const Stored<T>* operator[](Input<T> input) const {
    return static_cast<const Stored<T>*>(lanes_->columns[input.handle]);
  }
  template <class T>
  Stored<T>* operator[](Output<T> output) const {
    return static_cast<Stored<T>*>(lanes_->columns[output.handle]);
  }
  double number(NumberInput input, std::size_t lane) const {
    return number_at(lanes_->columns[input.handle], input.type, lane);
  }

  std::uint32_t pass() const { return lanes_->pass; }
  const std::int64_t* episode() const { return lanes_->episode; }
  const std::int64_t* step() const { return lanes_->step; }

  /// Each call in one pass starts the same stream again, unless `purpose` differs.
  Random random(std::size_t lane, std::uint64_t purpose = 0) const {
    return Random(envrack_mix(envrack_random_key(lanes_, narrow(lane)), purpose));
  }

  /// Calls `body(lane)` in a loop compiled for the CPU's vectors. No iteration may read what
  /// another writes. Capture by value and avoid branches, or the compiler will not vectorise it.
  template <class Body>
  void for_each(const Body& body) const {
    kit::for_each_index(lanes_->vectors, lanes_->begin, lanes_->end, body);
  }

  /// Calls `work()` once, inlined whole and compiled for the CPU's vectors.
  template <class Work>
  void vectorised(const Work& work) const {
    kit::run_vectorised(lanes_->vectors, work);
  }

  /// See `open_lane` and `open_scratch` in plugin.hpp.
  template <class Object>
  Object& object(std::size_t lane) const {
    return *static_cast<Object*>(lanes_->objects[lane]);
  }
  template <class Scratch>
  Scratch& scratch() const {
    return *static_cast<Scratch*>(lanes_->scratch);
  }

  bool recording() const { return lanes_->recording != 0; }
  void emit(std::size_t lane, const char* event, const std::string& json) const {
    lanes_->emit(lanes_, narrow(lane), event, json.c_str());
  }
  void notice(const std::string& text) const { lanes_->notice(lanes_, text.c_str()); }
  bool cancelled() const { return lanes_->cancelled(lanes_) != 0; }

 private:
  static std::uint32_t narrow(std::size_t lane) { return static_cast<std::uint32_t>(lane); }

  const envrack_lanes* lanes_;
};

}  // namespace envrack
