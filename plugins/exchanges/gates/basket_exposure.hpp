// Cuts a pass's orders down until no way in which they can fill breaks a limit on a basket.
#pragma once

#include <span>

#include "baskets.hpp"
#include "exposure.hpp"

namespace envrack::gates {

/// Each member does for the baskets what that of Exposure does for the account.
template <class Pack>
class BasketExposure {
 public:
  using Real = typename Pack::Real;
  using Mask = typename Pack::Mask;
  using AccountExposure = Exposure<Pack>;
  using LaneGroups = typename AccountExposure::LaneGroups;

  explicit BasketExposure(const std::vector<Basket>& baskets)
      : baskets_(baskets), rooms_(baskets.size()) {}

  /// `in_money(basket)` gives its gross and its net limit.
  ///
  /// A basket first cuts its own orders alone, so that the others go through. That can break a
  /// limit that relied on them, which the next round mends. What three rounds leave is settled by
  /// scaling all orders alike, which breaks no limit that was met.
  template <class InMoney>
  void fit(AccountExposure& account, const LaneGroups& groups, const InMoney& in_money,
           const Real& trifle, const Real& drift) {
    for (std::size_t k = 0; k < baskets_.size(); ++k) {
      const auto [gross, net] = in_money(baskets_[k]);
      rooms_[k] = account.room_of(baskets_[k], gross, net, HUGE_VAL, drift);
    }
    Mask unsettled = PackView<Pack>::always(true);
    for (int round = 1; round <= 4 && any(unsettled); ++round) {
      std::span<const Cut> cuts = first_cuts;
      if (round == 4) cuts = even_cuts;
      unsettled = apply(account, cuts, groups, choose(unsettled, trifle, HUGE_VAL), false);
    }
  }

  Mask breached() const {
    Mask found{};
    for (const auto& room : rooms_) found = found || room.any_breached();
    return found;
  }

  Mask refit(AccountExposure& account, const LaneGroups& groups, const Mask& where,
             const Real& trifle) {
    return apply(account, recuts, groups, choose(where, trifle, HUGE_VAL), true);
  }

  Real unaided(AccountExposure& account, const LaneGroups& groups) const {
    Real worst = -HUGE_VAL;
    for (std::size_t k = 0; k < baskets_.size(); ++k) {
      worst = greater(worst, account.unaided(baskets_[k], rooms_[k], groups));
    }
    return worst;
  }

 private:
  Mask apply(AccountExposure& account, std::span<const Cut> cuts, const LaneGroups& groups,
             const Real& trifle, bool wary_of_breaches) const {
    Mask changed{};
    for (std::size_t k = 0; k < baskets_.size(); ++k) {
      for (const Cut& cut : cuts) {
        const Mask wary = wary_of_breaches ? rooms_[k].breached[cut.total] : Mask{};
        changed = account.apply(baskets_[k], rooms_[k], cut, groups, trifle, wary) || changed;
      }
    }
    return changed;
  }

  const std::vector<Basket>& baskets_;
  std::vector<typename AccountExposure::Headroom> rooms_;
};

}  // namespace envrack::gates
