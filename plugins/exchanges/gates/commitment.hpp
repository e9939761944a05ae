// How far the orders in one symbol may yet take its position, as the gate `limits` counts it.
#pragma once

#include "exposure.hpp"
#include "limits_memory.hpp"

namespace envrack::gates {

template <class Pack>
struct Commitment {
  using Real = typename Pack::Real;
  using Whole = typename Pack::Whole;
  using Mask = typename Pack::Mask;
  using Reach = typename Exposure<Pack>::Reach;

  /// A value for purchases, and one for sales.
  struct BySide {
    Real buying, selling;

    Real of(const Mask& sale) const { return choose(sale, selling, buying); }
    void add(const Mask& sale, const Real& value) {
      buying = buying + choose(sale, 0.0, value);
      selling = selling + choose(sale, value, 0.0);
    }
  };

  static Mask may_be_overtaken(const LimitRules& rules, const Mask& sale) {
    return !sale || PackView<Pack>::always(rules.sales_may_be_overtaken);
  }

  /// Finds the orders that are working, and that this pass does not cancel.
  void read(const PackView<Pack>& view, const Batch<Pack>& batch, std::size_t asset,
            Output<double> memory) {
    const auto& [held, unit_value] = batch.quotes[asset];
    opening = reducing = {0.0, 0.0, 0.0, held, unit_value};
    first = last = Whole(-1);
    replaced = PackView<Pack>::always(false);
    if (!view.venue.working) {
      opening = view.template recall<PendingTrades<Real>>(memory, asset, batch.quotes.size());
      opening.cancel(batch.cancels(asset, Whole(0)));
      return;
    }
    view.each_working(asset,
                      [&](const OrderPack<Pack>& order, const Mask& listed, const Real& change) {
                        const Mask stays = listed && !batch.cancels(asset, order.id);
                        opening.add(stays && !order.reduce_only(), order.is_target(), change);
                        reducing.add(stays && order.reduce_only(), order.is_target(), change);
                      });
  }

  /// Notes each of this pass's orders, in turn.
  void expect(const Mask& where, const Whole& index, const Mask& is_target) {
    first = choose(where && first < Whole(0), index, first);
    last = choose(where, index, last);
    replaced = (where && is_target) || (!where && replaced);
  }

  /// Then works out the reach of the working orders, and returns their value.
  Real measure(const LimitRules& rules, Reach& before) {
    PendingTrades<Real> left = opening;
    left.to_target = choose(replaced, 0.0, left.to_target);
    const Real& value = left.unit_value;
    reach = {(left.held + left.up()) * value, (left.down() - left.held) * value};
    fixed = {left.buys * value, left.sells * value};
    before = {-reach.selling - lesser(reducing.down(), greater(left.held, 0.0)) * value,
              reach.buying + lesser(reducing.up(), greater(-left.held, 0.0)) * value,
              greater(fixed.buying, rules.sales_may_be_overtaken ? fixed.selling : Real(0))};
    const Mask is_long = left.held > 0.0;
    const Mask reverses = fixed.of(is_long) > abs(left.held) * value;
    start_from_flat(before, reverses && may_be_overtaken(rules, is_long), is_long);
    return (left.up() + left.down() + reducing.up() + reducing.down()) * value;
  }

  /// Has the totals count one side's orders as if the position had been closed before them.
  void start_from_flat(Reach& before, const Mask& where, const Mask& sale) const {
    if (!any(where)) return;
    const Real& value = opening.unit_value;
    before.low = choose(where && sale, lesser(before.low, -opening.sells * value), before.low);
    before.high = choose(where && !sale, greater(before.high, opening.buys * value), before.high);
  }

  /// Sends the loss stop's own orders, as far as the action left room. The rest follow on later
  /// bars.
  void wind_down(const PackView<Pack>& view, const LimitRules& rules, std::size_t asset,
                 const Mask& stopped) {
    const auto send = [&](const Mask& where, const trading::Order& order) {
      unsigned sent = 0;
      kit::for_each_set(where && stopped, [&](std::size_t lane) {
        if (view.venue.orders.add(view.lanes, view.first + lane, {order})) sent |= 1U << lane;
      });
      return Pack::mask_of(sent);
    };
    const auto index = static_cast<std::int64_t>(asset);
    const Real& held = opening.held;
    if (rules.can_cancel) {
      const Mask may_open = opening.up() > greater(-held, 0.0) * (1 + dust) ||
                            opening.down() > greater(held, 0.0) * (1 + dust);
      const Mask in_the_way =
          PackView<Pack>::always(rules.closes) && opening.buys + opening.sells > 0.0;
      opening.cancel(send(may_open || in_the_way, {.asset = index, .type = ENVRACK_ORDER_CANCEL}));
    }
    if (!rules.closes) return;
    const Mask open = (held != 0.0 || opening.to_target != 0.0) && view.trades(asset);
    const Mask closing = send(open, {.unit = ENVRACK_UNIT_TARGET_QUANTITY, .asset = index});
    opening.to_target = choose(closing, -held, opening.to_target);
  }

  PendingTrades<Real> all() const {
    return {opening.buys + reducing.up(), opening.sells + reducing.down(), opening.to_target,
            opening.held, opening.unit_value};
  }

  PendingTrades<Real> opening,
      reducing;       // The orders that may open a position, and those that may not.
  BySide reach;       // How far the first kind, with this pass's, take it to each side, in money.
  BySide fixed;       // The value of those of them that are no targets.
  Whole first, last;  // The indices of this pass's orders, or -1.
  Mask replaced;      // The last of those is a target.
};

}  // namespace envrack::gates
