// A feature's windows of the last rows, normalised. All is computed once, and a step looks it up.
//
//   windows_ = Windows(setup, {.length = 32, .columns = {{"rsi", Normalization::zscore}}});
//   windows_.add({.known_at = ends, .columns = {rsi}});
//   void observe(const Lanes& lanes) const { windows_.observe(lanes); }
//
// To take up live rows in place, `extend` a Windows::Record within kit::precompute, and `show` it.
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

/// A feature's observation of the last rows. Call `add` for each symbol in the constructor.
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
    const std::size_t symbol = store_.symbols();
    extend(own_, symbol, std::move(rows));
    store_.set(symbol, own_.symbols_[symbol].frames, own_.symbols_[symbol].map);
  }

  /// The windows that have been computed. A copy costs the same however many rows there are.
  class Record {
    friend Windows;
    struct Symbol {
      detail::WindowFrames frames;
      detail::WindowMap map;
      WindowRows recent;  // What the windows of later rows reach back to.
    };
    std::vector<Symbol> symbols_;
  };

  /// Adds a symbol's new rows, which may be none, and the env's new bars. Returns false, and
  /// changes nothing, if a bar that is already in the record would have shown one of those rows.
  bool extend(Record& record, std::size_t symbol, WindowRows rows) const {
    if (rows.present.empty()) rows.present.assign(rows.known_at.size(), 1);
    rows.factors.resize(layout_.columns.size());
    if (symbol >= symbols() || !fits(rows)) {
      throw std::invalid_argument("the rows given to Windows do not fit its layout");
    }
    record.symbols_.resize(symbols());
    auto& [frames, map, recent] = record.symbols_[symbol];
    if (!rows.known_at.empty() && map.has_passed(clock_, rows.known_at[0])) return false;
    map.extend(clock_, rows.known_at, layout_.max_age,
               record.symbols_[symbol > 0 ? symbol - 1 : 0].map);
    const std::size_t old = recent.known_at.size();
    carry_over(recent, rows);
    detail::FrameMaker(std::move(rows), old, length()).add_to(frames, layout_.columns);
    return true;
  }

  /// In place of `add`. Every symbol of the record must have been extended to the env's last bar.
  void show(const Record& record) {
    for (const Record::Symbol& one : record.symbols_) {
      store_.set(store_.symbols(), one.frames, one.map);
    }
  }

  /// A `stride` other than 0 is that of ext/strided.h.
  void observe(const Lanes& lanes, std::size_t stride = 0) const {
    if (store_.symbols() != symbols()) throw std::logic_error("Windows lacks the rows of a symbol");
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

  /// Puts the recent rows before the new ones, and keeps those that are now recent.
  void carry_over(WindowRows& recent, WindowRows& rows) const {
    const auto for_each_array = [&](const auto& visit) {
      visit(recent.known_at, rows.known_at);
      visit(recent.present, rows.present);
      visit(recent.close, rows.close);
      for (std::size_t i = 0; i < layout_.columns.size(); ++i) {
        visit(recent.columns[i], rows.columns[i]);
        visit(recent.factors[i], rows.factors[i]);
      }
    };
    recent.columns.resize(layout_.columns.size());
    recent.factors.resize(layout_.columns.size());
    for_each_array([](auto& old, auto& all) { all.insert(all.begin(), old.begin(), old.end()); });

    std::size_t reach = length();
    for (const WindowColumn& column : layout_.columns) reach = std::max(reach, column.history());
    const std::size_t count = rows.known_at.size();
    // A log return reaches over a halt of any length, to the last row before it.
    std::size_t before_halt = count - std::min(count, reach);
    while (before_halt > 0 && rows.present[before_halt - 1] == 0) --before_halt;
    for_each_array([&](auto& old, const auto& all) {
      if (all.size() != count) return;
      old = detail::last_of(all, reach);
      if (before_halt > 0) old.insert(old.begin(), all[before_halt - 1]);
    });
  }

  WindowLayout layout_;
  std::span<const std::int64_t> clock_;
  detail::WindowStore store_;
  Record own_;
};

}  // namespace envrack::trading
