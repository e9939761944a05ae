// Shows windows as (value - centre) x scale. Each value is computed alone, so the bits are the same
// for every vector width.
#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>

#include "window_copy.hpp"

#if defined(__GNUC__) && defined(__has_builtin)
#if __has_builtin(__builtin_shufflevector)
#define ENVRACK_DETAIL_SCALES_VECTORS 1
#endif
#endif

namespace envrack::detail {

/// The most values in a vector. So many more must be readable after the last scaling.
inline constexpr std::size_t widest_scaling = 8;

struct ScaledWindows {
  const double* const* values;
  const double* const* scalings;  // Each column's centre, and then each one's scale.
};

inline void scale_singly(const ScaledWindows windows, WindowBatch batch) {
  for (std::size_t window = 0; window < batch.count; ++window) {
    float* to = batch.place();
    const double* centre = windows.scalings[window];
    for (std::size_t row = 0; row < batch.size; row += batch.columns) {
      for (std::size_t i = 0; i < batch.columns; ++i) {
        *to++ = static_cast<float>((windows.values[window][row + i] - centre[i]) *
                                   centre[batch.columns + i]);
      }
    }
  }
}

#ifdef ENVRACK_DETAIL_SCALES_VECTORS

template <std::size_t width>
struct Scaler {
  using Wide = typename VectorOf<double, width>::Type;
  using Narrow = typename VectorOf<float, width>::Type;

  Wide centre, scale;

  /// It may reach into a scaling that another thread is appending, whose values it never uses.
  [[gnu::no_sanitize_thread]] void load(const double* centres, const double* scales) {
    centre = *reinterpret_cast<const Wide*>(centres);
    scale = *reinterpret_cast<const Wide*>(scales);
  }

  /// Of a column, in a vector that starts at column `skipped` and then one that starts at 0.
  static constexpr std::size_t place(std::size_t columns, std::size_t column, std::size_t skipped) {
    return column < columns ? column - skipped : width + column % columns;
  }

  /// From column `first` on, going round to column 0 after the last.
  template <std::size_t columns, std::size_t first, std::size_t... k>
  void load_round(const double* scaling, std::index_sequence<k...> /*places*/) {
    Scaler head, rest;
    constexpr std::size_t skipped = columns <= width ? 0 : first;
    head.load(scaling + skipped, scaling + columns + skipped);
    rest.load(scaling, scaling + columns);
    centre =
        __builtin_shufflevector(head.centre, rest.centre, place(columns, first + k, skipped)...);
    scale = __builtin_shufflevector(head.scale, rest.scale, place(columns, first + k, skipped)...);
  }

  void apply(const double* from, float* to) const {
    *reinterpret_cast<Narrow*>(to) =
        __builtin_convertvector((*reinterpret_cast<const Wide*>(from) - centre) * scale, Narrow);
  }
};

/// Calls `scale(values, scaling, later values, out)` for each window. It loads `reach` values of a
/// scaling, and would wait even for those that it does not use.
template <class Scale>
void for_each_window(const ScaledWindows windows, WindowBatch batch, std::size_t reach,
                     const Scale& scale) {
  const std::size_t ahead = windows_in(112, batch.size * sizeof(double));
  for (std::size_t window = 0; window < batch.count; ++window) {
    const std::size_t later = std::min(window + ahead, batch.count - 1);
    // Only one window reads a scaling, so it is seldom near. Bring it to the second cache early.
    const double* latest = windows.scalings[std::min(window + 3 * ahead, batch.count - 1)];
    for (std::size_t i = 0; i < reach + 7; i += 8) {
      __builtin_prefetch(latest + std::min(i, reach - 1), 0, 1);
      kit::prefetch(windows.scalings[later] + std::min(i, reach - 1));
    }
    kit::prefetch(windows.values[later] + batch.size - 1);
    scale(windows.values[window], windows.scalings[window], windows.values[later], batch.place());
  }
}

/// For rows that are shorter than a vector. `width` rows fill as many vectors as there are columns,
/// so the scalings repeat, and stay in registers. The last rows overlap those before them.
template <std::size_t width, std::size_t... vector>
void scale_short_rows(const ScaledWindows windows, const WindowBatch batch,
                      std::index_sequence<vector...> vectors) {
  constexpr std::size_t columns = sizeof...(vector);
  constexpr std::size_t run = width * columns;
  if (batch.size < run) {
    if constexpr (width > 2) return scale_short_rows<width / 2>(windows, batch, vectors);
    return scale_singly(windows, batch);
  }
  const std::size_t last = batch.size - run;
  const auto scale = [&](const double* from, const double* scaling, const double* later,
                         float* to) {
    Scaler<width> each[columns];  // NOLINT(modernize-avoid-c-arrays)
    (each[vector].template load_round<columns, vector * width % columns>(
         scaling, std::make_index_sequence<width>()),
     ...);
    for (std::size_t i = 0;; i = std::min(i + run, last)) {
      for (std::size_t k = 0; k < run; k += 8) kit::prefetch(later + i + k);
      (each[vector].apply(from + i + vector * width, to + i + vector * width), ...);
      if (i == last) break;
    }
  };
  for_each_window(windows, batch, (columns <= width ? columns : 2 * columns - 1) + width, scale);
}

/// The last vector of a row overlaps the one before it.
template <std::size_t width>
void scale_long_rows(const ScaledWindows windows, const WindowBatch batch) {
  const std::size_t last = batch.columns - width;
  const auto scale = [&](const double* from, const double* scaling, const double* later,
                         float* to) {
    for (std::size_t i = 0;; i = std::min(i + width, last)) {
      Scaler<width> scaler;
      scaler.load(scaling + i, scaling + batch.columns + i);
      for (std::size_t at = i; at < batch.size; at += batch.columns) {
        kit::prefetch(later + at);
        scaler.apply(from + at, to + at);
      }
      if (i == last) break;
    }
  };
  for_each_window(windows, batch, 2 * batch.columns, scale);
}

template <std::size_t width, std::size_t columns = 1>
void scale_windows(const ScaledWindows windows, const WindowBatch batch) {
  if constexpr (columns > widest_scaling) {
    scale_long_rows<width>(windows, batch);
  } else if (batch.columns == columns) {
    scale_short_rows<width>(windows, batch, std::make_index_sequence<columns>());
  } else {
    scale_windows<width, columns + 1>(windows, batch);
  }
}

#else

template <std::size_t width>
void scale_windows(const ScaledWindows windows, const WindowBatch batch) {
  scale_singly(windows, batch);
}

#endif

}  // namespace envrack::detail
