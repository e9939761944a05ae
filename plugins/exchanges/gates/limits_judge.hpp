// How the gate `limits` judges one pass's orders, for a pack of lanes.
#pragma once

#include "basket_exposure.hpp"
#include "order_plan.hpp"

namespace envrack::gates {

template <class Pack>
class LimitsJudge {
 public:
  using Real = typename Pack::Real;
  using Whole = typename Pack::Whole;
  using Mask = typename Pack::Mask;

  LimitsJudge(const VenueSignals& venue, const LimitRules& rules)
      : batch_(venue),
        exposure_(venue),
        baskets_(rules.baskets),
        symbols_(venue.assets()),
        plans_(venue.orders.capacity()) {}

  void judge(const PackView<Pack>& view, const LimitRules& rules, const LimitsDay<Real>& day,
             Output<double> pending) {
    stopped_ = day.stopped != 0.0;
    equity_ = greater(view.equity(), 0.0);
    batch_.load(view);
    if (rules.closes && any(stopped_)) refuse_all(view);
    const Real promised = survey(view, rules, pending);
    for (const LaneGroup& group : batch_.trades) {
      plans_[group.index].make(view, rules, batch_.orders[group.index], group, stopped_,
                               in_money(rules.weights[group.asset]), symbols_[group.asset],
                               exposure_);
    }
    // Nothing may stand in the way of an exit after a loss.
    const auto gross_and_net = [&](const auto& limits) {
      return std::pair{in_money(limits.gross), choose(stopped_, no_limit, in_money(limits.net))};
    };
    if (!rules.baskets.empty()) {
      baskets_.fit(exposure_, batch_.trades, gross_and_net, trifle(), usual_drift * equity_);
    }
    const auto [gross, net] = gross_and_net(rules);
    const Real turnover = greater(in_money(rules.turnover - day.turnover) - promised, 0.0);
    exposure_.fit(batch_.trades, gross, net, choose(stopped_, no_limit, turnover), trifle(),
                  usual_drift * equity_);
    const Mask several = has_several_orders();
    if (any(several)) withdraw_credit(view, rules, several);
    const Doubts doubts = find_doubts(several);
    for (const LaneGroup& group : batch_.trades) rewrite(view, rules, group, doubts);
    batch_.close_gaps(view);
    for (std::size_t asset = 0; asset < symbols_.size(); ++asset) {
      if (any(stopped_)) symbols_[asset].wind_down(view, rules, asset, stopped_);
      if (!rules.tracks_orders) continue;
      view.remember(symbols_[asset].all(), pending, asset, symbols_.size());
    }
  }

 private:
  using LaneGroup = typename Batch<Pack>::LaneGroup;
  using Leg = typename Exposure<Pack>::Leg;
  using Symbol = Commitment<Pack>;

  struct Doubts {
    Mask interlocked;  // Some orders keep within a limit only because others fill.
    Mask overtaken;    // An exit before a reversal could break a limit on the whole account.
  };

  Real in_money(const Real& share) const {
    return choose(share == no_limit, no_limit, share * equity_);
  }
  Real trifle() const { return dust * equity_; }
  static Whole index_of(const LaneGroup& group) {
    return Whole(static_cast<std::int64_t>(group.index));
  }

  void refuse_all(const PackView<Pack>& view) {
    for (LaneGroup& group : batch_.trades) {
      const Mask refused = group.lanes() && stopped_;
      const Mask matters = refused && batch_.orders[group.index].size != 0.0;
      batch_.report(view, group.index, matters, matters, Whole(ENVRACK_REASON_DAILY_LOSS));
      batch_.drop(group.index, refused);
      group.bits &= ~bits_of(refused);
    }
  }

  /// Finds what will still be working beside this pass's orders, and returns its value.
  Real survey(const PackView<Pack>& view, const LimitRules& rules, Output<double> pending) {
    for (std::size_t asset = 0; asset < symbols_.size(); ++asset) {
      symbols_[asset].read(view, batch_, asset, pending);
    }
    for (const LaneGroup& group : batch_.trades) {
      symbols_[group.asset].expect(group.lanes(), index_of(group),
                                   batch_.orders[group.index].is_target());
    }
    Real promised = 0.0;
    for (std::size_t asset = 0; asset < symbols_.size(); ++asset) {
      promised = promised + symbols_[asset].measure(rules, exposure_.before[asset]);
    }
    return promised;
  }

  Mask has_several_orders() const {
    Whole count(0);
    for (const LaneGroup& group : batch_.trades) count = count + one_if(group.lanes());
    return count > Whole(1);
  }

  /// Takes back the room that orders cannot be expected to free. A cut can leave an order less to
  /// free in its turn, so the lanes that two rounds do not settle count on nothing in a third.
  void withdraw_credit(const PackView<Pack>& view, const LimitRules& rules, Mask unsettled) {
    if (std::min(rules.gross, rules.net) == no_limit && rules.baskets.empty()) return;
    if (!rules.fill_limits) {
      unsettled = unsettled &&
                  (exposure_.breached() || baskets_.breached() || unaffordable(view, rules) > 0.0);
    }
    for (int round = 1; round <= 3 && any(unsettled); ++round) {
      if (round == 3) {
        for (Leg& leg : exposure_.legs) leg.sure = choose(unsettled, 0.0, leg.sure);
      } else {
        if (rules.fill_limits) expect_fills(view, rules, unsettled, 0.0);
        const Real lacking = unaffordable(view, rules);
        expect_fills(view, rules, unsettled && lacking > 0.0, lacking);
      }
      unsettled = rules.baskets.empty()
                      ? exposure_.refit(batch_.trades, unsettled, trifle())
                      : baskets_.refit(exposure_, batch_.trades, unsettled, trifle());
    }
  }

  /// The value of the entries that the venue will not pay for. Only a hedge relies on an entry.
  Real unaffordable(const PackView<Pack>& view, const LimitRules& rules) {
    // A contract's margin may be a fixed sum, whatever the leverage.
    if (!rules.limits_net || view.venue.point_value) return 0.0;
    const Real lacking = exposure_.gross_after(batch_.trades) - view.venue.leverage * equity_;
    return choose(lacking > trifle(), lacking, 0.0);
  }

  /// Any one of the entries may be the one that goes without what is `lacking`.
  void expect_fills(const PackView<Pack>& view, const LimitRules& rules, const Mask& where,
                    const Real& lacking) {
    if (!any(where)) return;
    for (const LaneGroup& group : batch_.trades) {
      Leg& leg = exposure_.legs[group.index];
      const auto& [held, unit_value] = batch_.quotes[group.asset];
      const Real value = leg.closing + greater(leg.opening - lacking, 0.0);
      const Real change = choose(unit_value > 0.0, leg.side * value / unit_value, 0.0);
      const Real filled = rules.fill_limits.filled(view, group.asset, held, change) * unit_value;
      const Real sure = lesser(filled, Real(rules.fill_limits.most_value()));
      leg.sure = choose(where && group.lanes(), lesser(leg.sure, sure), leg.sure);
    }
  }

  Doubts find_doubts(const Mask& several) {
    Real exits = 0.0;
    for (const LaneGroup& group : batch_.trades) {
      const OrderPlan<Pack>& plan = plans_[group.index];
      if (!any(plan.aimable)) continue;
      const Mask reverses = plan.aimable && exposure_.legs[group.index].value() > plan.harmless;
      exits = exits + choose(group.lanes() && reverses, plan.exit, 0.0);
    }
    if (!any(several || exits > 0.0)) return {several, PackView<Pack>::always(false)};
    const Real worst =
        greater(baskets_.unaided(exposure_, batch_.trades), exposure_.unaided(batch_.trades));
    return {several && worst > trifle(), exits > 0.0 && worst + exits > trifle()};
  }

  void rewrite(const PackView<Pack>& view, const LimitRules& rules, const LaneGroup& group,
               const Doubts& doubts) {
    const OrderPack<Pack>& order = batch_.orders[group.index];
    const Leg& leg = exposure_.legs[group.index];
    const OrderPlan<Pack>& plan = plans_[group.index];
    Symbol& symbol = symbols_[group.asset];
    PendingTrades<Real>& left = symbol.opening;
    const Mask here = group.lanes() && left.unit_value != 0.0;
    const Mask cut = here && plan.wanted - leg.value() > trifle();
    const Mask refused = cut && leg.value() <= trifle();
    Real change =
        choose(refused, 0.0, choose(cut, leg.side * leg.value() / left.unit_value, plan.asked));
    // An order that was cut to an exit leaves no dust.
    const Mask ends_flat = abs(left.held + change) <= trading::rounding_error * abs(change);
    change = choose(cut && ends_flat, -left.held, change);
    batch_.report(view, group.index, cut, refused, leg.reason);
    // A target must still replace the one before it, whose room was given away.
    const Mask dropped = refused && (!order.is_target() || left.to_target == 0.0);
    batch_.drop(group.index, dropped);
    const Mask kept = here && !dropped;

    const Mask could_go_short = PackView<Pack>::always(rules.long_only) && change < 0.0 &&
                                (!order.is_target() || order.size < 0.0);
    const Mask in_units =
        refused || doubts.interlocked || could_go_short || (cut && leg.closing > 0.0) || stopped_;
    // As a target, an order ends where it was judged to, even if an exit gets there first.
    const Mask exits =
        in_units && ends_flat && order.is(ENVRACK_ORDER_MARKET) && left.buys + left.sells == 0.0;
    const Mask aimed = plan.aimable && leg.value() > plan.harmless + trifle() &&
                       (leg.value() > plan.allowed || doubts.overtaken);
    const Mask is_target = order.is_target() || exits || aimed;
    change = choose(exits, -left.held, choose(aimed, change + left.to_target, change));
    batch_.restate(view, group.index, kept && (in_units || aimed), is_target, change, left.held);
    if (const Mask scaled = kept && cut && !in_units && !aimed; any(scaled)) {
      batch_.resize(view, group.index, scaled,
                    (change + choose(is_target, left.held, 0.0)) / plan.units_per_size);
    }
    left.add(kept && !plan.reduces, is_target, change);
    if (const Mask reduces = kept && plan.reduces; any(reduces)) {
      symbol.reducing.add(reduces, is_target, change);
      batch_.write(view, view.venue.orders.columns().flags, group.index,
                   reduces && !order.reduce_only(), order.flags + Whole(ENVRACK_FLAG_REDUCE_ONLY));
    }
  }

  Batch<Pack> batch_;
  Exposure<Pack> exposure_;
  BasketExposure<Pack> baskets_;
  std::vector<Symbol> symbols_;
  std::vector<OrderPlan<Pack>> plans_;  // By the order's index.
  Real equity_{};
  Mask stopped_{};
};

}  // namespace envrack::gates
