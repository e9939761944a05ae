// The exchange's parameters, checked against each other. schema.hpp describes them.
#pragma once

#include <array>
#include <cstdint>
#include <envrack/setup.hpp>
#include <envrack/trading/terms.hpp>

namespace envrack::simulated {

template <class Enum>
constexpr std::size_t index_of(Enum value) {
  return static_cast<std::size_t>(value);
}

enum class Instrument { crypto, stock, forex, future, option };

/// Each may be a range to draw from.
enum class Cost { taker_fee, maker_fee, fee_per_unit, spread, slippage, stop_loss_slippage };
inline constexpr std::array cost_names{"taker_fee", "maker_fee", "fee_per_unit",
                                       "spread",    "slippage",  "stop_loss_slippage"};

/// Impact moves a price by at most this share of it, so that a position can always be closed.
inline constexpr double most_impact = 0.5;

struct Settings {
  Settings(const Setup& setup, std::size_t assets);

  /// An episode draws one number for its fees, one for the spread, and one for each slippage.
  static constexpr std::size_t draws = 4;
  static constexpr std::size_t draw_of(Cost cost) {
    return cost <= Cost::fee_per_unit ? 0 : index_of(cost) - index_of(Cost::fee_per_unit);
  }

  const trading::UniformRange& cost(Cost which) const { return costs[index_of(which)]; }
  bool free_of_costs() const;

  Instrument instrument;
  trading::UniformRange cash;
  trading::MarginTerms margin;
  bool isolated = true;
  bool credits_shorts = false;  // A short sale's proceeds are in cash.
  double initial_rate;          // The share of a position's value that opening it needs.
  trading::Accounting accounting = trading::Accounting::paid_in_full();

  bool fills_at_close = false;
  bool pessimistic_gaps = false;
  trading::Fees fees;
  std::array<trading::UniformRange, cost_names.size()> costs;
  bool costs_vary = false;
  double volume_share = 0;  // 0: no cap.
  bool has_impact = false;

  trading::RebalanceBand band;
  bool trims = false;
  std::size_t max_open_orders;
  std::int64_t day_starts = 0;
  std::int64_t delist_after = 0;
  double delist_recovery = 1;
  bool rolls = true;
};

/// A duration of less than a day.
std::int64_t time_of_day(const Value& value);

}  // namespace envrack::simulated
