// Copies windows from scattered rows to one array. Lanes stand at unrelated rows, which the CPU
// cannot foresee, so a later window is fetched while this one is copied.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>

#include "../../kit/vectors.hpp"

namespace envrack::detail {

/// Windows that follow each other in `out`, with a gap after each lane's.
struct WindowBatch {
  std::size_t count;
  std::size_t columns;
  std::size_t size;  // Values a window.
  float* out;
  std::size_t in_lane;  // Windows a lane.
  std::size_t gap;
  std::size_t placed = 0;  // Of this lane's.

  /// Where the next window goes.
  float* place() {
    if (placed == in_lane) {
      out += in_lane * size + gap;
      placed = 0;
    }
    return out + size * placed++;
  }
};

/// How many windows of `bytes` make about so many cache lines.
inline std::size_t windows_in(std::size_t lines, std::size_t bytes) {
  return std::max<std::size_t>(lines / (bytes / 64 + 1), 2);
}

#ifdef __GNUC__
template <class T, std::size_t width>
struct VectorOf {
  // NOLINTNEXTLINE(modernize-use-using): GCC drops the attributes of a dependent alias.
  typedef T Type __attribute__((vector_size(width * sizeof(T)), aligned(sizeof(T))));
};
#endif

template <std::size_t width>
void copy_vector(const float* from, float* to) {
#ifdef __GNUC__
  // GCC splits a memcpy into 16-byte moves, whatever the CPU has.
  using Vector = typename VectorOf<float, width>::Type;
  *reinterpret_cast<Vector*>(to) = *reinterpret_cast<const Vector*>(from);
#else
  std::memcpy(to, from, width * sizeof(float));
#endif
}

/// The last vector overlaps the one before it, and leaves no tail.
template <std::size_t width>
void copy_windows(const float* const* windows, WindowBatch batch) {
  if constexpr (width > 1) {
    if (batch.size < width) return copy_windows<width / 2>(windows, batch);
  }
  constexpr std::size_t line = 64 / sizeof(float);
  const std::size_t last = batch.size - width;
  const std::size_t ahead = windows_in(64, batch.size * sizeof(float));
  for (std::size_t window = 0; window < batch.count; ++window) {
    const float* from = windows[window];
    const float* later = windows[std::min(window + ahead, batch.count - 1)];
    float* to = batch.place();
    std::size_t i = 0;
    for (; i + 2 * line <= batch.size; i += 2 * line) {
      kit::prefetch(later + i);
      kit::prefetch(later + i + line);
      for (std::size_t k = 0; k < 2 * line; k += width) {
        copy_vector<width>(from + i + k, to + i + k);
      }
    }
    kit::prefetch(later + batch.size - 1);
    if (i == batch.size) continue;
    kit::prefetch(later + i);
    kit::prefetch(later + (i + batch.size) / 2);
    for (; i < last; i += width) copy_vector<width>(from + i, to + i);
    copy_vector<width>(from + last, to + last);
  }
}

}  // namespace envrack::detail
