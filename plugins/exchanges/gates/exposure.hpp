// Cuts a pass's orders down until no way in which they can fill breaks a limit on the account.
#pragma once

#include <array>
#include <cmath>

#include "batch.hpp"
#include "cuts.hpp"

namespace envrack::gates {

/// Every amount here is in money.
template <class Pack>
class Exposure {
 public:
  using Real = typename Pack::Real;
  using Whole = typename Pack::Whole;
  using Mask = typename Pack::Mask;
  using LaneGroups = std::vector<typename Batch<Pack>::LaneGroup>;

  /// The least and the most that a position can come to through the orders already working.
  struct Reach {
    Real low, high;
    Real after_exit;  // The most that they can open if the position is first closed.
  };

  /// One order's unsigned value, in two parts.
  struct Leg {
    Real side, closing, opening;
    Real sure;     // Up to this much should fill at once, and others may use the room it frees.
    Whole reason;  // Why it was last cut.

    Real value() const { return closing + opening; }
  };

  /// What the limits on some assets leave. Both arrays go by Total.
  struct Headroom {
    std::array<Real, 4> left{};  // The limit on gross, and what the legs may add to the rest.
    std::array<Mask, 4> breached{};

    Mask any_breached() const {
      return breached[gross] || breached[net_long] || breached[net_short];
    }
  };

  explicit Exposure(const VenueSignals& venue)
      : before(venue.assets()), legs(venue.orders.capacity()), after_(venue.assets()) {}

  /// Every total is convex in the legs, and is within its limit when they are empty. So the point
  /// at which a chord meets a limit is safe, and a cut for one limit never breaks an earlier one.
  /// Infinity is no limit. An excess within `trifle` comes from rounding, and is let be. One
  /// beyond `drift` is a breach.
  void fit(const LaneGroups& groups, const Real& most_gross, const Real& most_net,
           const Real& most_turnover, const Real& trifle, const Real& drift) {
    room_ = room_of(AllAssets{}, most_gross, most_net, most_turnover, drift);
    for (const Cut& cut : first_cuts) apply(AllAssets{}, room_, cut, groups, trifle, Mask{});
  }

  /// After `fit`: where a total is beyond its limit before any leg.
  Mask breached() const { return room_.any_breached(); }

  /// After `fit`, and once `sure` has been lowered: cuts the legs that add to a total, where they
  /// spend room that may not be freed. A breached total counts on no leg, so that it cannot grow.
  /// Returns the lanes in which it cut, where less may now be sure.
  Mask refit(const LaneGroups& groups, const Mask& where, const Real& trifle) {
    Mask changed{};
    for (const Cut& cut : recuts) {
      changed = apply(AllAssets{}, room_, cut, groups, choose(where, trifle, HUGE_VAL),
                      room_.breached[cut.total]) ||
                changed;
    }
    return changed;
  }

  /// After `fit`: how far gross or net exposure is beyond its limit, if no leg can count on
  /// another's filling.
  Real unaided(const LaneGroups& groups) { return unaided(AllAssets{}, room_, groups); }

  /// The most that the positions can be worth once the legs have filled.
  Real gross_after(const LaneGroups& groups) {
    return sum_of(AllAssets{}, gross, groups, nullptr, Mask{});
  }

  // The next three serve any `assets` that can tell whether they hold one, as a Basket does.

  template <class Assets>
  Headroom room_of(const Assets& assets, const Real& most_gross, const Real& most_net,
                   const Real& most_turnover, const Real& drift) const {
    Real idle_gross = 0.0;
    Real idle_long = 0.0;
    Real idle_short = 0.0;
    for (std::size_t asset = 0; asset < before.size(); ++asset) {
      if (!assets.holds(asset)) continue;
      const Reach& reach = before[asset];
      idle_gross = idle_gross + greater(greater(reach.high, -reach.low), reach.after_exit);
      idle_long = idle_long + reach.high;
      idle_short = idle_short - reach.low;
    }
    return {{greater(most_gross, idle_gross), greater(most_net - idle_long, 0.0),
             greater(most_net - idle_short, 0.0), most_turnover},
            {idle_gross > most_gross + drift, idle_long > most_net + drift,
             idle_short > most_net + drift, Mask{}}};
  }

  template <class Assets>
  Real unaided(const Assets& assets, const Headroom& room, const LaneGroups& groups) {
    Real worst = -HUGE_VAL;
    for (const Cut::Total total : {gross, net_long, net_short}) {
      if (!any(room.left[total] < HUGE_VAL)) continue;
      const Real sum = sum_of(assets, total, groups, nullptr, PackView<Pack>::always(true));
      worst = greater(worst, sum - room.left[total]);
    }
    return worst;
  }

  /// Returns the lanes in which it cut.
  template <class Assets>
  Mask apply(const Assets& assets, const Headroom& room, const Cut& cut, const LaneGroups& groups,
             const Real& trifle, const Mask& wary) {
    const Real& left = room.left[cut.total];
    if (!any(left < HUGE_VAL)) return Mask{};
    const Real with_all = sum_of(assets, cut.total, groups, nullptr, wary) - left;
    Mask over = with_all > trifle;
    if (!any(over)) return over;
    const Real with_none = sum_of(assets, cut.total, groups, &cut, wary) - left;
    if (!cut.whole) over = over && with_all > with_none;
    const Real factor = choose(with_none < 0.0, with_none / (with_none - with_all), 0.0);
    for (const auto& group : groups) {
      if (!assets.holds(group.asset) && !cut.everywhere) continue;
      Leg& leg = legs[group.index];
      const Real was = leg.value();
      const Real scale = choose(over && group.lanes() && cut.takes(leg), factor, 1.0);
      leg.opening = leg.opening * scale;
      if (cut.whole) leg.closing = leg.closing * scale;
      leg.reason = choose(leg.value() < was * (1 - 1e-9), Whole(cut.reason), leg.reason);
    }
    return over;
  }

  std::vector<Reach> before;  // By asset.
  std::vector<Leg> legs;      // By the order's index.

 private:
  static constexpr Cut::Total gross = Cut::gross, net_long = Cut::net_long,
                              net_short = Cut::net_short, turnover = Cut::turnover;

  struct AllAssets {
    static bool holds(std::size_t /*asset*/) { return true; }
  };

  /// A total, leaving out all that `without` could take. The `wary` lanes count on no leg's
  /// filling.
  template <class Assets>
  Real sum_of(const Assets& assets, Cut::Total total, const LaneGroups& groups, const Cut* without,
              const Mask& wary) {
    for (std::size_t asset = 0; total == gross && asset < before.size(); ++asset) {
      if (!assets.holds(asset)) continue;
      after_[asset].low = before[asset].low;
      after_[asset].high = before[asset].high;
    }
    Real sum = 0.0;
    for (const auto& group : groups) {
      if (!assets.holds(group.asset)) continue;
      const Leg& leg = legs[group.index];
      Real value = leg.value();
      if (without != nullptr) {
        value = choose(without->takes(leg), without->whole ? Real(0) : leg.closing, value);
      }
      value = choose(group.lanes(), value, 0.0);
      const Real frees = choose(wary, 0.0, -lesser(value, leg.sure));
      const Real raises = choose(leg.side > 0.0, value, frees);
      const Real lowers = choose(leg.side < 0.0, value, frees);
      if (total == gross) {
        after_[group.asset].high = after_[group.asset].high + raises;
        after_[group.asset].low = after_[group.asset].low - lowers;
      }
      if (total == net_long) sum = sum + raises;
      if (total == net_short) sum = sum + lowers;
      if (total == turnover) sum = sum + value;
    }
    for (std::size_t asset = 0; total == gross && asset < before.size(); ++asset) {
      if (!assets.holds(asset)) continue;
      sum =
          sum + greater(greater(after_[asset].high, -after_[asset].low), before[asset].after_exit);
    }
    return sum;
  }

  Headroom room_{};
  std::vector<Reach> after_;
};

}  // namespace envrack::gates
