// Takes a cell apart from the left.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "cells/numbers.hpp"

namespace envrack::files {

struct Digits {
  int value = 0;
  int count = 0;
};

/// What is left of a cell.
struct CellCursor {
  std::string_view rest;

  char peek(std::size_t ahead = 0) const { return ahead < rest.size() ? rest[ahead] : '\0'; }
  bool take(std::string_view text) {
    if (!rest.starts_with(text)) return false;
    rest.remove_prefix(text.size());
    return true;
  }
  bool take_any(std::string_view letters) {
    if (rest.empty() || std::find(letters.begin(), letters.end(), rest[0]) == letters.end()) {
      return false;
    }
    rest.remove_prefix(1);
    return true;
  }
  void skip_spaces() {
    while (take(" ") || take("\u00A0") || take("\u202F")) continue;
  }
  std::string_view word() const {
    std::size_t size = 0;
    while (is_letter(peek(size))) ++size;
    return rest.substr(0, size);
  }
  Digits digits(int most = 9) {
    Digits found;
    for (; found.count < most && is_digit(peek()); ++found.count, rest.remove_prefix(1)) {
      found.value = found.value * 10 + (rest[0] - '0');
    }
    return found;
  }
  /// Drops any digits past the ninth.
  std::int64_t billionths() {
    Digits found = digits();
    while (digits().count > 0) continue;
    for (; found.count < 9; ++found.count) found.value *= 10;
    return found.value;
  }
};

}  // namespace envrack::files
