// The language of formulas: arithmetic and a fixed set of pure functions, with no assignment.
// docs/reference/components/formulas.md lists them. A plugin that includes this links
// muparser::muparser.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "../detail/expression/parser.hpp"
#include "../detail/expression/slips.hpp"
#include "../error.hpp"
#include "vectors.hpp"

namespace envrack::kit {

/// What a component adds to the language.
struct Dialect {
  struct Function {
    std::string_view name;
    std::size_t arity = 1;  // From 1 to 3.
  };
  /// The component computes these itself: each call is one of the expression's inputs.
  std::vector<Function> functions{};
  /// NaN is a gap. An operation then gives a gap if it reads one, or if its result is not finite.
  bool gaps = false;
  /// Text that nobody can mean, such as 30 < x < 70, is refused unless this is set. If it is, the
  /// text gives one of doubts().
  bool lenient = false;
  /// Takes the name of an unknown function, in lower case. Returns what to write instead, or "".
  std::string (*advise)(const std::string& function) = nullptr;
};

/// Parsed text, which is evaluated for a block of values at once. It never changes, so threads may
/// share it. Each needs a Stack of its own.
class Expression {
 public:
  static constexpr std::size_t block_size = detail::expression::block_size;
  using Stack = std::vector<detail::expression::Block>;

  /// A variable, or with arguments a call of one of the dialect's functions.
  struct Input {
    std::string name;
    std::vector<Expression> arguments;
  };

  /// Refuses bad text, blaming `parameter`.
  Expression(const std::string& text, const std::string& parameter, const Dialect& dialect = {}) {
    std::vector<Operation> further;
    further.reserve(dialect.functions.size());
    for (const auto& [name, arity] : dialect.functions) further.push_back({name, arity, nullptr});
    try {
      *this = assemble(detail::expression::parse(text, further, dialect.advise), dialect.gaps);
      for (const auto& slip : detail::expression::slips_in(text)) {
        if (slip.is_certain && !dialect.lenient) throw Refusal(slip.text);
        if (std::ranges::count(doubts_, slip.text) == 0) doubts_.push_back(slip.text);
      }
    } catch (const Refusal& refusal) {
      throw Refusal(parameter, refusal.what());
    }
  }

  /// In the order of the text, with each variable once.
  const std::vector<Input>& inputs() const { return inputs_; }
  /// Notices for the user, of parts that may not mean what they seem to.
  const std::vector<std::string>& doubts() const { return doubts_; }
  /// Whether it is one input and nothing more.
  bool is_input() const { return steps_.size() == 1 && inputs_.size() == 1; }
  /// Working memory for `evaluate`.
  Stack new_stack() const { return Stack(depth_); }

  /// Returns `count` results, at most `block_size`, which last until the stack is used again.
  /// `load(index, values)` writes as many values of one of inputs(). Both sides of `?:` are
  /// computed, and the one that is not chosen may be anything. `vectors` changes no number.
  template <class Load>
  const double* evaluate(std::uint32_t vectors, std::size_t count, Stack& stack,
                         const Load& load) const {
    auto* next = stack.data();
    for (const Step& step : steps_) {
      if (const auto* operation = std::get_if<const Operation*>(&step)) {
        next -= (*operation)->arity;
        if (gaps_) {
          detail::expression::run_with_gaps(**operation, vectors, next, count);
        } else {
          (*operation)->run(vectors, next, count);
        }
      } else if (const auto* input = std::get_if<std::size_t>(&step)) {
        load(*input, next->values.data());
      } else {
        for_each_index(vectors, 0, count, [next, number = std::get<double>(step)](std::size_t i) {
          next->values[i] = number;
        });
      }
      ++next;
    }
    return stack.front().values.data();
  }

 private:
  using Operation = detail::expression::Operation;
  /// Pushes a number or an input, or replaces an operation's arguments with its result.
  using Step = std::variant<double, std::size_t, const Operation*>;

  Expression() = default;

  static Expression assemble(const std::vector<detail::expression::Token>& tokens, bool gaps) {
    std::vector<Expression> parts;
    for (const auto& token : tokens) {
      Expression part;
      part.gaps_ = gaps;
      if (const auto* operation = std::get_if<const Operation*>(&token)) {
        if (parts.size() < (*operation)->arity) detail::expression::refuse_form();
        const std::span arguments = std::span(parts).last((*operation)->arity);
        part.apply(**operation, arguments);
        parts.erase(parts.end() - std::ssize(arguments), parts.end());
      } else if (const auto* name = std::get_if<std::string>(&token)) {
        part.push({*name, {}});
      } else {
        part.steps_.emplace_back(std::get<double>(token));
      }
      parts.push_back(std::move(part));
    }
    if (parts.size() != 1) detail::expression::refuse_form();
    return std::move(parts.front());
  }

  void push(Input input) {
    const auto same = std::ranges::find_if(inputs_, [&](const Input& other) {
      return other.name == input.name && other.arguments.empty() && input.arguments.empty();
    });
    steps_.emplace_back(static_cast<std::size_t>(same - inputs_.begin()));
    if (same == inputs_.end()) inputs_.push_back(std::move(input));
  }

  void apply(const Operation& operation, std::span<Expression> arguments) {
    if (operation.run == nullptr) {
      Input call{std::string(operation.name), {}};
      for (Expression& argument : arguments) call.arguments.push_back(std::move(argument));
      push(std::move(call));
      return;
    }
    const bool squares = operation.name == "pow" && arguments[1].steps_ == std::vector<Step>{2.0};
    *this = std::move(arguments[0]);
    for (std::size_t k = 1; k < arguments.size() && !squares; ++k) {
      depth_ = std::max(depth_, k + arguments[k].depth_);
      for (const Step& step : arguments[k].steps_) {
        if (const auto* input = std::get_if<std::size_t>(&step)) {
          push(arguments[k].inputs_[*input]);
        } else {
          steps_.push_back(step);
        }
      }
    }
    steps_.emplace_back(squares ? &detail::expression::operation_named("^2") : &operation);
  }

  std::vector<Input> inputs_;
  std::vector<Step> steps_;
  std::vector<std::string> doubts_;
  std::size_t depth_ = 1;
  bool gaps_ = false;
};

}  // namespace envrack::kit
