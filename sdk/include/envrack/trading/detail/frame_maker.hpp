// Turns a symbol's columns into frames, normalised by nothing later than the window's last row.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

#include "../../kit/rolling.hpp"
#include "../bar_observation.hpp"
#include "../normalization.hpp"
#include "indicator_formulas.hpp"

namespace envrack::detail {

class FrameMaker {
 public:
  /// The first `old` of the rows are in the frames already, and serve as the history of the rest.
  FrameMaker(trading::WindowRows rows, std::size_t old, std::size_t length)
      : rows_(std::move(rows)), old_(old), count_(rows_.known_at.size()), length_(length) {}

  void add_to(WindowFrames& frames, const std::vector<trading::WindowColumn>& columns) {
    const std::size_t width = columns.size();
    const std::size_t added = (count_ - old_) * width;
    const std::size_t empty = frames.plain.empty() && frames.values.empty() ? length_ * width : 0;
    // A window of one row has one scaling, which can be applied now.
    if (length_ == 1 || std::none_of(columns.begin(), columns.end(), by_window)) {
      frames.plain.append(empty + added, [&](float* to) { put_plain(columns, to + empty); });
      return;
    }
    const std::size_t unused = empty > 0 ? 2 * width : 0;
    frames.values.append(empty + added, [&](double* values) {
      std::fill_n(values, empty, kit::no_value);
      frames.scalings.append(unused + 2 * added, [&](double* scalings) {
        put_scaled(columns, values + empty, scalings + unused);
      });
    });
    frames.find_gaps(length_, width);
  }

 private:
  using WindowColumn = trading::WindowColumn;
  using Measure = trading::Measure;
  using Method = trading::Normalization;
  using Series = kit::Series;

  /// For the window that ends at each row.
  struct Scaling {
    Series centre;
    Series spread;
  };

  static bool by_window(const WindowColumn& column) {
    return column.method == Method::relative || column.method == Method::zscore ||
           column.method == Method::minmax || (column.method == Method::none && column.rebased);
  }

  void put_plain(const std::vector<WindowColumn>& columns, float* to) {
    for (std::size_t i = 0; i < columns.size() && count_ > old_; ++i) {
      const Series values = by_row(std::move(rows_.columns[i]), columns[i]);
      const Scaling scaling = scaling_of(values, columns[i], rows_.factors[i]);
      for (std::size_t row = old_; row < count_; ++row) {
        const double shown =
            ta::ratio(values[row] - scaling.centre[row], std::abs(scaling.spread[row]), 0);
        if (std::isnan(shown)) continue;
        to[(row - old_) * columns.size() + i] = observed(shown, columns[i], row);
      }
    }
  }

  void put_scaled(const std::vector<WindowColumn>& columns, double* to, double* scalings) {
    for (std::size_t i = 0; i < columns.size() && count_ > old_; ++i) {
      const Series values = by_row(std::move(rows_.columns[i]), columns[i]);
      const Scaling scaling = scaling_of(values, columns[i], rows_.factors[i]);
      put_scalings(values, scaling, columns[i], scalings + i, columns.size());
      for (std::size_t row = old_; row < count_; ++row) {
        to[(row - old_) * columns.size() + i] = values[row];
      }
    }
  }

  float observed(double value, const WindowColumn& column, std::size_t row) const {
    return trading::to_observed(value, column.name, rows_.known_at[row]);
  }

  Series where_present(const Series& values) const {
    return kit::series_of(count_, [&](std::size_t row) {
      return rows_.present[row] != 0 ? values[row] : kit::no_value;
    });
  }

  /// Each row against the symbol's last row before it, so that a halt is passed over.
  Series log_returns(const Series& values, Measure measure) const {
    const Series& base = measure == Measure::other ? values : rows_.close;
    double last = kit::no_value;
    return kit::series_of(count_, [&](std::size_t row) {
      if (rows_.present[row] == 0) return kit::no_value;
      const double before = std::exchange(last, base[row]);
      if (measure == Measure::distance) return before > 0 ? values[row] / before : 0;
      return ta::log_change(values[row], before);
    });
  }

  Series rolling_zscores(const Series& values, std::size_t lookback) const {
    const auto moments = kit::rolling_moments(values, lookback);
    return kit::series_of(count_, [&](std::size_t row) {
      return ta::ratio(values[row] - moments[row].mean, moments[row].deviation(), 0);
    });
  }

  /// Applies the part of a normalisation that does not depend on the window.
  Series by_row(Series values, const WindowColumn& column) const {
    switch (column.method) {
      case Method::log_return: return log_returns(values, column.measure);
      case Method::rolling_zscore: return rolling_zscores(where_present(values), column.lookback);
      case Method::zscore:
      case Method::minmax: return where_present(values);
      default: return values;
    }
  }

  Scaling scaling_of(const Series& values, const WindowColumn& column,
                     const Series& factors) const {
    if (!by_window(column)) return {Series(count_, 0), Series(count_, 1)};
    if (column.method == Method::none) return {Series(count_, 0), factors};
    if (column.method == Method::minmax) {
      const Series low = kit::rolling_min(values, length_);
      return {low, ta::minus(kit::rolling_max(values, length_), low)};
    }
    if (column.method == Method::zscore) {
      const auto moments = kit::rolling_moments(values, length_);
      return {kit::series_of(count_, [&](std::size_t row) { return moments[row].mean; }),
              kit::series_of(count_, [&](std::size_t row) { return moments[row].deviation(); })};
    }
    if (column.measure == Measure::price) return {rows_.close, rows_.close};
    if (column.measure == Measure::distance) return {Series(count_, 0), rows_.close};
    const auto size = [&](std::size_t row) { return std::abs(values[row]); };
    const auto moments = kit::rolling_moments(where_present(kit::series_of(count_, size)), length_);
    return {Series(count_, 0),
            kit::series_of(count_, [&](std::size_t row) { return moments[row].mean; })};
  }

  void put_scalings(const Series& values, const Scaling& scaling, const WindowColumn& column,
                    double* to, std::size_t width) const {
    const Series low = kit::rolling_min(values, length_);
    const Series high = kit::rolling_max(values, length_);
    for (std::size_t row = old_; row < count_; ++row, to += 2 * width) {
      const double centre = scaling.centre[row];
      const double spread = std::abs(scaling.spread[row]);
      const double scale = spread > 0 ? 1 / spread : 0;
      if (std::isinf(spread)) observed(spread, column, row);
      for (const double extreme : {low[row], high[row]}) {
        const double shown = (extreme - centre) * scale;
        if (!std::isnan(shown)) observed(shown, column, row);
      }
      to[0] = centre;
      to[width] = scale;
    }
  }

  trading::WindowRows rows_;
  std::size_t old_;
  std::size_t count_;
  std::size_t length_;
};

}  // namespace envrack::detail
