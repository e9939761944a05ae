// Reading a table at the scattered rows that lanes stand on.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "vectors.hpp"

namespace envrack::kit {

/// Whether least <= row < end for each of `count` rows. It has no branch, so it vectorises.
inline bool rows_within(const std::int64_t* rows, std::size_t count, std::size_t least,
                        std::size_t end) {
  std::uint64_t signs = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const auto row = static_cast<std::uint64_t>(rows[i]);
    signs |= (row - least) | (end - 1 - row);
  }
  return signs >> 63U == 0;
}

/// Copies `size` bytes, as memcpy does. It is for short rows, where a call would cost more than the
/// copy. `bytes` is the size of a vector, as kit::run_at_width gives it.
template <std::size_t bytes>
void copy_row(void* to, const void* from, std::size_t size) {
  if (size < bytes) {
    if constexpr (bytes > 1) copy_row<bytes / 2>(to, from, size);
    return;
  }
  const auto move = [=](std::size_t at) {
#ifdef __GNUC__
    // GCC splits a memcpy into 16-byte moves, whatever the CPU has.
    using Vector [[gnu::vector_size(bytes), gnu::aligned(1), gnu::may_alias]] = char;
    *reinterpret_cast<Vector*>(static_cast<char*>(to) + at) =
        *reinterpret_cast<const Vector*>(static_cast<const char*>(from) + at);
#else
    std::memcpy(static_cast<char*>(to) + at, static_cast<const char*>(from) + at, bytes);
#endif
  };
  for (std::size_t at = 0; at + bytes < size; at += bytes) move(at);
  move(size - bytes);  // It overlaps the one before it, and leaves no tail.
}

}  // namespace envrack::kit
