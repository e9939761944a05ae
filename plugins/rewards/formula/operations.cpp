#include "operations.hpp"

#include <algorithm>
#include <cmath>
#include <envrack/kit/vectors.hpp>
#include <type_traits>
#include <utility>

#include "elementary.hpp"

namespace formula {
namespace {

using envrack::kit::for_each_index;

template <class Function>
constexpr std::size_t arity_of = std::is_invocable_v<Function, double>           ? 1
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
    for_each_index(vectors, 0, count, [arguments](std::size_t i) {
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
    for_each_index(vectors, 0, count,
                   [=](std::size_t i) { out[i] = apply_at<Quick>(arguments, i); });
    std::ptrdiff_t undecided = 0;
    envrack::kit::run_vectorised(vectors, [=, &undecided] {
      undecided = std::count(out, out + count, elementary::undecided);
    });
    for (std::size_t i = 0; undecided != 0 && i < count; ++i) {
      if (out[i] == elementary::undecided) out[i] = apply_at<Library>(arguments, i);
    }
    std::copy_n(out, count, arguments->values.begin());
  };
  return {name, arity_of<Library>, run};
}

double truth(bool holds) { return holds ? 1.0 : 0.0; }

double clip(double x, double low, double high) {
  const double raised = x < low ? low : x;
  return std::isnan(low + high) ? low + high : high < raised ? high : raised;
}

constexpr auto library_log = [](double x) { return std::log(x); };

constexpr std::array table{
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

}  // namespace

std::span<const Operation> operations() { return table; }

}  // namespace formula
