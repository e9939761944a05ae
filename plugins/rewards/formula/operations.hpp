// The operators and functions of a formula. Each works on blocks of values at once.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace formula {

inline constexpr std::size_t block_size = 256;

struct alignas(64) Block {
  std::array<double, block_size> values;
};

struct Operation {
  /// A function's name starts with a letter. Any other is an operator's.
  std::string_view name;
  std::size_t arity;
  /// Replaces the first `count` values of arguments[0] with results. `vectors` changes no bit.
  void (*run)(std::uint32_t vectors, Block* arguments, std::size_t count);
  /// It takes any number of arguments, two at a time.
  bool folds = false;
};

std::span<const Operation> operations();

}  // namespace formula
