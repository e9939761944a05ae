#include "lookup.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <envrack/kit/gather.hpp>
#include <envrack/kit/time.hpp>
#include <envrack/kit/vectors.hpp>
#include <envrack/trading/bars.hpp>
#include <limits>
#include <utility>

namespace envrack::market {
namespace {

using kit::prefetch;

constexpr std::size_t lanes_at_once = 1024;
constexpr std::size_t lines_ahead = 64;
constexpr std::size_t most_scaled_at_once = 8;

/// The windows of one symbol for some lanes.
struct Batch {
  const std::uint32_t* rows;
  std::size_t lanes;
  std::size_t columns;
  std::size_t window;
  float* out;
  std::size_t out_stride;
};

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

/// Lanes stand at unrelated rows, which the CPU cannot foresee, so a later lane's window is fetched
/// while this one is copied. The last vector overlaps the one before it, and leaves no tail.
template <std::size_t width>
void copy_windows(const float* table, const Batch batch) {
  if constexpr (width > 1) {
    if (batch.window < width) return copy_windows<width / 2>(table, batch);
  }
  constexpr std::size_t line = 64 / sizeof(float);
  const std::size_t last = batch.window - width;
  const std::size_t lanes_ahead = std::max<std::size_t>(lines_ahead / (batch.window / line + 1), 2);
  for (std::size_t lane = 0; lane < batch.lanes; ++lane) {
    const float* from = table + batch.rows[lane] * batch.columns;
    const float* later =
        table + batch.rows[std::min(lane + lanes_ahead, batch.lanes - 1)] * batch.columns;
    float* to = batch.out + lane * batch.out_stride;
    std::size_t i = 0;
    for (; i + 2 * line <= batch.window; i += 2 * line) {
      prefetch(later + i);
      prefetch(later + i + line);
      for (std::size_t k = 0; k < 2 * line; k += width)
        copy_vector<width>(from + i + k, to + i + k);
    }
    prefetch(later + batch.window - 1);
    if (i == batch.window) continue;
    prefetch(later + i);
    prefetch(later + (i + batch.window) / 2);
    for (; i < last; i += width) copy_vector<width>(from + i, to + i);
    copy_vector<width>(from + last, to + last);
  }
}

template <std::size_t width>
void scale_vector(const double* from, const double* centre, const double* scale, float* to) {
#ifdef __GNUC__
  if constexpr (width > 1) {
    using Wide = typename VectorOf<double, width>::Type;
    using Narrow = typename VectorOf<float, width>::Type;
    const Narrow value = __builtin_convertvector(
        (*reinterpret_cast<const Wide*>(from) - *reinterpret_cast<const Wide*>(centre)) *
            *reinterpret_cast<const Wide*>(scale),
        Narrow);
    *reinterpret_cast<Narrow*>(to) = value == value ? value : Narrow{};  // NOLINT: NaN differs.
    return;
  }
#endif
  for (std::size_t i = 0; i < width; ++i) {
    const double value = (from[i] - centre[i]) * scale[i];
    to[i] = static_cast<float>(std::isnan(value) ? 0 : value);
  }
}

/// Rows are scaled in whole vectors, from the last columns to the first and from the first row on,
/// so that what spills over the end of a row is overwritten.
template <std::size_t width>
void scale_windows(const Frames& frames, const Batch batch) {
  const std::size_t columns = batch.columns;
  const std::size_t vectors = (columns + width - 1) / width;
  std::size_t whole = batch.window;  // The rows from here on have no room to spill into.
  while (whole > 0 && whole - columns + vectors * width > batch.window) whole -= columns;
  for (std::size_t lane = 0; lane < batch.lanes; ++lane) {
    const double* from = frames.values.data() + batch.rows[lane] * columns;
    const double* centre = frames.scalings.data() + batch.rows[lane] * columns * 2;
    const double* scale = centre + columns;
    float* to = batch.out + lane * batch.out_stride;
    const std::size_t later = batch.rows[std::min(lane + 2, batch.lanes - 1)] * columns;
    const double* later_values = frames.values.data() + later;
    prefetch(&frames.scalings[later * 2]);
    prefetch(&frames.scalings[later * 2 + 2 * columns - 1]);
    for (std::size_t vector = vectors; vector-- > 0;) {
      const std::size_t first = vector * width;
      for (std::size_t i = first; i < whole; i += columns) {
        prefetch(later_values + i);
        scale_vector<width>(from + i, centre + first, scale + first, to + i);
      }
    }
    for (std::size_t row = whole; row < batch.window; row += columns) {
      for (std::size_t i = 0; i < columns; ++i) {
        scale_vector<1>(from + row + i, centre + i, scale + i, to + row + i);
      }
    }
  }
}

bool counts_up(const RowCounts& counts) {
  for (std::size_t bar = 0; bar < counts.size(); ++bar) {
    if (counts[bar] != counts[0] + bar) return false;
  }
  return true;
}

}  // namespace

void Lookup::declare(Setup& setup, const std::string& description,
                     const std::vector<std::string>& symbols, std::size_t length,
                     const std::vector<std::string>& columns, std::uint32_t more_flags) {
  Signal signal{.description = description, .flags = flags::finite | more_flags};
  const auto add_axis = [&](std::size_t size, const std::vector<std::string>& labels) {
    if (size == 0) return;
    signal.shape.push_back(size);
    signal.labels.push_back(labels);
  };
  add_axis(symbols.size(), symbols);
  add_axis(length, {});
  add_axis(columns.size(), columns);
  out_ = setup.observation(signal);
  bar_ = setup.input<std::int64_t>("bar");
  columns_ = columns.size();
  window_ = std::max<std::size_t>(length, 1) * columns_;
}

void Lookup::add(Frames frames, RowCounts counts) {
  if (counts.empty()) counts.push_back(0);
  bars_ = counts.size();
  const std::size_t shift = counts[0];
  if (counts_up(counts)) counts = RowCounts();
  if (maps_.empty() || maps_.back() != counts) maps_.push_back(std::move(counts));
  if (!frames.scalings.empty())
    frames.scalings.resize(frames.scalings.size() + most_scaled_at_once);
  parts_.push_back({std::move(frames), maps_.size() - 1, shift});
}

void Lookup::add_by_bar(std::vector<float> rows, std::size_t symbols) {
  window_ = columns_ *= symbols;
  if (rows.empty()) rows.resize(columns_);
  bars_ = rows.size() / columns_;
  maps_.resize(1);
  parts_.push_back({{std::move(rows), {}, {}}, 0, 0});
}

void Lookup::find_rows(const Part& part, const std::int64_t* bars, std::size_t count,
                       std::uint32_t* rows) const {
  const RowCounts& map = maps_[part.map];
  const auto shift = static_cast<std::uint32_t>(map.empty() ? part.shift : 0);
  for (std::size_t i = 0; i < count; ++i) rows[i] = static_cast<std::uint32_t>(bars[i]) + shift;
  if (map.empty()) return;
  for (std::size_t i = 0; i < count; ++i) rows[i] = map[rows[i]];
}

void Lookup::observe(const Lanes& lanes) const {
  const std::size_t stride = window_ * parts_.size();
  const std::size_t stop = lanes.first() + lanes.size();
  const std::int64_t* bars = lanes[bar_];
  bool within = false;
  kit::run_at_width(lanes.raw().vectors, [&](auto vector_bytes) {
    within = kit::rows_within(bars + lanes.first(), lanes.size(), 0, bars_);
    std::array<std::uint32_t, lanes_at_once> rows;
    for (std::size_t first = lanes.first(); within && first < stop; first += lanes_at_once) {
      Batch batch{rows.data(), std::min(lanes_at_once, stop - first), columns_,
                  window_,     lanes[out_] + first * stride,          stride};
      for (const Part& part : parts_) {
        find_rows(part, bars + first, batch.lanes, rows.data());
        if (part.frames.plain.empty()) {
          scale_windows<vector_bytes / sizeof(double)>(part.frames, batch);
        } else {
          copy_windows<vector_bytes / sizeof(float)>(part.frames.plain.data(), batch);
        }
        batch.out += window_;
      }
    }
  });
  if (within) return;
  for (const std::size_t lane : lanes) trading::bar_row(lanes, bar_, lane, bars_);
}

float narrow(double value, const std::string& column, std::int64_t time) {
  if (std::abs(value) <= std::numeric_limits<float>::max()) return static_cast<float>(value);
  throw Refusal(kit::concat("'", column, "' is ", value, " at ", kit::format_time(time),
                            ", which an observation's float32 cannot hold; rescale the data"));
}

}  // namespace envrack::market
