// Reads a signal, or a part of one, that a user has named in a parameter.
//
//   position    prev_equity    account[3]    position[AAPL]    market[-1, close]
//
// docs/reference/components/formulas.md has the rules.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "../detail/subscripts.hpp"
#include "../lanes.hpp"
#include "../setup.hpp"

namespace envrack::kit {

/// The axes of an array, without those of length 1. One number has none.
struct Layout {
  std::vector<std::size_t> shape{};
  std::vector<std::vector<std::string>> labels{};  // For each axis; may be empty.

  std::size_t size() const {
    std::size_t size = 1;
    for (const std::size_t length : shape) size *= length;
    return size;
  }
  bool operator==(const Layout&) const = default;
};

/// The flags of a signal that is computed from others. Start from flags::level_free, and pass each
/// input's flags as `next`. It is free of levels if all of them are, and tells the date if any
/// does.
inline std::uint32_t inherit_flags(std::uint32_t so_far, std::uint32_t next) {
  return (so_far & next & flags::level_free) | ((so_far | next) & flags::tells_date);
}

/// The numbers that a text such as "market[-1, close]" chooses from a signal.
class SignalSelection {
 public:
  /// Refusals blame `parameter`. A signal that has not been declared yet passes for one number.
  SignalSelection(const Setup& setup, std::string text, std::string parameter)
      : text_(std::move(text)), parameter_(std::move(parameter)) {
    look_up(setup);
  }

  /// Call it in `ready`, before any reading. A signal that came late may change the layout.
  void connect(Setup& setup) {
    if (late_) look_up(setup);
    if (late_) refuse_unknown(setup);
    refuse_own_output(setup);
    const envrack_host& host = setup.host();
    const auto count = static_cast<std::uint32_t>(stride_);
    input_.handle = host.use(&host, name().c_str(), input_.type, count, ENVRACK_READ);
  }

  /// As the user wrote it.
  const std::string& text() const { return text_; }
  /// The signal's name, without the square brackets.
  std::string name() const { return text_.substr(0, text_.find('[')); }
  /// Whether the signal has yet to be declared.
  bool is_late() const { return late_; }
  const Layout& layout() const { return layout_; }
  /// How many numbers it chooses in a lane.
  std::size_t size() const { return elements_.size(); }
  /// The signal's flags. A time has `tells_date` too, and so has a late signal, which may be one.
  std::uint32_t flags() const { return flags_; }

  /// `element` counts the selected numbers, row by row.
  double read(const Lanes& lanes, std::size_t lane, std::size_t element) const {
    return lanes.number(input_, lane * stride_ + elements_[element]);
  }

  /// Reads `count` lanes from `first`, in a loop that is compiled for the signal's type.
  template <envrack_type type = ENVRACK_F64>
  void read(const Lanes& lanes, std::size_t first, std::size_t count, std::size_t element,
            double* out) const {
    if constexpr (type < ENVRACK_BYTES) {  // The last serves every type of one byte.
      if (input_.type != type) return read<type + 1>(lanes, first, count, element, out);
    }
    const void* column = lanes.raw().columns[input_.handle];
    const std::size_t start = first * stride_ + elements_[element];
    for_each_index(lanes.raw().vectors, 0, count, [=, stride = stride_](std::size_t i) {
      out[i] = number_at(column, type, start + i * stride);
    });
  }

 private:
  void look_up(const Setup& setup) {
    const envrack_signal* signal = setup.find_signal(name());
    late_ = signal == nullptr || !is_numeric(signal->type);
    if (late_) return;
    input_.type = signal->type;
    stride_ = count_of(*signal);
    flags_ = signal->flags | (signal->type == ENVRACK_TIME ? flags::tells_date : 0);
    const std::vector<std::size_t> places = detail::places_in(*signal, text_, parameter_);
    elements_ = {0};
    for (std::size_t axis = 0; axis < signal->rank; ++axis) {
      const bool whole = places[axis] == detail::whole_axis;
      const std::size_t length = signal->shape[axis];
      std::vector<std::size_t> finer;
      for (const std::size_t outer : elements_) {
        for (std::size_t k = 0; k < (whole ? length : 1); ++k) {
          finer.push_back(outer * length + (whole ? k : places[axis]));
        }
      }
      elements_ = std::move(finer);
      if (!whole || length == 1) continue;
      layout_.shape.push_back(length);
      layout_.labels.push_back(names_of(signal->labels[axis]));
    }
  }

  /// Under the key `rsi`, "rsi / 100" would show 0 for ever. A reward's term has a name of its own.
  void refuse_own_output(const Setup& setup) const {
    const envrack_signal* own = setup.find_signal("");
    if (own == nullptr || name() != own->name || name().starts_with("reward.")) return;
    throw Refusal(parameter_,
                  concat("'", name(), "' is this entry's own output; write prev_", name(),
                         " for its last value. To read a table's column, show it in a `window` "
                         "under another key"));
  }

  [[noreturn]] void refuse_unknown(const Setup& setup) const {
    std::vector<std::string> plain;
    std::vector<std::string> with_views;
    for (const envrack_signal* signal : setup.signals()) {
      if (!is_numeric(signal->type)) continue;
      plain.emplace_back(signal->name);
      for (const char* view : {"", "prev_", "initial_"}) with_views.push_back(view + plain.back());
    }
    const std::string match = nearest(name(), with_views);
    throw Refusal(parameter_, concat("unknown signal '", name(), "'",
                                     match.empty() ? "." : concat("; did you mean '", match, "'?"),
                                     " Allowed, with or without prev_ or initial_: ", join(plain)));
  }

  std::string text_;
  std::string parameter_;
  bool late_ = true;
  Layout layout_;
  std::uint32_t flags_ = flags::tells_date;
  NumberInput input_;
  std::size_t stride_ = 1;                // The signal's numbers a lane.
  std::vector<std::size_t> elements_{0};  // Those of them that are selected.
};

}  // namespace envrack::kit
