// Shows windows as (value - centre) x scale, and 0 for NaN. Each value is computed alone, so the
// bits are the same for every vector width.
#pragma once

#include <algorithm>
#include <cmath>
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

inline void scale_singly(const ScaledWindows windows, const WindowBatch batch) {
  float* to = batch.out;
  for (std::size_t window = 0; window < batch.count; ++window) {
    const double* centre = windows.scalings[window];
    for (std::size_t row = 0; row < batch.size; row += batch.columns) {
      for (std::size_t i = 0; i < batch.columns; ++i) {
        const double value =
            (windows.values[window][row + i] - centre[i]) * centre[batch.columns + i];
        *to++ = static_cast<float>(std::isnan(value) ? 0 : value);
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

  void load(const double* centres, const double* scales) {
    centre = *reinterpret_cast<const Wide*>(centres);
    scale = *reinterpret_cast<const Wide*>(scales);
  }

  /// From column `first` on, going round to column 0 after the last.
  template <std::size_t columns, std::size_t first, std::size_t... k>
  void load_round(const double* scaling, std::index_sequence<k...> /*places*/) {
    Scaler head, rest;
    head.load(scaling + first, scaling + columns + first);
    rest.load(scaling, scaling + columns);
    centre = __builtin_shufflevector(head.centre, rest.centre,
                                     first + k < columns ? k : width + (first + k) % columns...);
    scale = __builtin_shufflevector(head.scale, rest.scale,
                                    first + k < columns ? k : width + (first + k) % columns...);
  }

  void apply(const double* from, float* to) const {
    const Narrow value =
        __builtin_convertvector((*reinterpret_cast<const Wide*>(from) - centre) * scale, Narrow);
    *reinterpret_cast<Narrow*>(to) = value == value ? value : Narrow{};  // NOLINT: NaN differs.
  }
};

/// Calls `scale(values, scaling, later values, out)` for each window.
template <class Scale>
void for_each_window(const ScaledWindows windows, const WindowBatch batch, const Scale& scale) {
  const std::size_t ahead = windows_ahead(batch.size * sizeof(double));
  for (std::size_t window = 0; window < batch.count; ++window) {
    const std::size_t later = std::min(window + ahead, batch.count - 1);
    for (std::size_t i = 0; i < 2 * batch.columns; i += 8)
      kit::prefetch(windows.scalings[later] + i);
    kit::prefetch(windows.scalings[later] + 2 * batch.columns - 1);
    kit::prefetch(windows.values[later] + batch.size - 1);
    scale(windows.values[window], windows.scalings[window], windows.values[later],
          batch.out + window * batch.size);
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
  for_each_window(windows, batch, scale);
}

/// The last vector of a row overlaps the one before it.
template <std::size_t width>
void scale_long_rows(const ScaledWindows windows, const WindowBatch batch) {
  const std::size_t last = batch.columns - width;
  const auto scale = [&](const double* from, const double* scaling, const double* later,
                         float* to) {
    for (std::size_t row = 0; row < batch.size; row += batch.columns) {
      for (std::size_t i = 0;; i = std::min(i + width, last)) {
        Scaler<width> scaler;
        scaler.load(scaling + i, scaling + batch.columns + i);
        kit::prefetch(later + row + i);
        scaler.apply(from + row + i, to + row + i);
        if (i == last) break;
      }
    }
  };
  for_each_window(windows, batch, scale);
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
