// On live bars, a payment of funding may become known after its bar was played.
#pragma once

#include <span>

#include "model.hpp"

namespace envrack::simulated {

/// It remembers what was held when, so that such a payment costs what it would have on time.
class LateFunding {
 public:
  LateFunding(Setup& setup, const SimulatedModel& model);

  /// Before a bar is played: charges the payments that have come for earlier ones.
  void charge(const Lanes& lanes) const;
  /// After it.
  void remember(const Lanes& lanes) const;

 private:
  static constexpr std::size_t most_changes = 512;

  /// A position that pays what falls due after `since`.
  struct HeldSince {
    std::int64_t since;
    double quantity;
  };

  /// One symbol's, in one lane. All zeros stand for one that has not begun.
  struct PositionHistory {
    std::int64_t paid_until;  // The time of the last payment that was charged.
    std::int64_t count;
    std::array<HeldSince, most_changes> holdings;  // The oldest first.

    void add(const HeldSince& holding);
    /// Those from the one that pays at `time`. Empty if that has been forgotten.
    std::span<const HeldSince> from(std::int64_t time) const;
  };
  static_assert(sizeof(PositionHistory) == 16 * (most_changes + 1), "snapshots hold this layout");

  void pay(const Lanes& lanes, std::size_t lane, std::size_t asset, const PositionHistory& history,
           const Carry::FundingRate& payment) const;
  std::size_t row_of(const Lanes& lanes, std::size_t lane) const {
    return static_cast<std::size_t>(lanes[model_.account.bar][lane]);
  }

  const SimulatedModel& model_;
  Output<PositionHistory> histories_;
};

}  // namespace envrack::simulated
