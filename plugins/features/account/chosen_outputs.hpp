// Which of the account's values are shown, in what units, and whether they are bounded.
#pragma once

#include <algorithm>
#include <cstddef>
#include <envrack/kit/parameters.hpp>
#include <envrack/kit/vectors.hpp>
#include <envrack/setup.hpp>
#include <limits>
#include <string>
#include <vector>

namespace envrack::account {

inline constexpr std::size_t value_count = 6;
/// The most holdings that are described at once.
inline constexpr std::size_t block = 512;

inline constexpr const char* schema = R"json({"properties": {
  "outputs": {"type": "array", "items": {"type": "string"}, "minItems": 1, "uniqueItems": true,
    "description": "Which to show, in order, of exposure, direction, unrealized_return, holding_time, leverage and liquidation_distance. Default: all."},
  "scale": {"type": "object",
    "additionalProperties": {"type": "number", "minimum": 1e-9, "maximum": 1e9},
    "description": "By output, the value that is shown as 1. Default: 1; but if bounded, 100 for holding_time, and the exchange's leverage for exposure and leverage."},
  "bounded": {"type": "boolean", "default": false,
    "description": "Hold every output between -1 and 1, so that a long test shows a policy nothing larger than training did."}}})json";

class ChosenOutputs {
 public:
  ChosenOutputs() = default;
  ChosenOutputs(const Setup& setup, double leverage)
      : bounded_(setup.parameter("bounded").boolean()) {
    const std::vector<std::string> all{"exposure",     "direction", "unrealized_return",
                                       "holding_time", "leverage",  "liquidation_distance"};
    const Value outputs = setup.parameter("outputs");
    names_ = outputs.exists() ? outputs.texts() : all;
    for (const std::string& name : names_) {
      places_.push_back(static_cast<std::size_t>(std::ranges::find(all, name) - all.begin()));
      if (places_.back() == value_count) outputs.refuse(kit::unknown_name("output", name, all));
    }
    in_order_ = names_ == all;

    const Value scale = setup.parameter("scale");
    for (const Value& item : scale.items()) {
      if (std::ranges::count(names_, item.key()) > 0) continue;
      item.refuse(kit::unknown_name("output", item.key(), names_));
    }
    if (!bounded_ && !scale.exists()) return;
    for (const std::string& name : all) {
      const double usual = name == "holding_time"                     ? 100
                           : name == "exposure" || name == "leverage" ? leverage
                                                                      : 1;
      scales_.push_back(static_cast<float>(kit::number_or(scale[name], bounded_ ? usual : 1)));
    }
    scales_.resize(block * value_count);
    for (std::size_t i = value_count; i < scales_.size(); ++i)
      scales_[i] = scales_[i - value_count];
  }

  std::size_t size() const { return places_.size(); }
  bool keeps_all_in_order() const { return in_order_; }

  /// For one symbol.
  Signal signal() const {
    Signal shown{.description = "The position and its risk",
                 .flags = flags::level_free,
                 .shape = {size()},
                 .labels = {names_}};
    if (bounded_) {
      shown.low = -1;
      shown.high = 1;
    }
    return shown;
  }

  /// Turns all the values of `count` holdings into those that are shown. If it keeps all in order,
  /// `out` is `values`.
  void apply(float* values, std::size_t count, float* out) const {
    if (!scales_.empty()) {
      const float* scales = scales_.data();
      const float most = bounded_ ? 1 : std::numeric_limits<float>::infinity();
      ENVRACK_INDEPENDENT
      for (std::size_t i = 0; i < count * value_count; ++i) {
        const float scaled = values[i] / scales[i];
        const float capped = scaled > most ? most : scaled;
        values[i] = capped < -most ? -most : capped;
      }
    }
    for (std::size_t k = 0; !in_order_ && k < size(); ++k) {
      for (std::size_t i = 0; i < count; ++i)
        out[i * size() + k] = values[i * value_count + places_[k]];
    }
  }

 private:
  std::vector<std::string> names_;
  std::vector<std::size_t> places_;  // Of each among all the values.
  std::vector<float> scales_;        // Repeated for a block, so that the loop vectorises. Or none.
  bool in_order_ = true;
  bool bounded_ = false;
};

}  // namespace envrack::account
