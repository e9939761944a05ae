// Describing and reading the parameters that several components have.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <initializer_list>
#include <string>
#include <vector>

#include "../../value.hpp"

namespace envrack::detail {

/// Joins the pieces of a schema into one string.
template <std::size_t... sizes>
constexpr auto joined(const char (&... pieces)[sizes]) {
  std::array<char, (sizes + ...)> text{};
  std::size_t at = 0;
  for (const char* piece : {pieces...}) {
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

/// A parameter that is one value for all symbols or an object with one for each: the value for
/// each symbol, which is absent if the parameter is. The object may name further symbols.
inline std::vector<Value> by_symbol(const Value& parameter,
                                    const std::vector<std::string>& symbols) {
  if (!parameter.is_object()) return {symbols.size(), parameter};
  std::vector<Value> values;
  for (const std::string& symbol : symbols) {
    values.push_back(parameter[symbol]);
    if (values.back().exists()) continue;
    std::string strays;
    for (const Value& member : parameter.items()) {
      if (std::find(symbols.begin(), symbols.end(), member.key()) != symbols.end()) continue;
      strays = ". It has an " + unknown_name("symbol", member.key(), symbols);
    }
    parameter.refuse(concat("it has nothing for the symbol '", symbol,
                            "'; give one value for all symbols, or one for each", strays));
  }
  return values;
}

}  // namespace envrack::detail
