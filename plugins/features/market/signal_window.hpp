// The feature `window` when it is given signals: their values at the episode's last steps.
#pragma once

#include <cstddef>
#include <cstdint>
#include <envrack/kit/signal_selection.hpp>
#include <envrack/trading/normalization.hpp>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace envrack::market {

inline constexpr char signal_window_parameters[] = R"json(
  "signal": {"type": "string", "minLength": 1, "maxLength": 4000,
    "description": "In place of a table: show the last steps of this signal or earlier feature, such as position or account[exposure]."},
  "signals": {"type": "array", "items": {"type": "string", "minLength": 1, "maxLength": 4000},
    "minItems": 1, "maxItems": 1000, "uniqueItems": true, "description": "Several of those, side by side."},
  "padding": {"enum": ["first", "zero"],
    "description": "What a window of signals shows for the steps before the reset. Default: first, which repeats the reset's values."},)json";

class SignalWindow {
 public:
  /// Empty if the entry names no signal.
  static std::optional<SignalWindow> if_asked_for(Setup& setup);

  void ready(Setup& setup);
  void reset(const Lanes& lanes) const;
  void step(const Lanes& lanes) const;
  void observe(const Lanes& lanes) const;

 private:
  /// One number that is followed through time.
  struct FollowedNumber {
    std::size_t signal;
    std::size_t element;
    std::size_t place;  // Of its oldest row, in a lane's observation.
    trading::Normalization method;
  };

  explicit SignalWindow(Setup& setup);

  void read_signals(const Setup& setup);
  std::vector<trading::Normalization> read_methods(const Value& given) const;
  Signal lay_out(const Setup& setup);
  /// One number's values in one lane. They go round, and one more than is shown gives the oldest
  /// row's return.
  std::span<double> ring(const Lanes& lanes, std::size_t lane, std::size_t number) const {
    return {lanes[past_] + (lane * followed_.size() + number) * (length_ + 1), length_ + 1};
  }

  std::size_t length_;
  bool pads_with_zeros_;
  std::vector<kit::SignalSelection> signals_;
  std::vector<FollowedNumber> followed_;
  std::size_t columns_ = 0;
  Output<double> past_;
  Output<std::int64_t> steps_;  // Since the reset, or the swap that brought this feature in.
  Output<float> out_;
};

}  // namespace envrack::market
