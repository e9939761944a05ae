// How many day trades a symbol's orders could make, and how many a bar did.
#pragma once

#include "batch.hpp"

namespace envrack::gates {

/// What the gate `pattern_day_trader` remembers of a symbol.
template <class Real>
struct SymbolMemory {
  Real held{};
  Real opened{};  // The side that was opened today and not traded against since, or 0.
  Real buys{};    // At most this many orders are working.
  Real sells{};
  Real bracketed_buys{};  // Those of them that bring an exit of their own.
  Real bracketed_sells{};
  Real bracketed{};  // Whether the position may have one.

  auto fields() {
    return std::array{&held, &opened, &buys, &sells, &bracketed_buys, &bracketed_sells, &bracketed};
  }

  void limit_working(const Real& most) {
    for (Real* count : {&buys, &sells, &bracketed_buys, &bracketed_sells})
      *count = lesser(*count, most);
  }
};
static_assert(sizeof(SymbolMemory<double>) == 56, "snapshots and journals hold it");

template <class Mask>
auto tally(const Mask& mask) {
  return choose(mask, 1.0, 0.0);
}

/// That, with what the venue's list and this pass's orders add to it.
template <class Real>
struct DayTradeRisk : SymbolMemory<Real> {
  using Mask = kit::MaskOf<Real>;

  Real reducing{};  // How many of the orders are reduce-only.
  Real to_buy{};    // The sums of their sizes, in whatever unit. They only show that a side traded.
  Real to_sell{};

  /// The most day trades that can come with no further order. Each needs a change of side, and
  /// something that was opened before it.
  Real day_trades() const {
    const Real ups =
        this->buys + this->bracketed_sells + choose(this->held < 0.0, this->bracketed, 0.0);
    const Real downs =
        this->sells + this->bracketed_buys + choose(this->held > 0.0, this->bracketed, 0.0);
    const Real pairs = lesser(ups, downs);
    const Mask one_more = this->opened * (downs - ups) > 0.0;
    const Mask one_less = this->opened == 0.0 && ups == downs && pairs > 0.0;
    const Real turns = 2.0 * pairs + tally(one_more) - tally(one_less);
    return lesser(turns, abs(this->opened) + ups + downs - reducing);
  }

  /// Counts an order that trades `change`, or with `times` -1 takes it back.
  void count(const Mask& where, const Real& change, const Mask& reduce_only, const Mask& bracket,
             double times = 1) {
    const Real up = choose(where && change > 0.0, times, 0.0);
    const Real down = choose(where && change < 0.0, times, 0.0);
    this->buys = this->buys + up;
    this->sells = this->sells + down;
    this->bracketed_buys = this->bracketed_buys + choose(bracket && !reduce_only, up, 0.0);
    this->bracketed_sells = this->bracketed_sells + choose(bracket && !reduce_only, down, 0.0);
    reducing = reducing + choose(reduce_only, up + down, 0.0);
  }

  /// A target's size stays the same as it fills. So it is in the sums only `at_outset`, and they
  /// then always differ.
  template <class Order>
  void add_size(const Order& order, const Mask& where, const Real& change, bool at_outset) {
    const Real size = choose(order.is_target(), Real(at_outset ? 1 : 0), abs(order.size));
    to_buy = to_buy + choose(where && change > 0.0, size, 0.0);
    to_sell = to_sell + choose(where && change < 0.0, size, 0.0);
  }

  /// Takes the orders from the venue's list, but for those that are `cancelled(id)`.
  template <class Pack, class Cancelled>
  void recount(const PackView<Pack>& view, std::size_t asset, bool at_outset,
               const Cancelled& cancelled) {
    this->buys = this->sells = 0.0;
    view.each_working(asset,
                      [&](const OrderPack<Pack>& order, const Mask& listed, const Real& change) {
                        const Mask stays = listed && !cancelled(order.id);
                        count(stays, change, order.reduce_only(), PackView<Pack>::always(false));
                        add_size(order, stays, change, at_outset);
                      });
    // The list does not say which orders have brackets.
    this->bracketed_buys = lesser(this->bracketed_buys, this->buys);
    this->bracketed_sells = lesser(this->bracketed_sells, this->sells);
  }
};

/// What one bar shows of its day trades, over all symbols.
template <class Real>
struct Evidence {
  using Mask = kit::MaskOf<Real>;

  Real seen{};
  Real unseen{};     // Round trips that the venue counted, and that no position shows.
  Real suspected{};  // A purchase and a sale in one bar hide each other, so the worst is assumed.

  Real day_trades() const { return seen + greater(unseen, suspected); }

  /// Moves a symbol on to the position `held`. It is `mixed` if both its sides may have traded.
  void take(DayTradeRisk<Real>& risk, const Real& held, const Mask& mixed, const Real& fills) {
    const Real was = risk.held;
    const Real change =
        choose(abs(held - was) <= trading::rounding_error * abs(was), 0.0, held - was);
    const Mask against = risk.opened * change < 0.0;
    seen = seen + tally(against);
    unseen = unseen - tally(was != 0.0 && held * was <= 0.0);
    if (any(mixed)) {
      const Real most = lesser(risk.day_trades(), fills - tally(risk.opened == 0.0));
      suspected = suspected + choose(mixed, greater(most - tally(against), 0.0), 0.0);
    }
    const Mask opens = mixed || trading::part_added(was, change) != 0.0;
    risk.opened = choose(opens, sign_of(held), choose(against, 0.0, risk.opened));
    const Mask keeps_bracket = risk.bracketed != 0.0 && held * was > 0.0;
    const Real entries = choose(held > 0.0, risk.bracketed_buys, risk.bracketed_sells);
    risk.bracketed = tally(held != 0.0 && (keeps_bracket || entries > 0.0));
    risk.held = held;
  }
};

}  // namespace envrack::gates
