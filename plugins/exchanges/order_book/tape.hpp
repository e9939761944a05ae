// One symbol's snapshots and trades, read in place from their tables.
#pragma once

#include <cstddef>
#include <cstdint>
#include <envrack/kit/precompute.hpp>
#include <span>
#include <string>
#include <vector>

namespace envrack::order_book {

/// The amount is 0 where a level or a trade is missing.
struct PriceLevel {
  double price = 0;
  double amount = 0;
};

/// What `make()` gives is shared by exchanges that differ only in their terms, so it must not
/// depend on those. New rows make it anew, since they can change what is known of the older ones.
template <class Make>
const auto& precompute(Setup& setup, const char* name, const Make& make) {
  return kit::precompute<decltype(make())>(
      setup, name,
      {"cash", "leverage", "short", "maintenance_rate", "fee", "taker_fee", "maker_fee", "tick",
       "latency", "max_age", "rebalance_band", "min_rebalance", "max_open_orders"},
      [&](auto& result) {
        result = make();
        return true;
      });
}

/// The rows of a table that are used, and when each became known.
struct UsedRows {
  std::span<const std::size_t> numbers;
  std::span<const std::int64_t> times;
};

class Tape {
 public:
  Tape(Setup& setup, const std::string& symbol);

  std::size_t depth() const { return bids_.size(); }
  /// A level of the bids (side 1) or the asks (-1), from the best on.
  PriceLevel level(std::size_t snapshot, double side, std::size_t depth) const {
    return read((side > 0 ? bids_ : asks_)[depth], snapshots.numbers[snapshot]);
  }
  /// The first level that is not missing, if there is one.
  PriceLevel best(std::size_t snapshot, double side) const {
    PriceLevel quote;
    for (std::size_t at = 0; at < depth() && quote.amount == 0; ++at)
      quote = level(snapshot, side, at);
    return quote;
  }
  PriceLevel trade(std::size_t index) const { return read(trade_, trades.numbers[index]); }

  UsedRows snapshots;
  UsedRows trades;

 private:
  struct Columns {
    const envrack_column* price;
    const envrack_column* amount;
  };

  PriceLevel read(const Columns& columns, std::size_t row) const {
    const PriceLevel quote{
        number_at(columns.price->values, columns.price->type, row) * price_scale_,
        number_at(columns.amount->values, columns.amount->type, row)};
    return quote.price > 0 && quote.amount > 0 ? quote : PriceLevel{};
  }
  void read_book(Setup& setup, const std::string& symbol);
  void read_trades(Setup& setup, const std::string& symbol);
  bool in_order(std::size_t row) const;

  double price_scale_;
  std::vector<Columns> bids_;
  std::vector<Columns> asks_;
  Columns trade_{};
};

}  // namespace envrack::order_book
