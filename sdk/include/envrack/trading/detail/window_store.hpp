// Holds every window that a lane can come to see, so that a step only looks one up.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "../../kit/gather.hpp"
#include "../bars.hpp"
#include "window_frames.hpp"
#include "window_scale.hpp"

namespace envrack::detail {

static_assert(widest_scaling * sizeof(double) <= 64, "kit::GrowingArray leaves no more to read");

class WindowStore {
 public:
  WindowStore() = default;
  WindowStore(Setup& setup, Signal signal, std::size_t length, std::size_t columns)
      : columns_(columns), size_(length * columns) {
    signal.flags |= flags::finite;
    out_ = setup.observation(std::move(signal));
    bar_ = setup.input<std::int64_t>("bar");
  }

  std::size_t columns() const { return columns_; }

  /// Shows these as the symbol's, which is at most the next. All are plain, or none is.
  void set(std::size_t symbol, const WindowFrames& frames, const WindowMap& map) {
    bars_ = map.bars();
    parts_.resize(std::max(parts_.size(), symbol + 1));
    parts_[symbol] = {frames, map.windows(), map.shift()};
  }

  std::size_t symbols() const { return parts_.size(); }

  void observe(const Lanes& lanes, std::size_t stride) const {
    if (stride == 0) stride = size_ * parts_.size();
    const std::int64_t* bars = lanes[bar_] + lanes.first();
    float* out = lanes[out_] + lanes.first() * stride;
    bool within = false;
    kit::run_at_width(lanes.raw().vectors, [&](auto bytes) {
      within = kit::rows_within(bars, lanes.size(), 0, bars_);
      if (within && !parts_.empty()) show<bytes>(bars, lanes.size(), out, stride);
    });
    if (within) return;
    for (const std::size_t lane : lanes) trading::bar_row(lanes, bar_, lane, bars_);
  }

 private:
  static constexpr std::size_t at_once = 1024;

  struct SymbolWindows {
    WindowFrames frames;
    kit::GrowingArray<std::uint32_t> map;
    std::size_t shift = 0;  // Added to the bar where the map is empty.
  };

  /// Some symbols of some lanes.
  struct LaneBlock {
    const std::int64_t* bars;
    std::size_t lanes;
    const SymbolWindows* parts;
    std::size_t symbols;
  };

  /// Few windows have gaps, so this costs less than looking for NaN while scaling.
  void zero_gaps(const LaneBlock block, float* out, std::size_t stride) const {
    for (std::size_t symbol = 0; symbol < block.symbols; ++symbol) {
      const SymbolWindows& part = block.parts[symbol];
      const kit::GrowingArray<std::uint32_t>& map = part.map;
      const std::size_t end = part.frames.gaps.size();
      for (std::size_t i = 0; i < block.lanes; ++i) {
        const auto bar = static_cast<std::size_t>(block.bars[i]);
        const std::size_t window = map.empty() ? bar + part.shift : map[bar];
        if (window >= end || part.frames.gaps[window] == 0) continue;
        float* values = out + i * stride + symbol * size_;
        for (std::size_t k = 0; k < size_; ++k) values[k] = std::isnan(values[k]) ? 0 : values[k];
      }
    }
  }

  /// Where each window of a block begins in one array of its frames, lane by lane.
  template <class T>
  void locate(const LaneBlock block, kit::GrowingArray<T> WindowFrames::*array,
              std::size_t row_size, std::array<const T*, at_once>& starts) const {
    for (std::size_t symbol = 0; symbol < block.symbols; ++symbol) {
      const SymbolWindows& part = block.parts[symbol];
      const auto fill = [&](const T* first, const auto& row_of) {
        ENVRACK_INDEPENDENT
        for (std::size_t i = 0; i < block.lanes; ++i) {
          starts[i * block.symbols + symbol] = first + row_of(block.bars[i]) * row_size;
        }
      };
      const T* first = (part.frames.*array).data();
      if (part.map.empty()) {
        fill(first + part.shift * row_size,
             [](std::int64_t bar) { return static_cast<std::size_t>(bar); });
      } else {
        fill(first, [map = part.map.data()](std::int64_t bar) { return map[bar]; });
      }
    }
  }

  /// Writes `out` from end to end, which is far quicker than a symbol at a time.
  template <std::size_t bytes>
  void show(const std::int64_t* bars, std::size_t lanes, float* out, std::size_t stride) const {
    const std::size_t lanes_at_once = std::max<std::size_t>(at_once / parts_.size(), 1);
    for (std::size_t lane = 0; lane < lanes; lane += lanes_at_once) {
      for (std::size_t symbol = 0; symbol < parts_.size(); symbol += at_once) {
        const LaneBlock block{bars + lane, std::min(lanes_at_once, lanes - lane), &parts_[symbol],
                              std::min(at_once, parts_.size() - symbol)};
        const WindowBatch batch{
            block.lanes * block.symbols,          columns_,      size_,
            out + lane * stride + symbol * size_, block.symbols, stride - block.symbols * size_};
        if (parts_[0].frames.plain.empty()) {
          std::array<const double*, at_once> values, scalings;
          locate(block, &WindowFrames::values, columns_, values);
          locate(block, &WindowFrames::scalings, 2 * columns_, scalings);
          scale_windows<bytes / sizeof(double)>({values.data(), scalings.data()}, batch);
          zero_gaps(block, out + lane * stride + symbol * size_, stride);
        } else {
          std::array<const float*, at_once> plain;
          locate(block, &WindowFrames::plain, columns_, plain);
          copy_windows<bytes / sizeof(float)>(plain.data(), batch);
        }
      }
    }
  }

  Input<std::int64_t> bar_;
  Output<float> out_;
  std::size_t columns_ = 0;
  std::size_t size_ = 0;  // Values a symbol.
  std::size_t bars_ = 0;
  std::vector<SymbolWindows> parts_;
};

}  // namespace envrack::detail
