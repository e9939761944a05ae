// What it costs to hold a position, and when: interest, funding and the overnight swap.
#pragma once

#include <array>
#include <span>

#include "market.hpp"

namespace envrack::simulated {

class Carry {
 public:
  /// For the gap before a bar's open, and for the bar.
  struct alignas(32) Spans {
    std::array<double, 2> years;
    std::array<double, 2> nights;
  };

  struct FundingRate {
    std::int64_t time;
    double rate;
  };

  Carry(Setup& setup, const Market& market, const std::vector<std::string>& symbols);

  bool any() const { return !spans.empty() || funds(); }
  bool funds() const { return !payments_.empty(); }
  /// An asset's payments of funding after `from`, up to and at `to`.
  std::span<const FundingRate> payments(std::size_t asset, std::int64_t from,
                                        std::int64_t to) const;

  /// Call it after all that is precomputed, which must not depend on the env's episodes.
  void warn_of_missing_funding(Setup& setup, const Market& market) const;

  double borrow_rate;
  double short_rate;
  double cash_rate;
  bool swaps = false;
  std::vector<double> swap_long, swap_short;  // By asset.
  kit::GrowingArray<Spans> spans;             // By row. Empty if nothing is paid by the clock.

 private:
  void read_funding(Setup& setup, const std::vector<std::string>& symbols);
  void measure_spans(Setup& setup, const Market& market, const Value& rollover);

  std::vector<kit::GrowingArray<FundingRate>> payments_;  // By asset, and then by time.
  bool more_may_come_ = false;
};

}  // namespace envrack::simulated
