// The language of a formula: arithmetic and a fixed set of pure functions, with no assignment.
#pragma once

#include <cstddef>
#include <cstdint>
#include <envrack/error.hpp>
#include <envrack/kit/vectors.hpp>
#include <string>
#include <variant>
#include <vector>

#include "operations.hpp"

namespace formula {

[[noreturn]] inline void refuse(const std::string& message) {
  throw envrack::Refusal("expression", message);
}

/// It never changes, so threads share it. Each needs a Stack of its own.
class Expression {
 public:
  using Stack = std::vector<Block>;

  /// Refuses bad text.
  explicit Expression(const std::string& text);

  /// Its variables.
  const std::vector<std::string>& names() const { return names_; }
  Stack new_stack() const { return Stack(depth_); }

  /// Returns `count` results, at most `block_size`, which last until the stack is used again.
  /// `load(variable, values)` writes as many values of one of names(). Both sides of `?:` are
  /// computed, and the one that is not chosen may be anything.
  template <class Load>
  const double* evaluate(std::uint32_t vectors, std::size_t count, Stack& stack,
                         const Load& load) const {
    Block* next = stack.data();
    for (const Step& step : steps_) {
      if (const auto* operation = std::get_if<const Operation*>(&step)) {
        next -= (*operation)->arity;
        (*operation)->run(vectors, next, count);
      } else if (const auto* variable = std::get_if<Variable>(&step)) {
        load(variable->index, next->values.data());
      } else {
        envrack::kit::for_each_index(
            vectors, 0, count,
            [next, number = std::get<double>(step)](std::size_t i) { next->values[i] = number; });
      }
      ++next;
    }
    return stack.front().values.data();
  }

 private:
  struct Variable {
    std::size_t index;
  };
  /// Pushes a number or a variable, or replaces an operation's arguments with its result.
  using Step = std::variant<double, Variable, const Operation*>;
  class Reader;

  std::vector<std::string> names_;
  std::vector<Step> steps_;
  std::size_t depth_ = 0;
};

}  // namespace formula
