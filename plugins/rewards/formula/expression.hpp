// The language of a formula: muParser, with a fixed set of pure functions and no assignment.
#pragma once

#include <muParser.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <envrack/error.hpp>
#include <envrack/kit/text.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace formula {

/// Evaluating changes it, so each thread needs its own. Throws a Refusal for bad text.
class Expression {
 public:
  explicit Expression(const std::string& text) {
    refuse_assignment(text);
    try {
      // The optimiser regroups arithmetic, which changes how it rounds.
      parser_.EnableOptimizer(false);
      parser_.DefineNameChars((std::string(parser_.ValidNameChars()) + ".[]").c_str());
      define_functions();
      parser_.SetExpr(text);
      refuse_unknown_functions(text);
      for (const auto& used : parser_.GetUsedVar()) names_.push_back(used.first);
      values_.resize(names_.size());
      for (std::size_t i = 0; i < names_.size(); ++i) parser_.DefineVar(names_[i], &values_[i]);
      parser_.Eval();  // Compiles it.
    } catch (const mu::ParserError& error) {
      refuse("cannot read \"" + text + "\": " + error.GetMsg() +
             (text.find("**") != std::string::npos ? ". Write a power as a^b" : ""));
    }
    if (parser_.GetNumResults() != 1) {
      refuse("a comma splits it into several values; give one, and write decimals with a point");
    }
  }
  Expression(const Expression&) = delete;  // The parser points into `values_`.
  Expression& operator=(const Expression&) = delete;

  /// The variables, each of which has a value at the same index.
  const std::vector<std::string>& names() const { return names_; }
  double& value(std::size_t index) { return values_[index]; }
  double evaluate() { return parser_.Eval(); }

  [[noreturn]] static void refuse(const std::string& message) {
    throw envrack::Refusal("expression", message);
  }

 private:
  static void refuse_assignment(std::string_view text) {
    for (std::size_t at = 0; at < text.size(); ++at) {
      const std::string_view pair = text.substr(at, 2);
      if (pair == "==" || pair == "!=" || pair == "<=" || pair == ">=") {
        ++at;
      } else if (text[at] == '=') {
        refuse("a formula cannot assign; to compare, write ==, !=, <= or >=");
      }
    }
  }

  /// muParser would only complain of an unexpected parenthesis.
  void refuse_unknown_functions(std::string_view text) const {
    std::vector<std::string> known;
    for (const auto& function : parser_.GetFunDef()) known.push_back(function.first);
    for (auto open = text.find('('); open != text.npos; open = text.find('(', open + 1)) {
      const std::string_view before = text.substr(0, open);
      const std::string name(before.substr(before.find_last_not_of(parser_.ValidNameChars()) + 1));
      const bool number = name.find_first_not_of("0123456789.") == std::string::npos;
      if (number || parser_.GetFunDef().contains(name)) continue;
      refuse(envrack::kit::unknown_name("function", name, known));
    }
  }

  /// A NaN wins, so that a broken operand is reported and not passed over.
  template <bool largest>
  static double extreme(const double* values, int count) {
    double best = values[0];
    for (int i = 1; i < count; ++i) {
      if (std::isnan(values[i]) || (largest ? values[i] > best : values[i] < best))
        best = values[i];
    }
    return best;
  }

  /// muParser's own set varies with its version, and may include random numbers.
  void define_functions() {
    parser_.ClearFun();
    parser_.ClearConst();
    const auto unary = [&](const char* name, double (*function)(double)) {
      parser_.DefineFun(name, function);
    };
    unary("abs", [](double x) { return std::abs(x); });
    unary("sign", [](double x) { return x > 0 ? 1 : x < 0 ? -1 : x; });
    unary("sqrt", [](double x) { return std::sqrt(x); });
    unary("exp", [](double x) { return std::exp(x); });
    unary("log", [](double x) { return std::log(x); });
    unary("ln", [](double x) { return std::log(x); });
    unary("log2", [](double x) { return std::log2(x); });
    unary("log10", [](double x) { return std::log10(x); });
    unary("log1p", [](double x) { return std::log1p(x); });
    unary("sin", [](double x) { return std::sin(x); });
    unary("cos", [](double x) { return std::cos(x); });
    unary("tanh", [](double x) { return std::tanh(x); });
    unary("floor", [](double x) { return std::floor(x); });
    unary("ceil", [](double x) { return std::ceil(x); });
    parser_.DefineFun("min", &extreme<false>);
    parser_.DefineFun("max", &extreme<true>);
    parser_.DefineFun(
        "pow", +[](double x, double y) { return std::pow(x, y); });
    parser_.DefineFun(
        "clip", +[](double x, double low, double high) {
          return std::isnan(low + high) ? low + high : std::min(std::max(x, low), high);
        });
  }

  mu::Parser parser_;
  std::vector<std::string> names_;
  std::vector<double> values_;
};

}  // namespace formula
