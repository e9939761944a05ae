// Cuts a pass's orders down until no way in which they can fill breaks a limit on the whole
// account.
#pragma once

#include <array>
#include <cmath>
#include <utility>

#include "batch.hpp"

namespace envrack::gates {

/// Every amount here is in money.
template <class Pack>
class Exposure {
 public:
  using Real = typename Pack::Real;
  using Whole = typename Pack::Whole;
  using Mask = typename Pack::Mask;
  using Groups = std::vector<typename Batch<Pack>::Group>;

  /// Infinity is no limit.
  struct Room {
    Real gross, net, turnover;
  };

  /// The least and the most that a position can come to through the orders already working.
  struct Reach {
    Real low, high;
    Real after_exit;  // The most that they can open if the position is first closed.
  };

  /// One order's unsigned value, in two parts.
  struct Leg {
    Real side, closing, opening;
    Mask sure;     // It should fill at once, so others may use the room that it frees.
    Whole reason;  // Why it was last cut.

    Real value() const { return closing + opening; }
  };

  /// How far a total is beyond its limit: gross, net long, net short and turnover.
  using Excess = std::array<Real, 4>;
  enum Total : std::size_t { gross, net_long, net_short, turnover };

  explicit Exposure(const Venue& venue)
      : before(venue.assets()), legs(venue.orders.capacity()), after_(venue.assets()) {}

  /// Every total is convex in the legs, and is within its limit when they are empty. So the point
  /// at which a chord meets a limit is safe, and a cut for one limit never breaks an earlier one.
  /// An excess within `trifle` comes from rounding, and is let be.
  void fit(const Groups& groups, const Room& room, const Real& trifle) {
    Excess idle{0.0, 0.0, 0.0, 0.0};
    for (const Reach& reach : before) add(idle, reach.low, reach.high, reach.after_exit);
    limits_ = {greater(room.gross, idle[gross]), greater(room.net, idle[net_long]),
               greater(room.net, idle[net_short]), room.turnover};
    Excess with_all{};
    bool stale = true;
    for (const Cut& cut : cuts) {
      if (!any(limits_[cut.total] < HUGE_VAL)) continue;
      if (std::exchange(stale, false)) with_all = excess(groups, nullptr, true);
      Mask over = with_all[cut.total] > trifle;
      if (!any(over)) continue;
      const Real all = with_all[cut.total];
      const Real none = excess(groups, &cut, true)[cut.total];
      if (!cut.whole) over = over && all - none > 0.0;
      const Real factor = choose(none < 0.0, none / (none - all), 0.0);
      for (const auto& group : groups) {
        Leg& leg = legs[group.index];
        const Real was = leg.value();
        const Real scale = choose(over && group.lanes() && cut.takes(leg), factor, 1.0);
        leg.opening = leg.opening * scale;
        if (cut.whole) leg.closing = leg.closing * scale;
        leg.reason = choose(leg.value() < was * (1 - 1e-9), Whole(cut.reason), leg.reason);
      }
      stale = true;
    }
  }

  /// After `fit`: the excess if no leg can count on another's filling.
  Excess unaided(const Groups& groups) { return excess(groups, nullptr, false); }

  std::vector<Reach> before;  // By asset.
  std::vector<Leg> legs;      // By the order's index.

 private:
  /// Scales the opening part, or the whole, of every leg on `side` (0 for both) by one factor.
  struct Cut {
    Total total;
    bool whole;
    double side;
    int reason;

    Mask takes(const Leg& leg) const { return leg.side * side >= 0.0; }
  };
  static constexpr std::array<Cut, 6> cuts{{
      {gross, false, 0, ENVRACK_REASON_GROSS_LIMIT},
      {net_long, false, 1, ENVRACK_REASON_NET_LIMIT},
      {net_short, false, -1, ENVRACK_REASON_NET_LIMIT},
      // Closing one side of a hedge can break the limit with nothing opened.
      {net_long, true, 0, ENVRACK_REASON_NET_LIMIT},
      {net_short, true, 0, ENVRACK_REASON_NET_LIMIT},
      {turnover, true, 0, ENVRACK_REASON_TURNOVER_LIMIT},
  }};

  static void add(Excess& all, const Real& low, const Real& high, const Real& after_exit) {
    all[gross] = all[gross] + greater(greater(high, -low), after_exit);
    all[net_long] = all[net_long] + high;
    all[net_short] = all[net_short] - low;
  }

  /// Leaves out all that `without` could take.
  Excess excess(const Groups& groups, const Cut* without, bool trust_sure) {
    Excess all{0.0, 0.0, 0.0, 0.0};
    for (std::size_t asset = 0; asset < before.size(); ++asset) {
      after_[asset].low = before[asset].low;
      after_[asset].high = before[asset].high;
    }
    for (const auto& group : groups) {
      const Leg& leg = legs[group.index];
      Real value = leg.value();
      if (without != nullptr) {
        value = choose(without->takes(leg), without->whole ? Real(0) : leg.closing, value);
      }
      value = choose(group.lanes(), value, 0.0);
      const Mask shifts = leg.sure && View<Pack>::always(trust_sure);
      Reach& reach = after_[group.asset];
      reach.high = reach.high + choose(shifts || leg.side > 0.0, leg.side * value, 0.0);
      reach.low = reach.low + choose(shifts || leg.side < 0.0, leg.side * value, 0.0);
      all[turnover] = all[turnover] + value;
    }
    for (std::size_t asset = 0; asset < before.size(); ++asset) {
      add(all, after_[asset].low, after_[asset].high, before[asset].after_exit);
    }
    for (std::size_t total = 0; total < all.size(); ++total)
      all[total] = all[total] - limits_[total];
    return all;
  }

  Excess limits_{};
  std::vector<Reach> after_;
};

}  // namespace envrack::gates
