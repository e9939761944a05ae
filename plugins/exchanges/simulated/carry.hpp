// What it costs to hold a position: interest, funding and the overnight swap.
#pragma once

#include <envrack/trading/books.hpp>

#include "market.hpp"

namespace envrack::simulated {

class Carry {
 public:
  Carry(Setup& setup, const Market& market, const std::vector<std::string>& symbols);

  bool any() const { return any_; }

  /// Charges the present positions for the time after `from` up to `to`, at the closes of `row`.
  /// That span is either the bar `row` or the gap after it.
  void charge(const trading::Books& books, const Settings& settings, const Market& market,
              std::size_t row, std::int64_t from, std::int64_t to) const;

 private:
  struct Payment {
    std::int64_t time;
    std::size_t asset;
    double rate;
  };

  void read_funding(Setup& setup, const Market& market, const std::vector<std::string>& symbols);
  /// The nights of swap paid from some fixed day up to `time`.
  std::int64_t nights_by(std::int64_t time) const;

  static constexpr std::int64_t usual_rollover = 22 * kit::hour;  // In UTC.

  bool any_ = false;
  bool swaps_ = false;
  double borrow_rate_;
  double short_rate_;
  std::int64_t rollover_ = usual_rollover;
  kit::Zone rollover_zone_;
  std::vector<double> swap_long_, swap_short_;  // By asset.
  std::vector<Payment> payments_;               // Of funding, by time.
  std::vector<std::size_t> funded_by_start_;    // By row: how many payments fall up to its start.
};

}  // namespace envrack::simulated
