// What is traded: the bars, and the terms of each asset.
#pragma once

#include <algorithm>
#include <cstdint>
#include <envrack/kit/growing_array.hpp>
#include <envrack/kit/zone.hpp>
#include <envrack/trading/rounding.hpp>
#include <limits>
#include <utility>
#include <vector>

#include "settings.hpp"

namespace envrack::simulated {

/// The times at which a pass stands: the close that the agent saw, and the next bar's open and
/// close.
enum class Moment { last_close, open, close };

struct Asset {
  /// How gains in the price's currency become the account's.
  enum class Conversion { none, inverse_price, by_rate };

  /// What a unit gains when its price rises by 1. `rate` is the newest of `rates` that is known.
  template <class Real>
  Real point(const Real& price, const Real& rate) const {
    using kit::choose;
    if (conversion == Conversion::none) return multiplier;
    if (conversion == Conversion::by_rate) return multiplier * rate;
    return choose(price > 0.0, multiplier / price, 0.0);
  }

  std::string symbol;
  double multiplier = 1;
  trading::Grid tick;
  trading::Grid lot;
  double initial_margin = 0;  // For each contract. 0: by the leverage.
  double maintenance_margin = 0;
  std::int64_t expiry = std::numeric_limits<std::int64_t>::max();
  bool has_volume = false;  // In any bar.
  Conversion conversion = Conversion::none;
  kit::GrowingArray<double> rates;  // By row: the newest rate known at its end.
};

/// The times of the rows that were joined into one bar.
struct Joined {
  std::int64_t first_start;
  std::int64_t last_end;
};

/// Columns hold rows x assets values. Those that an instrument does not have are null.
struct Market {
  Market(Setup& setup, const Settings& settings, const std::vector<std::string>& symbols);

  std::size_t cell(std::size_t row, std::size_t asset) const { return row * width + asset; }
  /// Months, sessions and clock changes make bars longer or shorter than the period.
  std::int64_t end(std::size_t row) const { return ends[row]; }
  /// When its open and its close were traded. A joined bar does so only while it has rows.
  std::int64_t opens_at(std::size_t row) const {
    return std::max(joined.empty() ? starts[row] : joined[row].first_start, ends[row - 1]);
  }
  std::int64_t closes_at(std::size_t row) const {
    return joined.empty() ? ends[row] : joined[row].last_end;
  }
  std::int64_t time_of(std::size_t row, Moment moment) const {
    return moment == Moment::open ? opens_at(row)
                                  : closes_at(moment == Moment::close ? row : row - 1);
  }
  /// The times of the gap before a bar's open, or of the bar.
  std::pair<std::int64_t, std::int64_t> span(std::size_t row, Moment until) const {
    return {time_of(row, until == Moment::open ? Moment::last_close : Moment::open),
            time_of(row, until)};
  }

  /// Whether the asset has a bar, and has not expired before it.
  bool trades(std::size_t row, std::size_t asset) const {
    return (traded == nullptr || traded[cell(row, asset)] != 0) &&
           starts[row] < assets[asset].expiry;
  }
  /// Whether its contract is gone once this bar has closed.
  bool expired(std::size_t row, std::size_t asset) const {
    return end(row) >= assets[asset].expiry ||
           (expires != nullptr && expires[cell(row, asset)] != 0);
  }

  Table bars;
  std::size_t width;
  std::int64_t period;
  const std::int64_t *starts, *ends;
  const double *open, *high, *low, *close, *volume;
  const Flag* traded = nullptr;
  std::vector<Asset> assets;
  kit::Zone zone;
  kit::GrowingArray<Joined> joined;  // By row; empty unless the env has resampled its bars.

  /// Where the contract changes: the old one's price at the open.
  const double* roll_from = nullptr;

  kit::GrowingArray<double> splits, dividends;  // Both or neither.

  bool converts_or_quotes = false;  // It has rates of exchange, or options.
  const double *bid = nullptr, *ask = nullptr;
  const double *right = nullptr, *strike = nullptr, *underlying = nullptr;
  const Flag* expires = nullptr;
  double short_margin = 0;
};

}  // namespace envrack::simulated
