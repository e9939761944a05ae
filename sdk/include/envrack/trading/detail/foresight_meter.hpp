// Measures how much one column knows of later returns. docs/reference/check.md has the method.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "../../kit/time.hpp"
#include "column_samples.hpp"
#include "foresight.hpp"
#include "later_returns.hpp"

namespace envrack::detail {

class ForesightMeter {
 public:
  static constexpr std::size_t leads = 24;
  static constexpr std::size_t longest_span = 128;  // In strides.

  ForesightMeter(LaterReturns returns, std::size_t columns, std::size_t most_samples)
      : returns_(std::move(returns)), most_samples_(std::max(most_samples, fewest_samples)) {
    // Chance passes this in under one search of a hundred, however many comparisons it makes.
    const double each = 4.0 * static_cast<double>(leads + 10 + returns_.symbols());
    errors_ = std::sqrt(2 * std::log(100 * each * std::max(static_cast<double>(columns), 1.0)));
    const std::size_t pairs = std::max<std::size_t>(columns * returns_.symbols(), 1);
    screened_samples_ = std::clamp<std::size_t>((std::size_t{1} << 25U) / pairs, 64, 512);
  }

  const LaterReturns& returns() const { return returns_; }

  Foresight measure(std::span<const std::int64_t> times, std::span<const double> values,
                    std::optional<std::size_t> own_symbol) {
    const ColumnSamples all = samples_at_bars(returns_.ends(), times, values);
    // A value that is held, such as a day's on hourly bars, says all that it knows as it arrives.
    const ColumnSamples arrivals = all.where([&](std::size_t i) { return all.changes[i] != 0; });
    Foresight best;
    if (arrivals.size() < fewest_samples) return best;
    search(all, own_symbol, best);
    if (4 * arrivals.size() < 3 * all.size()) search(arrivals, own_symbol, best);
    return best;
  }

 private:
  /// Tries the column's own symbol, and the one whose next move it follows best.
  void search(const ColumnSamples& samples, std::optional<std::size_t> own_symbol,
              Foresight& best) {
    if (returns_.symbols() == 1) return compare(samples, 0, best);
    if (own_symbol) compare(samples, *own_symbol, best);
    const ColumnSamples few = samples.thinned(screened_samples_);
    std::size_t likeliest = 0;
    double most = 0;
    for (const auto* values : {&few.levels, &few.changes}) {
      const auto sums = returns_.directions(few.rows, Ranks(*values).scores(), few.stride());
      for (std::size_t symbol = 0; symbol < sums.size(); ++symbol) {
        if (symbol == own_symbol || std::abs(sums[symbol]) <= most) continue;
        most = std::abs(sums[symbol]);
        likeliest = symbol;
      }
    }
    // By chance a sum has a deviation of 1 at most.
    if (most > errors_ - 2 || !own_symbol) compare(samples, likeliest, best);
  }

  void compare(const ColumnSamples& all, std::size_t symbol, Foresight& best) {
    const ColumnSamples samples =
        all.where([&](std::size_t i) { return returns_.has_bar(all.rows[i], symbol); })
            .thinned(most_samples_);
    if (samples.size() < fewest_samples) return;
    const std::size_t stride = samples.stride();
    // A day's value that comes with the day's first bar can leak only the others.
    std::vector<std::size_t> spans{1};
    if (stride > 2) spans.push_back(stride - 1);
    for (std::size_t span = std::max<std::size_t>(stride, 2); span <= longest_span * stride;
         span *= 2) {
      spans.push_back(span);
    }
    // Long spans lie far apart, so the first that there are too few of is shortened to fit.
    const std::size_t longest = samples.size() * stride / fewest_samples;
    const auto beyond = std::upper_bound(spans.begin(), spans.end(), longest);
    if (beyond != spans.end() && longest > 32 * stride && longest > beyond[-1]) *beyond = longest;
    Foresight tried{.samples = samples.size(), .symbol = symbol, .stride = stride};
    for (const bool of_change : {false, true}) {
      const Ranks column(of_change ? samples.changes : samples.levels);
      if (!of_change) tried.is_label = column.distinct() <= 3;
      tried.of_change = of_change;
      for (const std::size_t span : spans) {
        if (samples.size() * stride < fewest_samples * span) break;
        tried.span = span;
        const Ranks& later = returns_.after(samples.rows, symbol, span);
        for (tried.lead = 0; tried.lead < (span == stride ? leads : 1); ++tried.lead) {
          weigh(samples.rows, column, later, tried, best);
        }
      }
    }
  }

  void weigh(const LaterReturns::Rows& rows, const Ranks& column, const Ranks& later,
             Foresight tried, Foresight& best) {
    // Returns that overlap count once, and two series that are nearly constant agree too easily.
    const std::size_t pairs = column.size() - std::min(column.size(), tried.lead);
    const std::size_t independent =
        std::min(pairs * tried.stride / std::max(tried.span, tried.stride),
                 2 * std::max(column.uncommon(), later.uncommon()));
    if (independent < fewest_samples) return;
    tried.correlation = column.correlation(later, tried.lead);
    const double least =
        least_correlation(tried.correlation, static_cast<double>(independent), errors_);
    if (least < std::min(best.strength, Foresight::certain_if_far)) return;
    double past = least > 0 ? returns_.foretold_by_past(tried.symbol, tried.span) : 0;
    // Prices that bounce do so most just after a move, which is when many columns change.
    if (least > std::max(past, Foresight::suspicious) &&
        std::max(past, returns_.foretold_by_past(tried.symbol, 1)) > 0.1) {
      past = std::max(past, returns_.foretold_at(rows, independent, tried.symbol, tried.span));
    }
    // Prices that foretell themselves so well leave nothing to measure.
    if (least > past && past < 0.8) {
      tried.strength = std::sqrt((least * least - past * past) / (1 - past * past));
    }
    const auto bars_ahead = static_cast<std::int64_t>(tried.lead * tried.stride + tried.span);
    const bool is_far =
        tried.reaches_past_next_sample() && returns_.period() > 60 * kit::second / bars_ahead;
    tried.is_certain = tried.strength >= (is_far ? Foresight::certain_if_far : Foresight::certain);
    if (best.samples == 0 || tried.outweighs(best)) best = tried;
  }

  LaterReturns returns_;
  std::size_t most_samples_;
  std::size_t screened_samples_ = 0;  // Of a column, in its comparison with every symbol.
  double errors_ = 0;
};

}  // namespace envrack::detail
