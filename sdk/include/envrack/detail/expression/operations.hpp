// The operators and functions of an expression. Each works on blocks of values at once.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>

#include "../../kit/vectors.hpp"
#include "elementary.hpp"

namespace envrack::detail::expression {

inline constexpr std::size_t block_size = 256;

struct alignas(64) Block {
  std::array<double, block_size> values;
};

struct Operation {
  /// A function's name starts with a letter. Any other is an operator's.
  std::string_view name;
  std::size_t arity;
  /// Replaces the first `count` values of arguments[0] with results. `vectors` changes no bit.
  /// Null for a function that the caller computes.
  void (*run)(std::uint32_t vectors, Block* arguments, std::size_t count);
  /// It takes any number of arguments, two at a time.
  bool folds = false;
};

template <class Function>
inline constexpr std::size_t arity_of = std::is_invocable_v<Function, double>           ? 1
                                        : std::is_invocable_v<Function, double, double> ? 2
                                                                                        : 3;

template <class Function>
double apply_at(const Block* arguments, std::size_t i) {
  return [&]<std::size_t... k>(std::index_sequence<k...>) {
    return Function{}(arguments[k].values[i]...);
  }
  (std::make_index_sequence<arity_of<Function>>{});
}

template <class Function>
constexpr Operation plain(std::string_view name, Function /*function*/, bool folds = false) {
  const auto run = [](std::uint32_t vectors, Block* arguments, std::size_t count) {
    kit::for_each_index(vectors, 0, count, [arguments](std::size_t i) {
      arguments->values[i] = apply_at<Function>(arguments, i);
    });
  };
  return {name, arity_of<Function>, run, folds};
}

/// `Library` settles what `quick` leaves undecided.
template <auto quick, class Library>
constexpr Operation settled(std::string_view name, Library /*library*/) {
  const auto run = [](std::uint32_t vectors, Block* arguments, std::size_t count) {
    using Quick = decltype([](auto... x) -> decltype(quick(x...)) { return quick(x...); });
    Block results;
    double* out = results.values.data();
    kit::for_each_index(vectors, 0, count,
                        [=](std::size_t i) { out[i] = apply_at<Quick>(arguments, i); });
    std::ptrdiff_t undecided = 0;
    kit::run_vectorised(vectors, [=, &undecided] {
      undecided = std::count(out, out + count, elementary::undecided);
    });
    for (std::size_t i = 0; undecided != 0 && i < count; ++i) {
      if (out[i] == elementary::undecided) out[i] = apply_at<Library>(arguments, i);
    }
    std::copy_n(out, count, arguments->values.begin());
  };
  return {name, arity_of<Library>, run};
}

inline double truth(bool holds) { return holds ? 1.0 : 0.0; }

inline double clip(double x, double low, double high) {
  const double raised = x < low ? low : x;
  return std::isnan(low + high) ? low + high : high < raised ? high : raised;
}

inline constexpr auto library_log = [](double x) { return std::log(x); };

inline std::span<const Operation> operations() {
  static constexpr std::array table{
      plain("+", [](double a, double b) { return a + b; }),
      plain("-", [](double a, double b) { return a - b; }),
      plain("*", [](double a, double b) { return a * b; }),
      plain("/", [](double a, double b) { return a / b; }),
      plain("<", [](double a, double b) { return truth(a < b); }),
      plain(">", [](double a, double b) { return truth(a > b); }),
      plain("<=", [](double a, double b) { return truth(a <= b); }),
      plain(">=", [](double a, double b) { return truth(a >= b); }),
      plain("==", [](double a, double b) { return truth(a == b); }),
      plain("!=", [](double a, double b) { return truth(a != b); }),
      plain("&&", [](double a, double b) { return truth((a != 0) & (b != 0)); }),
      plain("||", [](double a, double b) { return truth((a != 0) | (b != 0)); }),
      plain("?:", [](double test, double yes, double no) { return test != 0 ? yes : no; }),
      plain("-x", [](double x) { return -x; }),
      plain("^2", [](double x) { return x * x; }),

      plain("abs", [](double x) { return std::abs(x); }),
      plain("sign", [](double x) { return x > 0   ? 1
                                          : x < 0 ? -1
                                                  : x; }),
      plain("sqrt", [](double x) { return std::sqrt(x); }),
      plain("floor", [](double x) { return std::floor(x); }),
      plain("ceil", [](double x) { return std::ceil(x); }),
      plain("clip", [](double x, double low, double high) { return clip(x, low, high); }),
      // A NaN wins, so that a broken operand is reported and not passed over.
      plain(
          "min", [](double a, double b) { return std::isnan(b) ? b
                                                 : b < a       ? b
                                                               : a; }, true),
      plain(
          "max", [](double a, double b) { return std::isnan(b) ? b
                                                 : b > a       ? b
                                                               : a; }, true),
      plain("tanh", [](double x) { return elementary::tanh(x); }),
      settled<elementary::exp>("exp", [](double x) { return std::exp(x); }),
      settled<elementary::log>("log", library_log),
      settled<elementary::log>("ln", library_log),
      settled<elementary::log2>("log2", [](double x) { return std::log2(x); }),
      settled<elementary::log10>("log10", [](double x) { return std::log10(x); }),
      settled<elementary::log1p>("log1p", [](double x) { return std::log1p(x); }),
      settled<elementary::sin>("sin", [](double x) { return std::sin(x); }),
      settled<elementary::cos>("cos", [](double x) { return std::cos(x); }),
      settled<elementary::pow>("pow", [](double x, double y) { return std::pow(x, y); }),
  };
  return table;
}

/// Runs it, and makes NaN of each result that is not finite or that has a NaN among its arguments.
/// The side that `?:` does not choose is no argument.
inline void run_with_gaps(const Operation& operation, std::uint32_t vectors, Block* arguments,
                          std::size_t count) {
  Block marks{};
  double* mark = marks.values.data();  // 0 or NaN.
  const std::size_t needed = operation.name == "?:" ? 1 : operation.arity;
  for (const Block& argument : std::span(arguments, needed)) {
    kit::for_each_index(vectors, 0, count, [mark, given = argument.values.data()](std::size_t i) {
      mark[i] += 0 * given[i];
    });
  }
  operation.run(vectors, arguments, count);
  kit::for_each_index(vectors, 0, count, [mark, result = arguments->values.data()](std::size_t i) {
    result[i] = 0 * result[i] == mark[i] ? result[i] : elementary::Limits::quiet_NaN();
  });
}

}  // namespace envrack::detail::expression
