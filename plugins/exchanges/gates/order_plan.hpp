// What the gate `limits` makes of one order, within the limits on a single position.
#pragma once

#include "commitment.hpp"

namespace envrack::gates {

/// The order's leg says what is left of it.
template <class Pack>
struct OrderPlan {
  using Real = typename Pack::Real;
  using Whole = typename Pack::Whole;
  using Mask = typename Pack::Mask;
  using LaneGroup = typename Batch<Pack>::LaneGroup;

  /// `most` is the largest position in money. The groups of one index share its plan and its leg,
  /// each in its own lanes.
  void make(const PackView<Pack>& view, const LimitRules& rules, const OrderPack<Pack>& order,
            const LaneGroup& group, const Mask& stopped, Real most, Commitment<Pack>& symbol,
            Exposure<Pack>& exposure) {
    const Mask here = group.lanes();
    const auto set = [&](auto& field, const auto& value) { field = choose(here, value, field); };
    const Real& held = symbol.opening.held;
    const Real& unit_value = symbol.opening.unit_value;
    set(units_per_size, view.units_per_size(order, group.asset, unit_value));
    set(asked, PackView<Pack>::change(order, units_per_size, held));
    const Mask sale = asked < 0.0;
    const Real side = choose(sale, Real(-1), Real(1));
    const Real opposed = greater(-side * held * unit_value, 0.0);
    const Real value = abs(asked * unit_value);
    set(wanted, choose(order.reduce_only(), lesser(value, opposed), value));

    const Mask no_short = sale && PackView<Pack>::always(rules.long_only);
    const Mask opens_nothing = stopped || no_short;
    most = choose(opens_nothing, 0.0, most);
    const Mask marked =
        order.reduce_only() || (opens_nothing && PackView<Pack>::always(rules.can_reduce_only));
    reduces = (here && marked) || (!here && reduces);
    const Real start = choose(order.reduce_only(), -opposed, symbol.reach.of(sale));
    Real closing = lesser(greater(-start, 0.0), wanted);
    Real opening = lesser(wanted - closing, greater(most - greater(start, 0.0), 0.0));

    const Whole index(static_cast<std::int64_t>(group.index));
    const Mask last = symbol.last == index && order.is(ENVRACK_ORDER_MARKET);
    const Mask exposed = here && opposed > 0.0 && !order.is_target() && !reduces &&
                         Commitment<Pack>::may_be_overtaken(rules, sale);
    aimable = !here && aimable;
    if (any(exposed)) {
      // If an exit overtakes it, all of it opens a position. One no larger than before is harmless.
      set(exit, opposed);
      set(harmless, greater(choose(no_short, 0.0, opposed) - symbol.fixed.of(sale), 0.0));
      set(allowed, greater(most - symbol.fixed.of(sale), harmless));
      aimable = aimable || (exposed && last && symbol.first == index);
      const Mask from_flat = exposed && !aimable && closing + opening > harmless;
      const Real total = lesser(closing + opening, allowed);
      closing = choose(from_flat, lesser(closing, harmless), closing);
      opening = choose(from_flat, total - closing, opening);
      symbol.start_from_flat(exposure.before[group.asset], from_flat, sale);
    }
    if (any(here && symbol.last != index)) {
      const Real adds = choose(here && !reduces, closing + opening, 0.0);
      symbol.reach.add(sale, adds);
      symbol.fixed.add(sale, choose(order.is_target(), 0.0, adds));
    }

    auto& leg = exposure.legs[group.index];
    set(leg.side, side);
    set(leg.closing, closing);
    set(leg.opening, opening);
    const Whole limit =
        choose(no_short, Whole(ENVRACK_REASON_LONG_ONLY), Whole(ENVRACK_REASON_WEIGHT_LIMIT));
    set(leg.reason, choose(stopped, Whole(ENVRACK_REASON_DAILY_LOSS), limit));
    set(leg.sure, choose(last && view.trades(group.asset), no_limit, Real(0)));
  }

  Real asked, units_per_size;  // In units. The rest are in money.
  Real wanted;
  Mask reduces;  // It is reduce-only, or is to be made so.
  /// An exit may overtake it, but it would mean the same as a target, which is safe from that.
  Mask aimable;
  // Where that is so: the exit's value, and after it the order's that needs no care, and its most.
  Real exit, harmless, allowed;
};

}  // namespace envrack::gates
