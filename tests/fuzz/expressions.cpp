// Expressions, in a dialect with gaps and functions of its own.
#include <cmath>
#include <envrack/kit/expression.hpp>

#include "fuzz.hpp"

namespace envrack::fuzz {
namespace {

void evaluate_all(const kit::Expression& expression) {
  for (const kit::Expression::Input& input : expression.inputs()) {
    require(input.arguments.empty() || input.arguments.size() == (input.name == "lag" ? 2 : 1),
            "a call has its function's arguments");
    for (const kit::Expression& argument : input.arguments) evaluate_all(argument);
  }
  kit::Expression::Stack stack = expression.new_stack();
  const double value =
      *expression.evaluate(ENVRACK_VECTORS_BASELINE, 1, stack, [&](std::size_t input, double* to) {
        require(input < expression.inputs().size(), "only inputs are loaded");
        *to = static_cast<double>(input);
      });
  require(!std::isinf(value), "a result is finite or a gap");
}

}  // namespace

void expressions(std::string_view input) {
  const kit::Dialect dialect{.functions = {{"lag", 2}, {"rank", 1}}, .gaps = true};
  try {
    evaluate_all(kit::Expression(std::string(input.substr(0, 4000)), "", dialect));
  } catch (const Refusal&) {
    return;
  }
}

}  // namespace envrack::fuzz
