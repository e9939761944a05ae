// Writes a policy's action, whatever the env. ext/policy.h has the contract.
//
//   kit::ActionPart action(setup, "action");                 // In the constructor.
//   for (const std::size_t i : lanes) action.write(lanes, i, 0, 2);    // In `act`.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "../ext/policy.h"
#include "../lanes.hpp"
#include "../setup.hpp"

namespace envrack::kit {

/// The parts of the action, in the order of a flat row.
inline std::vector<std::string> action_names(const Setup& setup) {
  std::vector<std::string> names;
  for (const envrack_signal* signal : setup.signals()) {
    if ((signal->flags & flags::action) != 0) names.emplace_back(signal->name);
  }
  return names;
}

/// Writes one part of the action, of any type, as numbers.
class ActionPart {
 public:
  /// Refuses a name that is no action's, blaming `parameter`.
  ActionPart(Setup& setup, const std::string& name, const std::string& parameter = "")
      : signal_(setup.find_signal(name)) {
    if (signal_ == nullptr || (signal_->flags & flags::action) == 0) {
      throw Refusal(parameter, unknown_name("part of the action", name, action_names(setup)));
    }
    size_ = count_of(*signal_);
    const envrack_host& host = setup.host();
    handle_ = host.use(&host, name.c_str(), signal_->type, static_cast<std::uint32_t>(size_),
                       ENVRACK_EDIT);
  }

  /// Its shape, bounds, categories and labels.
  const envrack_signal& signal() const { return *signal_; }
  /// Its elements in each lane.
  std::size_t size() const { return size_; }

  /// Refuses what a part of whole numbers cannot hold. The host checks the others afterwards.
  void write(const Lanes& lanes, std::size_t lane, std::size_t element, double value) const {
    write(lanes, lane, element, {&value, 1});
  }

  /// The same for one element of consecutive lanes, from `first`.
  void write(const Lanes& lanes, std::size_t first, std::size_t element,
             std::span<const double> values) const {
    if (signal_->type != ENVRACK_F64 && signal_->type != ENVRACK_F32)
      require_choices(first, values);
    switch (signal_->type) {
      case ENVRACK_F64: return store<double>(lanes, first, element, values);
      case ENVRACK_F32: return store<float>(lanes, first, element, values);
      case ENVRACK_I64: return store<std::int64_t>(lanes, first, element, values);
      case ENVRACK_I32: return store<std::int32_t>(lanes, first, element, values);
      default: return store<Flag>(lanes, first, element, values);
    }
  }

 private:
  template <class T>
  void store(const Lanes& lanes, std::size_t first, std::size_t element,
             std::span<const double> values) const {
    T* out = lanes[Output<T>{handle_}] + first * size_ + element;
    for (std::size_t i = 0; i < values.size(); ++i) out[i * size_] = static_cast<T>(values[i]);
  }

  void require_choices(std::size_t first, std::span<const double> values) const {
    const double low = signal_->low;
    const double high = signal_->high;
    for (std::size_t i = 0; i < values.size(); ++i) {
      const double value = values[i];
      if (value >= low && value <= high &&
          value == static_cast<double>(static_cast<std::int64_t>(value))) {
        continue;
      }
      const std::string labels = join(names_of(signal_->categories)).substr(0, 200);
      throw Refusal(first + i,
                    concat("it chose ", value, " for '", signal_->name,
                           "'; give a whole number from ", std::ceil(low), " to ", std::floor(high),
                           labels.empty() ? "" : concat(" (", labels, ")")));
    }
  }

  const envrack_signal* signal_;
  std::size_t size_ = 0;
  envrack_handle handle_ = ENVRACK_NO_HANDLE;
};

}  // namespace envrack::kit
