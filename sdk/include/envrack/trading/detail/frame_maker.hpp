// Turns a symbol's columns into frames, normalised by nothing later than the window's last row.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

#include "../by_bar.hpp"
#include "../normalization.hpp"
#include "indicator_formulas.hpp"

namespace envrack::detail {

class FrameMaker {
 public:
  FrameMaker(trading::WindowRows rows, std::size_t length)
      : rows_(std::move(rows)), count_(rows_.known_at.size()), length_(length) {}

  Frames make(const std::vector<trading::WindowColumn>& columns) {
    const std::size_t width = columns.size();
    // A window of one row has one scaling, which can be applied now.
    const bool scaled = length_ > 1 && std::any_of(columns.begin(), columns.end(), by_window);
    Frames frames;
    if (scaled) {
      frames.values.resize((length_ + count_) * width, kit::no_value);
      frames.scalings.reserve((1 + count_) * 2 * width + widest_scaling);
      frames.scalings.resize((1 + count_) * 2 * width);
    } else {
      frames.plain.resize((length_ + count_) * width);
    }
    for (std::size_t i = 0; i < width && count_ > 0; ++i) {
      const Column& column = columns[i];
      const Series values = by_row(std::move(rows_.columns[i]), column);
      const Scaling scaling = scaling_of(values, column, rows_.factors[i]);
      if (scaled) put_scalings(values, scaling, column, &frames.scalings[2 * width + i], width);
      for (std::size_t row = 0; row < count_; ++row) {
        const std::size_t cell = (length_ + row) * width + i;
        if (scaled) {
          frames.values[cell] = values[row];
          continue;
        }
        const double shown =
            ta::ratio(values[row] - scaling.centre[row], std::abs(scaling.spread[row]), 0);
        if (!std::isnan(shown)) frames.plain[cell] = observed(shown, column, row);
      }
    }
    return frames;
  }

 private:
  using Column = trading::WindowColumn;
  using Measure = trading::Measure;
  using Method = trading::Normalization;
  using Series = kit::Series;

  /// For the window that ends at each row.
  struct Scaling {
    Series centre;
    Series spread;
  };

  static bool by_window(const Column& column) {
    return column.method == Method::relative || column.method == Method::zscore ||
           column.method == Method::minmax || (column.method == Method::none && column.rebased);
  }

  float observed(double value, const Column& column, std::size_t row) const {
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
  Series by_row(Series values, const Column& column) const {
    switch (column.method) {
      case Method::log_return: return log_returns(values, column.measure);
      case Method::rolling_zscore: return rolling_zscores(where_present(values), column.lookback);
      case Method::zscore:
      case Method::minmax: return where_present(values);
      default: return values;
    }
  }

  Scaling scaling_of(const Series& values, const Column& column, const Series& factors) const {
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

  void put_scalings(const Series& values, const Scaling& scaling, const Column& column, double* to,
                    std::size_t width) const {
    const Series low = kit::rolling_min(values, length_);
    const Series high = kit::rolling_max(values, length_);
    for (std::size_t row = 0; row < count_; ++row, to += 2 * width) {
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
  std::size_t count_;
  std::size_t length_;
};

}  // namespace envrack::detail
