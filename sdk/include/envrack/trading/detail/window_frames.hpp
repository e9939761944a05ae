// One symbol's frames (the rows of all its windows), and which window shows at each bar. Both
// only ever gain at their ends.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <optional>
#include <span>
#include <vector>

#include "../../kit/growing_array.hpp"
#include "../side_table.hpp"

namespace envrack::detail {

/// One symbol's rows, after `length` empty ones. So the window that ends with the n-th real row
/// starts at row n, and a lane with too little history reads nothing but emptiness.
struct WindowFrames {
  kit::GrowingArray<float> plain{};
  /// Instead of `plain`, where the result depends on the window. Row n of `scalings` is window n's.
  /// NaN in either shows as 0.
  kit::GrowingArray<double> values{};
  kit::GrowingArray<double> scalings{};
  kit::GrowingArray<Flag>
      gaps{};  // Whether a window may scale to NaN. It ends with the last that may.

  /// Looks at the rows that have come since the last call.
  void find_gaps(std::size_t length, std::size_t columns) {
    const auto doubtful = [](const double* first, std::size_t count) {
      return std::any_of(first, first + count, [](double x) { return !(std::abs(x) < 1e300); });
    };
    for (; rows_seen < values.size() / columns; ++rows_seen) {
      whole_rows = doubtful(&values[rows_seen * columns], columns) ? 0 : whole_rows + 1;
      if (rows_seen + 1 < length) continue;
      const std::size_t window = rows_seen + 1 - length;
      if (whole_rows < length || doubtful(&scalings[window * 2 * columns], 2 * columns)) {
        gaps.append(window - gaps.size(), [](Flag*) {});
        gaps.push_back(1);
      }
    }
  }

  std::size_t rows_seen = 0;
  std::size_t whole_rows = 0;  // How many of the last of those have no gap.
};

/// The window to show at each bar.
class WindowMap {
 public:
  WindowMap() = default;
  /// Each bar shows the window of its own number.
  explicit WindowMap(std::size_t bars) : bars_(bars) {}

  std::size_t bars() const { return bars_; }
  /// Empty while each bar shows the window after the last bar's, from `shift()` on.
  const kit::GrowingArray<std::uint32_t>& windows() const { return windows_; }
  std::size_t shift() const { return shift_; }

  /// Whether a row that is known then would have been shown at one of the bars.
  bool has_passed(std::span<const std::int64_t> clock, std::int64_t known_at) const {
    return bars_ > 0 && known_at <= clock[bars_ - 1];
  }

  /// Takes new rows, and goes on to the end of the clock. It shares the memory of `other` for as
  /// long as the two agree.
  void extend(std::span<const std::int64_t> clock, std::span<const std::int64_t> known_at,
              std::optional<std::int64_t> max_age, const WindowMap& other) {
    std::span<const std::int64_t> older(waiting_.begin() + first_waiting_, waiting_.end());
    std::vector<std::uint32_t> added;
    added.reserve(clock.size() - bars_);
    for (const std::int64_t time : clock.subspan(bars_)) {
      for (auto* rows : {&older, &known_at}) {
        for (; !rows->empty() && rows->front() <= time; *rows = rows->subspan(1), ++known_) {
          newest_ = rows->front();
        }
      }
      added.push_back(known_ > 0 && trading::is_stale(newest_, time, max_age) ? 0 : known_);
    }
    first_waiting_ = waiting_.size() - older.size();
    waiting_.append(known_at);
    append(added, other);
  }

 private:
  void append(const std::vector<std::uint32_t>& added, const WindowMap& other) {
    if (bars_ == 0 && !added.empty()) shift_ = added[0];
    std::size_t next = shift_ + bars_;
    const auto counts_up = [&](std::uint32_t window) { return window == next++; };
    if (windows_.empty() && !std::all_of(added.begin(), added.end(), counts_up)) {
      std::vector<std::uint32_t> all(bars_);
      std::iota(all.begin(), all.end(), static_cast<std::uint32_t>(shift_));
      all.insert(all.end(), added.begin(), added.end());
      windows_ = other.windows_.first(0);
      windows_.append(all);
    } else if (!windows_.empty()) {
      windows_.append(added);
    }
    bars_ += added.size();
  }

  std::size_t bars_ = 0;
  std::size_t shift_ = 0;
  kit::GrowingArray<std::uint32_t> windows_;
  std::uint32_t known_ = 0;                  // The rows that were known at the last bar...
  std::int64_t newest_ = 0;                  // ...and when the last of them was.
  kit::GrowingArray<std::int64_t> waiting_;  // When the others will be, from `first_waiting_` on.
  std::size_t first_waiting_ = 0;
};

}  // namespace envrack::detail
