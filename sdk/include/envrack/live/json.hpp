// JSON that keeps its numbers as text. Whatever is missing or of another type throws Trouble, so a
// damaged reply never reads as a zero.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "decimal.hpp"

namespace envrack::live {

class Json {
 public:
  static Json parse(std::string_view text);

  bool is_null() const { return kind_ == Kind::null; }
  /// False for a member that is null.
  bool has(std::string_view key) const;
  const Json& operator[](std::string_view key) const;
  const Json& at(std::size_t index) const;
  const std::vector<Json>& items() const;
  const std::vector<Json>& members() const;
  const std::string& key() const { return key_; }

  /// These read a string or a number alike.
  const std::string& text() const;
  Decimal decimal() const;
  /// A decimal that may not be negative.
  Decimal amount() const;
  double number() const;
  std::int64_t integer() const;
  bool boolean() const;

 private:
  enum class Kind { null, boolean, scalar, list, object };
  class Builder;

  [[noreturn]] void refuse(const std::string& wanted) const;

  Kind kind_ = Kind::null;
  std::string key_;
  std::string text_;
  std::vector<Json> items_;
};

}  // namespace envrack::live
