// Reads the bars at the scattered rows that lanes stand on.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <envrack/kit/gather.hpp>
#include <envrack/kit/vectors.hpp>

#ifdef __has_builtin
#if __has_builtin(__builtin_shufflevector)
#define HAS_SHUFFLES 1
#endif
#endif

namespace envrack::trading {

/// Side by side, so that a lane misses the cache once for the two.
struct Close {
  std::int64_t time;
  double price;
};

/// Copies `bytes` / 8 closes into two arrays. Each array gets one whole vector, since a vector that
/// is stored in pieces is slow to load again.
template <std::size_t bytes>
void gather_closes(const Close* closes, const std::int64_t* rows, std::int64_t* times,
                   double* prices) {
#ifdef HAS_SHUFFLES
  using Two [[gnu::vector_size(16), gnu::aligned(8), gnu::may_alias]] = std::int64_t;
  using Four [[gnu::vector_size(32), gnu::aligned(8), gnu::may_alias]] = std::int64_t;
  using Eight [[gnu::vector_size(64), gnu::aligned(8), gnu::may_alias]] = std::int64_t;
  const auto pair = [&](std::size_t i) { return *reinterpret_cast<const Two*>(closes + rows[i]); };
  if constexpr (bytes == 32 || bytes == 64) {
    const Four a = __builtin_shufflevector(pair(0), pair(2), 0, 1, 2, 3);
    const Four b = __builtin_shufflevector(pair(1), pair(3), 0, 1, 2, 3);
    if constexpr (bytes == 32) {
      *reinterpret_cast<Four*>(times) = __builtin_shufflevector(a, b, 0, 4, 2, 6);
      *reinterpret_cast<Four*>(prices) = __builtin_shufflevector(a, b, 1, 5, 3, 7);
    } else {
      const Four c = __builtin_shufflevector(pair(4), pair(6), 0, 1, 2, 3);
      const Four d = __builtin_shufflevector(pair(5), pair(7), 0, 1, 2, 3);
      const Eight even = __builtin_shufflevector(a, c, 0, 1, 2, 3, 4, 5, 6, 7);
      const Eight odd = __builtin_shufflevector(b, d, 0, 1, 2, 3, 4, 5, 6, 7);
      *reinterpret_cast<Eight*>(times) =
          __builtin_shufflevector(even, odd, 0, 8, 2, 10, 4, 12, 6, 14);
      *reinterpret_cast<Eight*>(prices) =
          __builtin_shufflevector(even, odd, 1, 9, 3, 11, 5, 13, 7, 15);
    }
    return;
  }
#endif
  for (std::size_t i = 0; i < bytes / 8; ++i) {
    times[i] = closes[rows[i]].time;
    prices[i] = closes[rows[i]].price;
  }
}

template <std::size_t vector_bytes>
void read_closes(const Close* closes, const std::int64_t* rows, std::size_t count,
                 std::int64_t* times, double* prices) {
  constexpr std::size_t width = vector_bytes / sizeof(double);
  constexpr std::size_t ahead = 128;
  for (std::size_t i = 0; i < std::min(ahead, count); ++i) kit::prefetch(closes + rows[i]);
  std::size_t i = 0;
  for (; i + width <= count; i += width) {
    const std::int64_t* later = rows + std::min(i + ahead, count - width);
    for (std::size_t k = 0; k < width; ++k) kit::prefetch(closes + later[k]);
    gather_closes<vector_bytes>(closes, rows + i, times + i, prices + i);
  }
  for (; i < count; ++i) gather_closes<8>(closes, rows + i, times + i, prices + i);
}

/// Copies rows of `width` values. A later lane's row is fetched meanwhile.
template <std::size_t vector_bytes, class T>
void read_rows(const T* table, std::size_t width, const std::int64_t* rows, std::size_t count,
               T* out) {
  constexpr std::size_t line = 64 / sizeof(T);
  const std::size_t ahead = std::max<std::size_t>(128 / (width / line + 2), 1);
  for (std::size_t i = 0; i < count + ahead; ++i) {
    if (i < count) {
      const T* later = table + rows[i] * width;
      for (std::size_t k = 0; k + 1 < width; k += line) kit::prefetch(later + k);
      kit::prefetch(later + width - 1);
    }
    if (i < ahead) continue;
    const std::size_t lane = i - ahead;
    kit::copy_row<vector_bytes>(out + lane * width, table + rows[lane] * width, width * sizeof(T));
  }
}

}  // namespace envrack::trading
