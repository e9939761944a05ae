// What is traded: the bars, and the terms of each asset.
#pragma once

#include <algorithm>
#include <cstdint>
#include <envrack/kit/zone.hpp>
#include <limits>
#include <vector>

#include "settings.hpp"

namespace envrack::simulated {

struct Asset {
  /// How gains in the price's currency become the account's.
  enum class Conversion { none, inverse_price, by_rate };

  double multiplier = 1;
  double tick = 0;
  double lot = 0;
  double initial_margin = 0;  // For each contract. 0: by the leverage.
  double maintenance_margin = 0;
  std::int64_t expiry = std::numeric_limits<std::int64_t>::max();
  bool has_volume = false;  // In any bar.
  Conversion conversion = Conversion::none;
  std::vector<double> rates;  // By row: the newest rate known at its end.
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
  /// The end of the trading day that the bar belongs to.
  std::int64_t day_end(std::size_t row, std::int64_t day_starts) const {
    const std::int64_t today = kit::floor_divide(zone.to_local(starts[row]) - day_starts, kit::day);
    return zone.to_utc((today + 1) * kit::day + day_starts);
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
  bool is_option(std::size_t row, std::size_t asset) const {
    return right != nullptr && right[cell(row, asset)] != 0;
  }

  /// What a unit gains when its price rises by 1, by what is known once `closed_row` has closed.
  double point(std::size_t asset, std::size_t closed_row, double price) const {
    const Asset& terms = assets[asset];
    if (terms.conversion == Asset::Conversion::none) return terms.multiplier;
    if (terms.conversion == Asset::Conversion::by_rate)
      return terms.multiplier * terms.rates[closed_row];
    return price > 0 ? terms.multiplier / price : 0;
  }

  double quoted_half_spread(std::size_t row, std::size_t asset) const {
    return bid != nullptr ? (ask[cell(row, asset)] - bid[cell(row, asset)]) / 2 : 0;
  }

  /// What one short option needs beyond its premium, in the manner of US brokers.
  double short_option_margin(std::size_t row, std::size_t closed_row, std::size_t asset) const {
    const double spot = underlying[cell(closed_row, asset)];
    const double struck = strike[cell(row, asset)];
    const double side = right[cell(row, asset)];
    const double out_of_the_money = std::max(side * (struck - spot), 0.);
    return assets[asset].multiplier * std::max(short_margin * spot - out_of_the_money,
                                               short_margin / 2 * (side > 0 ? spot : struck));
  }

  Table bars;
  std::size_t width;
  std::int64_t period;
  const std::int64_t *starts, *ends;
  const double *open, *high, *low, *close, *volume;
  const Flag* traded = nullptr;
  std::vector<Asset> assets;
  kit::Zone zone;
  std::vector<Joined> joined;  // By row; empty unless the env has resampled its bars.

  /// Where the contract changes: the old one's price at the open.
  const double* roll_from = nullptr;

  const double *bid = nullptr, *ask = nullptr;
  const double *right = nullptr, *strike = nullptr, *underlying = nullptr;
  const Flag* expires = nullptr;
  double short_margin = 0;
};

}  // namespace envrack::simulated
