// Describing and reading the parameters that several components have.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <optional>

#include "../value.hpp"

namespace envrack::kit {

/// Joins the pieces of a schema into one string. Each is a literal, or was joined itself.
template <class... Pieces>
constexpr auto join_schema(const Pieces&... pieces) {
  std::array<char, (sizeof(Pieces) + ...)> text{};
  std::size_t at = 0;
  for (const char* piece : {std::data(pieces)...}) {
    while (*piece != '\0') text[at++] = *piece++;
  }
  return text;
}

inline double number_or(const Value& value, double otherwise) {
  return value.exists() ? value.number() : otherwise;
}

inline bool boolean_or(const Value& value, bool otherwise) {
  return value.exists() ? value.boolean() : otherwise;
}

inline std::optional<std::int64_t> optional_duration(const Value& value) {
  return value.exists() ? std::optional(value.duration()) : std::nullopt;
}

}  // namespace envrack::kit
