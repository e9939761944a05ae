// A feature's windows of the last rows, normalised. All is computed once, and a step looks it up.
//
//   windows_ = Windows(setup, {.length = 32, .columns = {{"rsi", Normalization::zscore}}});
//   windows_.add({.known_at = ends, .columns = {rsi}});
//   void observe(const Lanes& lanes) const { windows_.observe(lanes); }
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "detail/frame_maker.hpp"
#include "normalization.hpp"
#include "side_table.hpp"

namespace envrack::trading {

/// The observation is symbols x length x columns.
struct WindowLayout {
  std::string description{};
  std::vector<std::string> symbols{};  // None stands for one, with no such axis.
  std::size_t length = 0;              // 0 shows the newest row, with no such axis.
  std::vector<WindowColumn> columns{};
  /// A window whose last row has been known for longer shows zeros.
  std::optional<std::int64_t> max_age{};
  std::uint32_t flags = 0;  // Such as flags::level_free.
};

class Windows {
 public:
  Windows() = default;
  /// Declares the feature's observation. Its warm-up is the caller's to state.
  Windows(Setup& setup, WindowLayout layout)
      : layout_(std::move(layout)),
        clock_(execution_bars(setup).known_at()),
        store_(setup, signal(), length(), layout_.columns.size()) {}

  /// Takes each symbol's rows in turn. At a bar's end, a window ends with the newest row known.
  void add(WindowRows rows) {
    if (rows.present.empty()) rows.present.assign(rows.known_at.size(), 1);
    rows.factors.resize(layout_.columns.size());
    if (++added_ > symbols() || !fits(rows)) {
      throw std::invalid_argument("the rows given to Windows do not fit its layout");
    }
    std::vector<std::uint32_t> known = rows_by_bar(rows.known_at);
    store_.add(detail::FrameMaker(std::move(rows), length()).make(layout_.columns),
               std::move(known));
  }

  /// A `stride` other than 0 is that of ext/spaced.h.
  void observe(const Lanes& lanes, std::size_t stride = 0) const {
    if (added_ != symbols()) throw std::logic_error("Windows lacks the rows of a symbol");
    store_.observe(lanes, stride);
  }

 private:
  std::size_t length() const { return std::max<std::size_t>(layout_.length, 1); }
  std::size_t symbols() const { return std::max<std::size_t>(layout_.symbols.size(), 1); }

  Signal signal() const {
    Signal signal{.description = layout_.description, .flags = layout_.flags};
    const auto add_axis = [&](std::size_t size, const std::vector<std::string>& labels) {
      signal.shape.push_back(size);
      signal.labels.push_back(labels);
    };
    if (!layout_.symbols.empty()) add_axis(layout_.symbols.size(), layout_.symbols);
    if (layout_.length > 0) add_axis(layout_.length, {});
    add_axis(layout_.columns.size(), {});
    for (const WindowColumn& column : layout_.columns) signal.labels.back().push_back(column.name);
    return signal;
  }

  bool fits(const WindowRows& rows) const {
    const std::size_t count = rows.known_at.size();
    bool fits = count < UINT32_MAX && rows.present.size() == count &&
                rows.columns.size() == layout_.columns.size() &&
                std::is_sorted(rows.known_at.begin(), rows.known_at.end());
    for (std::size_t i = 0; fits && i < layout_.columns.size(); ++i) {
      const WindowColumn& column = layout_.columns[i];
      fits = rows.columns[i].size() == count && column.lookback > 0 &&
             (!column.needs_close() || rows.close.size() == count) &&
             (!column.rebased || rows.factors[i].size() == count);
    }
    return fits;
  }

  std::vector<std::uint32_t> rows_by_bar(const std::vector<std::int64_t>& known_at) const {
    std::vector<std::uint32_t> counts;
    counts.reserve(clock_.size());
    std::uint32_t known = 0;
    for (const std::int64_t time : clock_) {
      while (known < known_at.size() && known_at[known] <= time) ++known;
      const bool stale = known > 0 && is_stale(known_at[known - 1], time, layout_.max_age);
      counts.push_back(stale ? 0 : known);
    }
    return counts;
  }

  WindowLayout layout_;
  std::span<const std::int64_t> clock_;
  detail::WindowStore store_;
  std::size_t added_ = 0;
};

}  // namespace envrack::trading
