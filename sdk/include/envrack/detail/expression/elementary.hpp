// The elementary functions, within an ulp. None branches or calls a library, so that loops over
// them vectorise. For a rare argument, such as a subnormal one, each gives `undecided` instead.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>

#include "../../kit/logarithm.hpp"
#include "double_double.hpp"

namespace envrack::detail::expression::elementary {

using Limits = std::numeric_limits<double>;

/// The caller must ask the C library.
inline constexpr double undecided = Limits::infinity();

/// Adding this rounds to a whole number, and leaves that number in the low bits.
inline constexpr double rounder = 0x1.8p52;

/// `test ? yes : no`. GCC turns a chain of those into branches, and then does not vectorise.
inline double pick(bool test, double yes, double no) {
  const std::uint64_t mask = 0 - static_cast<std::uint64_t>(test);
  return std::bit_cast<double>((std::bit_cast<std::uint64_t>(yes) & mask) |
                               (std::bit_cast<std::uint64_t>(no) & ~mask));
}

/// Positive, normal and finite.
inline bool is_ordinary(double x) { return (x >= 0x1p-1022) & (x < undecided); }

/// 1/n! + x/(n + step)! + x^2/(n + 2 step)! ... up to `last`. Even and odd powers are summed apart,
/// which halves the chain that each addition waits for.
template <int n, int last, int step>
double taylor(double x) {
  constexpr auto inverse_factorial = [](int of) {
    double factorial = 1;
    for (int i = 2; i <= of; ++i) factorial *= i;
    return 1 / factorial;
  };
  constexpr double first = inverse_factorial(n);
  constexpr double second = inverse_factorial(n + step);
  if constexpr (n == last) {
    return first;
  } else if constexpr (n + step == last) {
    return first + x * second;
  } else {
    return (first + x * second) + x * x * taylor<n + 2 * step, last, step>(x);
  }
}

/// For an ordinary x. The relative error is below 2^-57.
inline DoubleDouble precise_log(double x) {
  const auto [k, f] = scale_near_one(x);
  // ln(1 + f) = 2 atanh(s) = 2s + 2s^3/3 + 2s^5/5...
  const DoubleDouble s = DoubleDouble{f, 0} / exact_sum(2, f);
  const double z = s.high * s.high;
  double series = 0;
#pragma GCC unroll 11
  for (int n = 23; n >= 3; n -= 2) series = (series + 2.0 / n) * z;
  return tidied(DoubleDouble{2 * s.high, s.high * series + (2 * s.low * (1 + z) + k * ln2_low)} +
                k * ln2_high);
}

/// `value` is a logarithm of x, if x is ordinary.
inline double logarithm_of(double x, double value) {
  const double limit = x == 0 ? -Limits::infinity() : Limits::quiet_NaN();
  return is_ordinary(x) ? value : x > 0 ? undecided : limit;
}

inline double log(double x) { return logarithm_of(x, kit::natural_log(x)); }

/// `factor` is one over the natural logarithm of the base.
inline double scaled_log(double x, DoubleDouble factor) {
  const DoubleDouble ln = precise_log(x);
  const DoubleDouble product = factor * ln.high;
  return logarithm_of(x, product.high + (product.low + factor.high * ln.low));
}

inline double log2(double x) { return scaled_log(x, {std::numbers::log2e, 0x1.777d0ffda0d24p-56}); }
inline double log10(double x) {
  return scaled_log(x, {std::numbers::log10e, 0x1.95355baaafad3p-57});
}

inline double log1p(double x) {
  const DoubleDouble sum = exact_sum(1, x);
  const double lost = sum.low / sum.high;
  const double value = (precise_log(sum.high) + lost).rounded();
  return std::abs(x) < 0x1p-54 ? x : logarithm_of(sum.high, value);
}

/// For x from -708 to 709.
inline DoubleDouble precise_exp(DoubleDouble x) {
  // e^x = 2^k e^r, with r within ln(2)/2 of 0.
  const double shifted = x.high * std::numbers::log2e + rounder;
  const double k = shifted - rounder;
  const DoubleDouble r = exact_sum(x.high - k * ln2_high, x.low - k * ln2_low);
  const double rest = r.low * (1 + r.high) + r.high * r.high * taylor<2, 14, 1>(r.high);
  const DoubleDouble value = DoubleDouble{r.high, rest} + 1;
  const auto scale = std::bit_cast<double>((std::bit_cast<std::uint64_t>(shifted) + 1023) << 52U);
  return {value.high * scale, value.low * scale};
}

inline double rounded_exp(DoubleDouble x) {
  // Further down, the low part would be subnormal, which is slow and inexact.
  const bool near = std::abs(x.high) < 600;
  const double value = precise_exp({pick(near, x.high, 0), pick(near, x.low, 0)}).rounded();
  return pick(near, value, pick(x.high < -746, 0, undecided));
}

inline double exp(double x) { return rounded_exp({x, 0}); }

inline double tanh(double x) {
  const double size = std::abs(x) > 20 ? 20 : std::abs(x);
  const DoubleDouble grown = precise_exp({2 * size, 0});
  const double value = (tidied(grown + -1) / tidied(grown + 1)).rounded();
  return size < 0x1p-27 ? x : std::copysign(value, x);
}

inline double pow(double x, double y) {
  const double size = std::abs(x);
  // The logarithm's error grows with the cube of `excess`, and y multiplies it.
  const double excess = scale_near_one(size).excess;
  const double error = std::abs(y * excess * excess * excess);
  const double power = rounded_exp(precise_log(size) * y);
  const double value =
      pick((size == 0) & (y > 0), 0, pick(is_ordinary(size) & (error < 0.5), power, undecided));
  // Of a negative x, an even power is positive, an odd one negative, and any other NaN.
  const double from_even = std::abs(y - 2 * ((0.5 * y + rounder) - rounder));
  const double unless_even =
      pick(from_even == 1, std::copysign(value, x), pick(x < 0, Limits::quiet_NaN(), value));
  const double result = pick(from_even == 0, value, unless_even);
  return pick((value < undecided) & (std::abs(y) < 0x1p50), result, undecided);
}

/// sin(x + turns x pi/2)
inline double shifted_sine(double x, std::uint64_t turns) {
  // x = k pi/2 + r, with r within pi/4 of 0.
  const double shifted = x * (2 * std::numbers::inv_pi) + rounder;
  const double k = shifted - rounder;
  const DoubleDouble first = exact_product(k, -std::numbers::pi / 2);
  const DoubleDouble second = exact_product(k, -0x1.1a62633145c07p-54);
  const DoubleDouble left = exact_sum(x + first.high, first.low) + second.high;
  const DoubleDouble r = exact_sum(left.high, left.low + (second.low + k * 0x1.f1976b7ed8fbcp-110));

  const double z = r.high * r.high;
  const double sine = r.high + (r.low * (1 - z / 2) - r.high * z * taylor<3, 17, 2>(-z));
  const double cosine =
      (DoubleDouble{-z / 2, z * z * taylor<4, 18, 2>(-z) - r.high * r.low} + 1).rounded();
  const std::uint64_t quarter = std::bit_cast<std::uint64_t>(shifted) + turns;
  const auto bits = std::bit_cast<std::uint64_t>((quarter & 1U) != 0 ? cosine : sine);
  const auto value = std::bit_cast<double>(bits ^ ((quarter & 2U) << 62U));
  return std::abs(x) < 0x1p40 ? value : undecided;
}

inline double sin(double x) { return x == 0 ? x : shifted_sine(x, 0); }
inline double cos(double x) { return shifted_sine(x, 1); }

}  // namespace envrack::detail::expression::elementary
