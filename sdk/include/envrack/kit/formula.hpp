// An expression whose names are signals, for a reward, a feature or any other component.
// docs/reference/components/formulas.md has the language. A plugin that includes this links
// muparser::muparser.
//
//   Formula formula(setup, setup.parameter("expression").text(), "expression");  // In `create`.
//   formula.connect(setup);                                                      // In `ready`.
//   Formula::Scratch open_scratch() const { return formula.make_scratch(); }
//   formula.evaluate(lanes, [&](std::size_t first, std::size_t element, auto values) { ... });
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../detail/expression/reductions.hpp"
#include "expression.hpp"
#include "signal_selection.hpp"

namespace envrack::kit {

/// The layout of what is computed from two arrays, element by element. One number goes with any.
/// Refuses two that differ, blaming `parameter` and calling the second one `name`.
inline Layout common_layout(Layout a, const Layout& b, const std::string& name,
                            const std::string& parameter) {
  if (a.shape.empty() || b.shape.empty()) return a.shape.empty() ? b : a;
  bool fits = a.shape == b.shape;
  for (std::size_t axis = 0; fits && axis < a.shape.size(); ++axis) {
    if (a.labels[axis].empty()) a.labels[axis] = b.labels[axis];
    fits = b.labels[axis].empty() || a.labels[axis] == b.labels[axis];
  }
  if (fits) return a;
  throw Refusal(parameter,
                concat("the ", b.size(), " numbers of '", name, "' do not go with the ", a.size(),
                       " before it, as their ", a.shape == b.shape ? "labels" : "shapes",
                       " differ; choose a part of one in square brackets"));
}

/// Its result is one number a lane, or an array if it reads arrays.
class Formula {
 public:
  /// A worker's memory, which must be the component's scratch.
  struct Scratch {
    Expression::Stack stack{};
    Expression::Stack totals{};  // By part.
  };

  /// Refuses bad text, blaming `parameter`, and gives notices of doubtful text. `lenient` is as in
  /// a Dialect.
  Formula(Setup& setup, const std::string& text, const std::string& parameter, bool lenient = false)
      : text_(text), parameter_(parameter) {
    detail::HiddenSubscripts subscripts;
    Dialect dialect{.lenient = lenient, .advise = advise};
    for (const auto& reduction : detail::expression::reductions) {
      dialect.functions.push_back({reduction.name});
    }
    try {
      whole_ = std::make_shared<Expression>(subscripts.hide(text), parameter, dialect);
    } catch (const Refusal& refusal) {
      throw Refusal(parameter, subscripts.restore(refusal.what()));
    }
    for (const std::string& doubt : whole_->doubts()) {
      setup.notice(concat(parameter, ": ", subscripts.restore(doubt)));
    }
    add_part(setup, *whole_, nullptr, subscripts);
    lay_out();
  }

  /// Call it in `ready`. Until then a signal that is declared later passes for one number.
  void connect(Setup& setup) {
    for (SignalSelection& signal : signals_) signal.connect(setup);
    lay_out();
  }

  const std::string& text() const { return text_; }
  /// The shape and labels of the result.
  const Layout& layout() const { return parts_.back().layout; }
  /// The signals that it reads.
  const std::vector<SignalSelection>& signals() const { return signals_; }

  /// Working memory for this formula. To share it among several, pass what the last one returned.
  Scratch make_scratch() const { return make_scratch({}); }
  Scratch make_scratch(Scratch shared) const {
    shared.stack.resize(std::max(shared.stack.size(), depth_));
    shared.totals.resize(std::max(shared.totals.size(), parts_.size() - 1));
    return shared;
  }

  /// Refuses a result that is an array. Call it after `connect`.
  void require_one_number() const {
    for (const auto [is_total, index] : parts_.back().operands) {
      if (is_total || signals_[index].size() == 1) continue;
      const SignalSelection& array = signals_[index];
      const std::string& text = array.text();
      throw Refusal(parameter_,
                    concat("'", text, "' is not one number; write sum(", text, "), or choose ",
                           text == array.name()
                               ? concat("from ", text, "[0] to ", text, "[", array.size() - 1, "]")
                               : "on each of its axes"));
    }
  }

  /// Calls `take(first, element, values)` with one element of the result, for a span of lanes from
  /// `first`, until it has had them all. A value may be NaN or infinite.
  template <class Take>
  void evaluate(const Lanes& lanes, const Take& take) const {
    auto& scratch = lanes.scratch<Scratch>();
    const std::size_t end = lanes.first() + lanes.size();
    for (std::size_t first = lanes.first(); first < end; first += Expression::block_size) {
      const std::size_t count = std::min(Expression::block_size, end - first);
      for (std::size_t index = 0; index < parts_.size(); ++index) {
        const Part& part = parts_[index];
        for (std::size_t element = 0, size = part.layout.size(); element < size; ++element) {
          const std::span values(compute(part, lanes, first, count, element), count);
          if (part.reduction == nullptr) {
            take(first, element, values);
          } else {
            part.reduction->add(values, element, size, scratch.totals[index].values.data());
          }
        }
      }
    }
  }

  /// Says what an element that is not finite was computed from, and what to do.
  std::string explain(const Lanes& lanes, std::size_t lane, std::size_t element = 0) const {
    std::string message = concat("\"", text_, "\" is not a finite number");
    const char* joint = " with ";
    for (const Operand& operand : parts_.back().operands) {
      if (operand.is_total) continue;
      const SignalSelection& signal = signals_[operand.index];
      const bool one = signal.size() == 1;
      message += concat(std::exchange(joint, ", "), one ? "" : concat("element ", element, " of "),
                        signal.text(), " = ", signal.read(lanes, lane, one ? 0 : element));
    }
    return message + "; guard it, as in log(max(x, 1e-8)) or (y != 0 ? x/y : 0)";
  }

 private:
  using Reduction = detail::expression::Reduction;

  struct Operand {
    bool is_total;
    std::size_t index;  // Of a part if so, and else of a signal.
  };

  /// The whole expression, or the argument of a reduction.
  struct Part {
    const Expression* expression;
    const Reduction* reduction;
    std::vector<Operand> operands{};
    Layout layout{};
  };

  static std::string advise(const std::string& function) {
    const auto is_among = [&](std::string_view names) {
      return names.find(" " + function + " ") != names.npos;
    };
    if (is_among(" lag shift diff pct_change ")) {
      return "prev_x is x a step ago, and the source `derived` has lag(x, n) for a table's columns";
    }
    return is_among(" sma ema std corr rank zscore demean rolling rsi macd atr ")
               ? "a formula sees one step, so compute this from a table with the source `derived`"
               : "";
  }

  void add_part(const Setup& setup, const Expression& expression, const Reduction* reduction,
                const detail::HiddenSubscripts& subscripts) {
    Part part{&expression, reduction};
    for (const Expression::Input& input : expression.inputs()) {
      if (input.arguments.empty()) {
        part.operands.push_back({false, signals_.size()});
        signals_.emplace_back(setup, subscripts.restore(input.name), parameter_);
        continue;
      }
      add_part(setup, input.arguments[0],
               &*std::ranges::find(detail::expression::reductions, input.name, &Reduction::name),
               subscripts);
      part.operands.push_back({true, parts_.size() - 1});
    }
    depth_ = std::max(depth_, expression.new_stack().size());
    parts_.push_back(std::move(part));
  }

  void lay_out() {
    for (Part& part : parts_) {
      part.layout = {};
      for (const Operand& operand : part.operands) {
        if (operand.is_total) continue;
        const SignalSelection& signal = signals_[operand.index];
        part.layout = common_layout(part.layout, signal.layout(), signal.text(), parameter_);
      }
    }
  }

  const double* compute(const Part& part, const Lanes& lanes, std::size_t first, std::size_t count,
                        std::size_t element) const {
    auto& scratch = lanes.scratch<Scratch>();
    const auto load = [&](std::size_t input, double* out) {
      const auto [is_total, index] = part.operands[input];
      if (is_total) {
        std::copy_n(scratch.totals[index].values.data(), count, out);
      } else {
        signals_[index].read(lanes, first, count, signals_[index].size() == 1 ? 0 : element, out);
      }
    };
    return part.expression->evaluate(lanes.raw().vectors, count, scratch.stack, load);
  }

  std::string text_;
  std::string parameter_;
  std::shared_ptr<const Expression> whole_;  // The parts point into it.
  std::vector<SignalSelection> signals_;
  std::vector<Part> parts_;  // Each after those that it reads, so the whole is last.
  std::size_t depth_ = 0;
};

}  // namespace envrack::kit
