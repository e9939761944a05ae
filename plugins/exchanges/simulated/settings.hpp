// The exchange's parameters, checked against each other. schema.hpp describes them.
#pragma once

#include <cstdint>
#include <envrack/kit/parameters.hpp>
#include <envrack/setup.hpp>
#include <envrack/trading/by_symbol.hpp>
#include <envrack/trading/ledger.hpp>
#include <envrack/trading/sizing.hpp>
#include <string>
#include <vector>

namespace envrack::simulated {

using kit::number_or;
using trading::by_symbol;

enum class Instrument { crypto, stock, forex, future, option };

struct Settings {
  Settings(const Setup& setup, std::size_t assets);

  /// Whether a position that is liquidated on this side (1 or -1) still has its fee in its margin.
  bool margin_covers_fee(double side) const;
  bool free_of_costs() const;

  Instrument instrument = Instrument::crypto;
  double least_cash = 0;
  double most_cash = 0;
  double leverage = 1;
  double maintenance_rate = 0;
  bool shorts = false;
  bool isolated = true;
  trading::Ledger ledger = trading::Ledger::paid_in_full();

  bool fills_at_close = false;
  bool pessimistic_gaps = false;
  double taker_fee = 0;
  double maker_fee = 0;
  double fee_per_unit = 0;
  double half_spread = 0;
  double slippage = 0;
  double stop_loss_slippage = 0;
  double volume_share = 0;  // 0: no cap.

  trading::Band band;
  bool trims = false;
  std::size_t max_open_orders = 0;
  std::int64_t day_starts = 0;
  std::int64_t delist_after = 0;
  double delist_recovery = 1;
  bool rolls = true;
};

/// A duration of less than a day.
std::int64_t time_of_day(const Value& value);

}  // namespace envrack::simulated
