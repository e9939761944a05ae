// Reading a table at the scattered rows that lanes stand on.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "vectors.hpp"

#if defined(ENVRACK_DETAIL_WIDE_VECTORS) && defined(__has_builtin)
#if __has_builtin(__builtin_shufflevector)
#define ENVRACK_DETAIL_SHUFFLES 1
#endif
#endif

namespace envrack::kit {

/// Whether least <= row < end for each of `count` rows.
inline bool rows_within(const std::int64_t* rows, std::size_t count, std::size_t least,
                        std::size_t end) {
  std::uint64_t signs = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const auto row = static_cast<std::uint64_t>(rows[i]);
    signs |= (row - least) | (end - 1 - row);
  }
  return signs >> 63U == 0;
}

/// A memcpy for a row of a few vectors of `bytes`, where a call would cost more than the copy. The
/// last vector overlaps the one before it, and leaves no tail.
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
  move(size - bytes);
}

/// Copies two neighbouring fields of bytes / 8 records into two arrays. `offset` is that of the
/// first field. Each array gets one whole vector, since a vector that is stored in pieces is slow
/// to load again.
template <std::size_t bytes, std::size_t offset, class Record, class Left, class Right>
void gather_pairs(const Record* table, const std::int64_t* rows, Left* left, Right* right) {
  static_assert(sizeof(Left) == 8 && sizeof(Right) == 8 && offset + 16 <= sizeof(Record));
  const auto at = [&](std::size_t i) {
    return reinterpret_cast<const char*>(table + rows[i]) + offset;
  };
#ifdef ENVRACK_DETAIL_SHUFFLES
  using Two [[gnu::vector_size(16), gnu::aligned(8), gnu::may_alias]] = std::int64_t;
  using Four [[gnu::vector_size(32), gnu::aligned(8), gnu::may_alias]] = std::int64_t;
  using Eight [[gnu::vector_size(64), gnu::aligned(8), gnu::may_alias]] = std::int64_t;
  const auto pair = [&](std::size_t i) { return *reinterpret_cast<const Two*>(at(i)); };
  if constexpr (bytes == 32 || bytes == 64) {
    const Four a = __builtin_shufflevector(pair(0), pair(2), 0, 1, 2, 3);
    const Four b = __builtin_shufflevector(pair(1), pair(3), 0, 1, 2, 3);
    if constexpr (bytes == 32) {
      *reinterpret_cast<Four*>(left) = __builtin_shufflevector(a, b, 0, 4, 2, 6);
      *reinterpret_cast<Four*>(right) = __builtin_shufflevector(a, b, 1, 5, 3, 7);
    } else {
      const Four c = __builtin_shufflevector(pair(4), pair(6), 0, 1, 2, 3);
      const Four d = __builtin_shufflevector(pair(5), pair(7), 0, 1, 2, 3);
      const Eight even = __builtin_shufflevector(a, c, 0, 1, 2, 3, 4, 5, 6, 7);
      const Eight odd = __builtin_shufflevector(b, d, 0, 1, 2, 3, 4, 5, 6, 7);
      *reinterpret_cast<Eight*>(left) =
          __builtin_shufflevector(even, odd, 0, 8, 2, 10, 4, 12, 6, 14);
      *reinterpret_cast<Eight*>(right) =
          __builtin_shufflevector(even, odd, 1, 9, 3, 11, 5, 13, 7, 15);
    }
    return;
  }
#endif
  for (std::size_t i = 0; i < bytes / 8; ++i) {
    std::memcpy(left + i, at(i), 8);
    std::memcpy(right + i, at(i) + 8, 8);
  }
}

}  // namespace envrack::kit
