// A column's values, bar by bar, as a search for leaks takes them.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace envrack::detail {

struct ColumnSamples {
  std::vector<std::size_t> rows;  // Of the newest bar that had ended. They rise.
  std::vector<double> levels, changes;

  std::size_t size() const { return rows.size(); }
  void add(std::size_t row, double level, double change) {
    rows.push_back(row);
    levels.push_back(level);
    changes.push_back(change);
  }
  template <class Test>
  ColumnSamples where(const Test& keeps) const {
    ColumnSamples kept;
    for (std::size_t i = 0; i < size(); ++i) {
      if (keeps(i)) kept.add(rows[i], levels[i], changes[i]);
    }
    return kept;
  }
  /// At most `most`, in unbroken runs that are spread evenly.
  ColumnSamples thinned(std::size_t most) const {
    if (size() <= most) return *this;
    const std::size_t runs = std::max<std::size_t>(most / 512, 1);
    const std::size_t part = size() / runs;
    return where([&](std::size_t i) { return i < part * runs && i % part < most / runs; });
  }
  /// The lower quartile of the gaps, since a held value may happen to be repeated.
  std::size_t stride() const {
    std::vector<std::size_t> gaps(size() - 1);
    for (std::size_t i = 0; i < gaps.size(); ++i) gaps[i] = rows[i + 1] - rows[i];
    const auto quartile = gaps.begin() + static_cast<std::ptrdiff_t>(gaps.size() / 4);
    std::nth_element(gaps.begin(), quartile, gaps.end());
    return *quartile;
  }
};

/// The first finite value that is seen after each of the bars' `ends` but the last.
inline ColumnSamples samples_at_bars(std::span<const std::int64_t> ends,
                                     std::span<const std::int64_t> times,
                                     std::span<const double> values) {
  ColumnSamples samples;
  auto next = ends.begin();  // The first bar that has not ended.
  for (std::size_t i = 0; i < times.size(); ++i) {
    if (!std::isfinite(values[i]) || next == ends.end() || times[i] < *next) continue;
    ++next;
    if (next != ends.end() && *next <= times[i])
      next = std::upper_bound(next, ends.end(), times[i]);
    if (next == ends.end()) break;
    samples.add(static_cast<std::size_t>(next - ends.begin()) - 1, values[i],
                samples.size() == 0 ? 0 : values[i] - samples.levels.back());
  }
  return samples;
}

}  // namespace envrack::detail
