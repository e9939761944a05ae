// Arithmetic with twice a double's precision, after Dekker (1971). It needs no fused multiply, so
// its bits are the same on every CPU.
#pragma once

namespace envrack::detail::expression {

/// The sum of the two, of which `low` is far the smaller.
struct DoubleDouble {
  double high;
  double low;

  double rounded() const { return high + low; }
};

inline DoubleDouble exact_sum(double a, double b) {
  const double sum = a + b;
  const double from_b = sum - a;
  return {sum, (a - (sum - from_b)) + (b - from_b)};
}

/// For factors below 1e300.
inline DoubleDouble exact_product(double a, double b) {
  const auto halves = [](double x) {
    const double shifted = (0x1p27 + 1) * x;
    const double high = shifted - (shifted - x);
    return DoubleDouble{high, x - high};
  };
  const DoubleDouble x = halves(a);
  const DoubleDouble y = halves(b);
  const double product = a * b;
  return {product, (x.high * y.high - product) + x.high * y.low + x.low * y.high + x.low * y.low};
}

inline DoubleDouble operator+(DoubleDouble a, double b) {
  const DoubleDouble sum = exact_sum(a.high, b);
  return {sum.high, sum.low + a.low};
}

inline DoubleDouble operator*(DoubleDouble a, double b) {
  const DoubleDouble product = exact_product(a.high, b);
  return {product.high, product.low + a.low * b};
}

inline DoubleDouble operator/(DoubleDouble a, DoubleDouble b) {
  const double inverse = 1 / b.high;
  const double quotient = a.high * inverse;
  const DoubleDouble back = b * quotient;
  return {quotient, ((a.high - back.high) - back.low + a.low) * inverse};
}

/// The same number, with `low` below half an ulp of `high`.
inline DoubleDouble tidied(DoubleDouble x) { return exact_sum(x.high, x.low); }

}  // namespace envrack::detail::expression
