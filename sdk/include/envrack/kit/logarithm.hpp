// A logarithm that neither branches nor calls a library, so that a loop over lanes vectorises and
// gives the same bits at every width.
#pragma once

#include <bit>
#include <cstdint>

namespace envrack::detail {

/// Together they are ln(2). The first is short, so that its product with an exponent is exact.
inline constexpr double ln2_high = 0x1.62e42feep-1;
inline constexpr double ln2_low = 0x1.a39ef35793c76p-33;

/// x = 2^exponent x (1 + excess), with 1 + excess between sqrt(1/2) and sqrt(2).
struct NearOne {
  double exponent;
  double excess;
};

/// For a positive, normal and finite x. It is exact.
inline NearOne scale_near_one(double x) {
  constexpr auto one = std::bit_cast<std::uint64_t>(1.0);
  constexpr auto root_half = std::bit_cast<std::uint64_t>(0.70710678118654752);
  constexpr std::uint64_t mantissa = (std::uint64_t{1} << 52) - 1;
  const std::uint64_t bits = std::bit_cast<std::uint64_t>(x) + (one - root_half);
  // AVX2 cannot convert a 64-bit integer, so the exponent is read as the low bits of 2^52.
  const auto biased = std::bit_cast<double>(bits >> 52 | std::bit_cast<std::uint64_t>(0x1p52));
  return {biased - (0x1p52 + 1023), std::bit_cast<double>((bits & mantissa) + root_half) - 1};
}

}  // namespace envrack::detail

namespace envrack::kit {

/// ln(x) within an ulp, for a positive, normal and finite x.
inline double natural_log(double x) {
  const auto [k, f] = detail::scale_near_one(x);
  // ln(1 + f) = 2 atanh(s) = 2s + s x tail, and 2s = f - f^2/2 + s f^2/2. Only small terms round.
  const double s = f / (2 + f);
  const double z = s * s;
  const double w = z * z;
  const double odd = 2. / 3 + w * (2. / 7 + w * (2. / 11 + w * (2. / 15 + w * (2. / 19))));
  const double even = 2. / 5 + w * (2. / 9 + w * (2. / 13 + w * (2. / 17 + w * (2. / 21))));
  const double tail = z * odd + w * even;
  const double half_square = 0.5 * f * f;
  return s * (half_square + tail) + k * detail::ln2_low - half_square + f + k * detail::ln2_high;
}

}  // namespace envrack::kit
