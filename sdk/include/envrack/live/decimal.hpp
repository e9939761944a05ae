// Exact amounts with twelve decimals. In binary, 0.29 / 0.01 is less than 29 lots.
#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>

namespace envrack::live {

class Decimal {
 public:
  Decimal() = default;

  /// Reads "-12.5" or "1e-05", dropping further decimals. Nothing for other text, or from 1e20 up.
  static std::optional<Decimal> parse(std::string_view text);
  /// The nearest with 15 significant digits, which drops the noise of binary arithmetic.
  static Decimal of(double value);

  double number() const;
  /// With no exponent and no trailing zeros.
  std::string text() const;

  bool positive() const { return units_ > 0; }
  /// To a multiple of `step`. A step of 0 changes nothing.
  Decimal floor(Decimal step) const;
  Decimal ceil(Decimal step) const { return -(-*this).floor(step); }

  Decimal operator-() const { return Decimal(-units_); }
  Decimal operator+(Decimal other) const { return Decimal(units_ + other.units_); }
  Decimal operator-(Decimal other) const { return Decimal(units_ - other.units_); }
  Decimal operator*(Decimal other) const;
  Decimal& operator+=(Decimal other) { return *this = *this + other; }
  Decimal& operator-=(Decimal other) { return *this = *this - other; }
  auto operator<=>(const Decimal&) const = default;  // NOLINT(modernize-use-nullptr)

 private:
  __extension__ using Units = __int128;
  static constexpr int decimals = 12;
  static constexpr Units one = 1'000'000'000'000;
  static constexpr Units too_large = one * one * 100'000'000;

  explicit Decimal(Units units) : units_(units) {}

  Units units_ = 0;
};

}  // namespace envrack::live
