// What the engine holds of a pack of lanes while it plays a bar. Each value has one number a lane.
#pragma once

#include <array>
#include <envrack/kit/pack.hpp>
#include <envrack/trading/accounting.hpp>
#include <envrack/trading/order_codes.hpp>
#include <vector>

#include "../any_engine.hpp"

namespace envrack::simulated {

/// The part of an order that trading changes.
template <class Pack>
struct OrderProgress {
  using Real = typename Pack::Real;
  using Mask = typename Pack::Mask;

  Real size;  // Once it has started to trade, the quantity left, unless it is a target.
  typename Pack::Whole unit;
  Real display;    // Once it has started to trade, the quantity that shows.
  Mask live;       // In any other lane, all else here means nothing.
  Mask triggered;  // Its stop has been reached.
  Mask resting;    // It has waited in the book, so it is a maker.
  Mask started;
  Mask visited;  // It has traded, or tried to, in this bar.
  Mask changed;  // Its signals no longer say all this.
};

/// At most one order in each lane. The lanes' orders have nothing to do with each other.
template <class Pack, EngineScope scope>
struct OrderSlot : OrderProgress<Pack> {
  using Real = typename Pack::Real;
  using Whole = typename Pack::Whole;
  using Mask = typename Pack::Mask;

  // As trading::TaggedOrder has them.
  Whole asset, type, lifetime, id, flags;
  Real limit, stop, stop_loss, take_profit;

  Whole number;  // Its id, the sender's or ours.
  Whole day_end;

  // Where it meets the price within this bar, if it is `touched`, and whether on the way up.
  Real level;
  Mask touched, upward;

  /// Call it once the fields are set. A bar asks about them many times, so the answers are kept.
  void read_terms() {
    limited_ = trading::type_has_limit(type);
    stopped_ = trading::type_has_stop(type);
    on_close_ = type == Whole(ENVRACK_ORDER_MARKET_ON_CLOSE);
    timed_ = on_close_ || lifetime == Whole(ENVRACK_LIFETIME_DAY);
    immediate_ = lifetime == Whole(ENVRACK_LIFETIME_IMMEDIATE_OR_CANCEL);
    iceberg_ = this->display > 0.0;
    bracketed_ = stop_loss != 0.0 || take_profit != 0.0;
    reduces_ = trading::flags_include(flags, ENVRACK_FLAG_REDUCE_ONLY);
    posts_ = trading::flags_include(flags, ENVRACK_FLAG_POST_ONLY);
  }

  Mask is_cancel() const { return term(type == Whole(ENVRACK_ORDER_CANCEL)); }
  Mask is_target() const { return trading::unit_is_target(this->unit); }
  Mask awaits_stop() const { return has_stop() && !this->triggered; }
  Mask has_terms() const { return term(type + lifetime + flags != Whole(0)) || has_bracket(); }
  // These say what `read_terms` found.
  Mask has_limit() const { return term(limited_); }
  Mask has_stop() const { return term(stopped_); }
  Mask is_on_close() const { return term(on_close_); }
  Mask ends_with_day() const { return term(timed_); }
  Mask is_immediate() const { return term(immediate_); }
  Mask is_iceberg() const { return term(iceberg_); }
  Mask has_bracket() const { return term(bracketed_); }
  Mask reduce_only() const { return term(reduces_); }
  Mask post_only() const { return term(posts_); }

 private:
  static Mask term(const Mask& mask) { return scope == EngineScope::general ? mask : Mask{}; }

  Mask limited_, stopped_, on_close_, timed_, immediate_, iceberg_, bracketed_, reduces_, posts_;
};

/// What positions add up to under account-wide margin, at the present marks.
template <class Real>
struct MarginTotals {
  Real worth{};
  Real initial{};
  Real maintenance{};
};

/// The part of an account that is not of one symbol.
template <class Pack>
struct CashState {
  trading::BalanceOf<typename Pack::Real> balance;
  typename Pack::Whole filled_orders;
  MarginTotals<typename Pack::Real> totals;
};

/// An account's stake in one symbol.
template <class Pack>
struct PositionState {
  using Real = typename Pack::Real;
  using Mask = typename Pack::Mask;

  trading::PositionOf<Real> held;
  MarginTotals<Real> share;     // Its part of the account's totals.
  Mask entered_inside;          // The position was opened or enlarged after this bar's open.
  Mask stopping;                // The bracket's stop was reached, and the exit is not yet complete.
  Real stop_loss, take_profit;  // The prices of its bracket, or 0.
  Real room;                    // Under a volume cap, what may still trade in this bar.
  Real taken;                   // With price impact, what has traded in it.
};

/// One symbol's bar. An array of three is by Moment, and one of two is for before and from the
/// open. What the settings do not call for is not read.
template <class Pack>
struct SymbolBar {
  using Real = typename Pack::Real;
  using Mask = typename Pack::Mask;

  std::array<Real, 3> price;
  Real high, low;
  std::array<Mask, 2> trades;
  std::array<Mask, 2> liquid;  // Orders wait through a bar that has no volume.
  Mask expired;
  Mask eventful;  // It rolls, splits or pays a dividend.

  Real volume, impact;
  std::array<Real, 2> funding;
  std::array<Real, 3> rate, short_margin;
  std::array<Real, 2> half_spread;
  std::array<Mask, 2> option;
};

/// All about one symbol.
template <class Pack, EngineScope scope>
struct SymbolState : PositionState<Pack> {
  std::size_t asset;
  const Asset* terms;
  std::vector<OrderSlot<Pack, scope>*> orders;  // In each lane, oldest first.
  bool bracketed;                               // Whether any lane may have a bracket.
  typename Pack::Mask touched;                  // The bar reaches an order or an exit.
  SymbolBar<Pack> quote;
  typename Pack::Whole idle_bars;
  // For moving a signal that has no place above.
  typename Pack::Real real;
  typename Pack::Whole whole;
};

}  // namespace envrack::simulated
