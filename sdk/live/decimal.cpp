#include <envrack/live/decimal.hpp>

#include <algorithm>
#include <array>
#include <charconv>

#include <envrack/live/faults.hpp>

namespace envrack::live {

std::optional<Decimal> Decimal::parse(std::string_view text) {
  const bool negative = text.starts_with('-');
  if (negative) text.remove_prefix(1);
  int exponent = 0;
  if (const std::size_t at = text.find_first_of("eE"); at != std::string_view::npos) {
    std::string_view power = text.substr(at + 1);
    if (power.starts_with('+')) power.remove_prefix(1);
    const auto read = std::from_chars(power.begin(), power.end(), exponent);
    if (read.ec != std::errc() || read.ptr != power.end()) return std::nullopt;
    text = text.substr(0, at);
  }
  const std::size_t point = std::min(text.find('.'), text.size());
  std::string digits(text);
  digits.erase(point, 1);
  if (digits.empty() || digits.size() > 400 || exponent < -400 || exponent > 400 ||
      digits.find_first_not_of("0123456789") != std::string::npos) {
    return std::nullopt;
  }
  digits.resize(std::max(static_cast<int>(point) + exponent + decimals, 0), '0');
  Units units = 0;
  for (const char digit : digits) {
    units = units * 10 + (digit - '0');
    if (units >= too_large) return std::nullopt;
  }
  return Decimal(negative ? -units : units);
}

Decimal Decimal::of(double value) {
  std::array<char, 40> buffer{};
  char* first = buffer.data();
  const char* end =
      std::to_chars(first, first + buffer.size(), value, std::chars_format::scientific, 14).ptr;
  const std::string_view text(first, static_cast<std::size_t>(end - first));
  if (const auto exact = parse(text)) return *exact;
  throw Halt("the amount " + std::string(text) + " is out of range");
}

double Decimal::number() const {
  const std::string digits = text();
  double value = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), value);
  return value;
}

std::string Decimal::text() const {
  std::string digits;
  for (Units rest = units_ < 0 ? -units_ : units_; rest > 0 || digits.size() <= decimals;
       rest /= 10) {
    digits.insert(digits.begin(), static_cast<char>('0' + rest % 10));
  }
  digits.insert(digits.size() - decimals, ".");
  digits.erase(digits.find_last_not_of('0') + 1);
  if (digits.back() == '.') digits.pop_back();
  return units_ < 0 ? "-" + digits : digits;
}

Decimal Decimal::floor(Decimal step) const {
  if (!step.positive()) return *this;
  const Units rest = units_ % step.units_;
  return Decimal(units_ - rest - (rest < 0 ? step.units_ : 0));
}

Decimal Decimal::operator*(Decimal other) const {
  if (const double size = number() * other.number(); size >= 1e20 || size <= -1e20) {
    throw Halt("the amount " + text() + " x " + other.text() + " is out of range");
  }
  const Units fraction = other.units_ % one;
  return Decimal(units_ * (other.units_ / one) + units_ / one * fraction +
                 units_ % one * fraction / one);
}

}  // namespace envrack::live
