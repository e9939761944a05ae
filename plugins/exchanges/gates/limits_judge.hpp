// How the gate `limits` judges one pass's orders, for a pack of lanes.
#pragma once

#include "commitment.hpp"

namespace envrack::gates {

template <class Pack>
class LimitsJudge {
 public:
  using Real = typename Pack::Real;
  using Whole = typename Pack::Whole;
  using Mask = typename Pack::Mask;

  explicit LimitsJudge(const Venue& venue)
      : batch_(venue),
        exposure_(venue),
        symbols_(venue.assets()),
        plans_(venue.orders.capacity()) {}

  void judge(const View<Pack>& view, const Rules& rules, const Day<Real>& day,
             Output<double> promises) {
    stopped_ = day.stopped != 0.0;
    equity_ = greater(view.equity(), 0.0);
    batch_.load(view);
    if (rules.closes && any(stopped_)) refuse_all(view);
    const Real promised = survey(view, rules, promises);
    for (const Group& group : batch_.trades) plan(view, rules, group);
    // Nothing may stand in the way of an exit after a loss.
    const Real turnover = greater(in_money(rules.turnover - day.turnover) - promised, 0.0);
    exposure_.fit(batch_.trades,
                  {in_money(rules.gross), choose(stopped_, no_limit, in_money(rules.net)),
                   choose(stopped_, no_limit, turnover)},
                  trifle());
    const Doubts doubts = find_doubts();
    for (const Group& group : batch_.trades) rewrite(view, rules, group, doubts);
    batch_.close_gaps(view);
    for (std::size_t asset = 0; asset < symbols_.size(); ++asset) {
      if (any(stopped_)) symbols_[asset].wind_down(view, rules, asset, stopped_);
      if (rules.tracks_orders)
        view.remember(symbols_[asset].all(), promises, asset, symbols_.size());
    }
  }

 private:
  using Group = typename Batch<Pack>::Group;
  using Leg = typename Exposure<Pack>::Leg;
  using Symbol = Commitment<Pack>;

  /// What `plan` found of an order. Its leg says what is left of it.
  struct Plan {
    Real asked, units_per_size;  // In units.
    Real wanted;                 // The rest are in money.
    Real opposed;                // The position that it trades against, if an exit may come first.
    Real harmless, allowed;      // After such an exit, its value that needs no care, and the most.
    Mask reduces;                // It is reduce-only, or is to be made so.
    Mask can_aim;                // It would mean the same as a target.
  };

  struct Doubts {
    Mask interlocked;  // Some orders keep within a limit only because others fill.
    Mask overtaken;    // An exit before a reversal could break a limit on the whole account.
  };

  Real in_money(const Real& share) const {
    return choose(share == no_limit, no_limit, share * equity_);
  }
  Real trifle() const { return dust * equity_; }
  static Whole index_of(const Group& group) {
    return Whole(static_cast<std::int64_t>(group.index));
  }

  void refuse_all(const View<Pack>& view) {
    for (Group& group : batch_.trades) {
      const Mask refused = group.lanes() && stopped_;
      const Mask matters = refused && batch_.orders[group.index].size != 0.0;
      batch_.report(view, group.index, matters, matters, Whole(ENVRACK_REASON_DAILY_LOSS));
      batch_.drop(group.index, refused);
      group.bits &= ~bits_of(refused);
    }
  }

  /// Finds what will still be working beside this pass's orders, and returns its value.
  Real survey(const View<Pack>& view, const Rules& rules, Output<double> promises) {
    for (std::size_t asset = 0; asset < symbols_.size(); ++asset) {
      symbols_[asset].read(view, batch_, asset, promises);
    }
    for (const Group& group : batch_.trades) {
      symbols_[group.asset].expect(group.lanes(), index_of(group),
                                   batch_.orders[group.index].is_target());
    }
    Real promised = 0.0;
    for (std::size_t asset = 0; asset < symbols_.size(); ++asset) {
      promised = promised + symbols_[asset].measure(rules, exposure_.before[asset]);
    }
    return promised;
  }

  /// Makes a leg of an order, within the limits on a single position.
  void plan(const View<Pack>& view, const Rules& rules, const Group& group) {
    const OrderPack<Pack>& order = batch_.orders[group.index];
    const auto& [held, unit_value] = batch_.quotes[group.asset];
    Symbol& symbol = symbols_[group.asset];
    const Mask here = group.lanes();
    const Real per_size = view.units_per_size(order, group.asset, unit_value);
    const Real asked = View<Pack>::change(order, per_size, held);
    const Mask sale = asked < 0.0;
    const Real side = choose(sale, Real(-1), Real(1));
    const Real opposed = greater(-side * held * unit_value, 0.0);
    const Real value = abs(asked * unit_value);
    const Real wanted = choose(order.reduce_only(), lesser(value, opposed), value);

    const Mask no_short = sale && View<Pack>::always(rules.long_only);
    const Real most = choose(stopped_ || no_short, 0.0, in_money(rules.weights[group.asset]));
    const Mask reduces = order.reduce_only() ||
                         ((stopped_ || no_short) && View<Pack>::always(rules.can_reduce_only));
    const Real start = choose(order.reduce_only(), -opposed, symbol.reach.of(sale));
    Real closing = lesser(greater(-start, 0.0), wanted);
    Real opening = lesser(wanted - closing, greater(most - greater(start, 0.0), 0.0));

    // If an exit overtakes it, all of it opens a position. One no larger than before is harmless.
    const Mask last = symbol.last == index_of(group) && order.is(ENVRACK_ORDER_MARKET);
    const Mask can_aim = last && symbol.first == symbol.last;
    const Mask exposed =
        opposed > 0.0 && !order.is_target() && !reduces && Symbol::may_be_overtaken(rules, sale);
    const Real bearable = choose(no_short, 0.0, opposed);
    const Real harmless = greater(bearable - symbol.fixed.of(sale), 0.0);
    const Real allowed = greater(most - symbol.fixed.of(sale), harmless);
    if (const Mask unaimed = here && exposed && !can_aim && closing + opening > harmless;
        any(unaimed)) {
      const Real total = lesser(closing + opening, allowed);
      closing = choose(unaimed, lesser(closing, harmless), closing);
      opening = choose(unaimed, total - closing, opening);
      symbol.start_from_flat(exposure_.before[group.asset], unaimed, sale);
    }

    const Real adds = choose(here && !reduces, closing + opening, 0.0);
    symbol.reach.add(sale, adds);
    symbol.fixed.add(sale, choose(order.is_target(), 0.0, adds));
    const Whole reason = choose(
        stopped_, Whole(ENVRACK_REASON_DAILY_LOSS),
        choose(no_short, Whole(ENVRACK_REASON_LONG_ONLY), Whole(ENVRACK_REASON_WEIGHT_LIMIT)));
    set(exposure_.legs[group.index], plans_[group.index], group,
        {side, closing, opening, last && view.trades(group.asset), reason},
        {asked, per_size, wanted, choose(exposed && can_aim, opposed, 0.0), harmless, allowed,
         reduces, can_aim});
  }

  /// The groups of one index share its leg and its plan, each in its own lanes.
  void set(Leg& leg, Plan& plan, const Group& group, const Leg& new_leg,
           const Plan& new_plan) const {
    if (&group == batch_.trades.data() || (&group - 1)->index != group.index) {
      leg = new_leg;
      plan = new_plan;
      return;
    }
    const Mask here = group.lanes();
    const auto value = [&](const auto& yes, const auto& no) { return choose(here, yes, no); };
    const auto mask = [&](const Mask& yes, const Mask& no) {
      return (here && yes) || (!here && no);
    };
    leg = {value(new_leg.side, leg.side), value(new_leg.closing, leg.closing),
           value(new_leg.opening, leg.opening), mask(new_leg.sure, leg.sure),
           value(new_leg.reason, leg.reason)};
    for (Real Plan::*field : {&Plan::asked, &Plan::units_per_size, &Plan::wanted, &Plan::opposed,
                              &Plan::harmless, &Plan::allowed}) {
      plan.*field = value(new_plan.*field, plan.*field);
    }
    plan.reduces = mask(new_plan.reduces, plan.reduces);
    plan.can_aim = mask(new_plan.can_aim, plan.can_aim);
  }

  Doubts find_doubts() {
    Whole count(0);
    Real exits = 0.0;
    for (const Group& group : batch_.trades) {
      const Plan& plan = plans_[group.index];
      const Mask reverses = group.lanes() && exposure_.legs[group.index].value() > plan.harmless;
      count = count + count_if(group.lanes());
      exits = exits + choose(reverses, plan.opposed, 0.0);
    }
    const Mask several = count > Whole(1);
    if (!any(several || exits > 0.0)) return {several, several};
    const auto excess = exposure_.unaided(batch_.trades);
    const Real worst =
        greater(excess[Exposure<Pack>::gross],
                greater(excess[Exposure<Pack>::net_long], excess[Exposure<Pack>::net_short]));
    return {several && worst > trifle(), worst + exits > trifle()};
  }

  void rewrite(const View<Pack>& view, const Rules& rules, const Group& group,
               const Doubts& doubts) {
    const OrderPack<Pack>& order = batch_.orders[group.index];
    const Leg& leg = exposure_.legs[group.index];
    const Plan& plan = plans_[group.index];
    Symbol& symbol = symbols_[group.asset];
    Promise<Real>& left = symbol.opening;
    const Mask here = group.lanes() && left.unit_value != 0.0;
    const Mask cut = here && plan.wanted - leg.value() > trifle();
    const Mask refused = cut && leg.value() <= trifle();
    Real change =
        choose(refused, 0.0, choose(cut, leg.side * leg.value() / left.unit_value, plan.asked));
    // An order that was cut to an exit leaves no dust.
    const Mask ends_flat = abs(left.held + change) <= trading::rounding * abs(change);
    change = choose(cut && ends_flat, -left.held, change);
    batch_.report(view, group.index, cut, refused, leg.reason);
    // A target must still replace the one before it, whose room was given away.
    const Mask dropped = refused && (!order.is_target() || left.to_target == 0.0);
    batch_.drop(group.index, dropped);
    const Mask kept = here && !dropped;

    const Mask could_go_short = View<Pack>::always(rules.long_only) && change < 0.0 &&
                                (!order.is_target() || order.size < 0.0);
    const Mask in_units =
        refused || doubts.interlocked || could_go_short || (cut && leg.closing > 0.0) || stopped_;
    // As a target, an order ends where it was judged to, even if an exit gets there first.
    const Mask exits =
        in_units && ends_flat && order.is(ENVRACK_ORDER_MARKET) && left.buys + left.sells == 0.0;
    const Mask aimed = plan.opposed > 0.0 && leg.value() > plan.harmless + trifle() &&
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
  std::vector<Symbol> symbols_;
  std::vector<Plan> plans_;  // By the order's index.
  Real equity_{};
  Mask stopped_{};
};

}  // namespace envrack::gates
