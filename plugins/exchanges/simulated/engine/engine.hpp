// Plays one bar for a pack of lanes, with any orders and any instrument.
//
// Every rule is written once, for all packs. A Mask argument names the lanes that a function acts
// on, and it leaves the others as they are. Work that no lane of the pack needs is skipped.
#pragma once

#include <envrack/trading/sizing.hpp>
#include <memory>
#include <span>

#include "../any_engine.hpp"
#include "../reporter.hpp"
#include "pack_state.hpp"

namespace envrack::simulated {

using kit::abs, kit::all, kit::any, kit::choose, kit::one_if, kit::for_each_set, kit::greater;
using kit::bits_of, kit::lesser, kit::sign_of, kit::sqrt;
using trading::Accounting, trading::reaches;

inline constexpr double endless = std::numeric_limits<double>::infinity();

/// As much of a quantity as there is room for. It leaves no dust for the next bar.
template <class Real>
Real fit(const Real& quantity, const Real& room) {
  return choose(quantity <= room * (1 + trading::rounding_error), quantity, room);
}

template <class Pack, EngineScope scope>
class Engine final : public AnyEngine {
 public:
  explicit Engine(const SimulatedModel& model);
  void play(const Lanes& lanes, std::size_t first, std::size_t end) override;

 private:
  static constexpr bool general = scope == EngineScope::general;
  static constexpr std::size_t usual_slots = 8;
  using Real = typename Pack::Real;
  using Whole = typename Pack::Whole;
  using Mask = typename Pack::Mask;
  using Order = OrderSlot<Pack, scope>;
  using Symbol = SymbolState<Pack, scope>;
  using Sizer = trading::SizerOf<Real>;

  /// The terms on which something may trade now.
  struct Offer {
    Real price;  // Before the spread, slippage and impact.
    Real slippage{};
    Mask limited{};
    Mask maker{};
    Mask at_limit{};  // It fills at its limit, whatever the price.
    Real limit{};
    Real furthest{};  // With a limit: the best price that the market offers it.
  };

  /// What one lane's fills cost in this episode.
  struct FillCosts {
    Real taker_fee, maker_fee, fee_per_unit, half_spread, slippage, stop_loss_slippage;
    Real taker_power, maker_power;
  };

  /// One way in which the price may have moved within a bar: see path.hpp.
  struct Path {
    Real first;  // Up (1) or down (-1).
    Real turn;   // After this many orders.
  };

  /// A state to come back to.
  struct SavedState {
    CashState<Pack> money;
    std::vector<PositionState<Pack>> positions;
    std::vector<OrderProgress<Pack>> orders;
  };

  class Queue;

  template <class T>
  using Several =
      std::conditional_t<scope == EngineScope::one_asset, std::array<T, 1>, std::vector<T>>;

  // bar.hpp: the order of events.
  void play_bar();
  void add_up();
  void open_bar();
  void close_bar();

  // quotes.hpp: the market.
  void list_streams();
  void fetch_ahead(std::size_t quarter, std::size_t asset) const;
  void read_quotes();
  void read_conditions(Symbol& symbol, const Mask& unusual);
  void read_instrument(Symbol& symbol);
  void read_costs();

  // signals.hpp: the account.
  void load_account();
  void load_exits_and_orders();
  void load_orders(Symbol& symbol);
  void store_account();
  void store_exits_and_orders();
  Whole store_orders(Symbol& symbol);

  // arrival.hpp: new orders.
  void receive();
  void refuse_invalid(const Order& order, const Mask& invalid);
  void place(Symbol& symbol, Order& order, const Mask& placed, bool shared);
  Order& new_slot(Symbol& symbol);

  // matching.hpp: what becomes of an order.
  void sweep(bool closing_auction);
  void meet_price(Symbol& symbol, Order& order, Mask on, bool exits_only);
  void execute(Symbol& symbol, Order& order, Mask on, const Offer& offer, bool exits_only);
  Real shown_of(const Symbol& symbol, const Order& order, const Real& quantity) const;
  void trade(Symbol& symbol, Order& order, const Mask& on, const Offer& offer, const Real& price,
             const Real& change, const Real& value, const Real& power, bool exits_only);
  Real enter(Symbol& symbol, Order& order, Mask on, const Real& side, const Real& wanted,
             const Real& price, const Real& mid, const Real& fee);
  void note_trade(Order& order, const Mask& on);
  void lapse(Symbol& symbol, Order& order, const Mask& on, int reason);
  Mask is_needless(const Symbol& symbol, const Order& order) const;

  // path.hpp: within the bar.
  void cross_bar();
  Mask find_touches(Symbol& symbol);
  void cross_all(const Mask& forward, const Mask& backward);
  void cross(Symbol& symbol, const Mask& on);
  Path worst_path(Symbol& symbol, const Mask& on);
  Real side_of_nearest(const Symbol& symbol) const;
  void follow(Symbol& symbol, const Mask& on, const Path& path);
  void follow_leg(Symbol& symbol, Mask on, const Real& direction, const Real& most);
  void meet_level(Symbol& symbol, Order& order, const Mask& on, const Real& extreme);
  template <class Play>
  Real rehearse(SavedState& saved, std::span<Symbol* const> symbols, const Play& play);

  // pricing.hpp: what a unit costs and needs.
  Real point(const Symbol& symbol, const Real& price) const;
  Real unit_margin(const Symbol& symbol, const Real& side, const Real& price, bool initial) const;
  MarginTotals<Real> share_of(const Symbol& symbol, const Real& price) const;
  Real fill_price(const Symbol& symbol, const Real& side, const Offer& offer,
                  const Real& slippage) const;
  Real impact_of(const Symbol& symbol, const Real& quantity) const;
  Real mid_of(const Symbol& symbol, const Real& side, const Offer& offer) const;
  Real room_for(const Symbol& symbol, const Real& side, const Offer& offer) const;
  Real level_for(const Symbol& symbol, const Real& side, const Real& limit) const;
  Real unit_fee(const Symbol& symbol, const Real& price, const Mask& maker) const;
  Real unit_value(const Symbol& symbol, const Sizer& sizer, const Real& power,
                  const Real& price) const;
  Real sizing_equity(const Symbol& symbol, const Real& price) const;
  Real spare_at(const Symbol& symbol, const Real& price) const;

  // booking.hpp: fills and charges.
  enum class Change { enlarges, reduces, rolls };
  template <Change change>
  void book(Symbol& symbol, const Mask& on, const Real& quantity, const Real& price,
            const Real& mid, const Real& fee, const Order* order, const char* cause = nullptr);
  void charge(Symbol* symbol, const Real& amount, const char* cause, Moment due);
  void charge_carry(Moment until);
  void charge_interest(Moment until, const Real& years);

  // exits.hpp: what closes a position without an order.
  Real liquidation_price(const Symbol& symbol) const;
  Real trigger_of_liquidation(const Symbol& symbol) const;
  Mask exit_in_reach(const Symbol& symbol, const Real& low, const Real& high) const;
  void arm_bracket(Symbol& symbol, const Order& order, const Mask& on, const Real& price);
  void exit_against(Symbol& symbol, const Mask& on, const Real& reached, bool gapped);
  void exit_in_favour(Symbol& symbol, const Mask& on, const Real& reached, bool gapped);
  void exit_at_open(Symbol& symbol);
  void leave_bracket(Symbol& symbol, const Mask& on, const Offer& offer, const char* cause);
  void liquidate(Symbol& symbol, const Mask& on, const Real& price);
  void call_margin();

  // lifecycle.hpp: what happens to the thing that is traded.
  void change_terms(Symbol& symbol);
  void reclaim_dividend(Symbol& symbol, const Real& held, const Real& charges);
  void roll(Symbol& symbol, const Real& old_price);
  void split(Symbol& symbol, const Real& ratio);
  template <class Move>
  void move_levels(Symbol& symbol, const Mask& on, const Move& moved);
  void settle(Symbol& symbol);

  std::size_t assets() const { return scope == EngineScope::one_asset ? 1 : market_.width; }
  std::span<Symbol> symbols() { return {symbols_.data(), assets()}; }
  bool has_options() const { return general && market_.right != nullptr; }
  static bool has_bracket(const Symbol& symbol) { return general && symbol.bracketed; }
  static Mask every_lane() { return !Mask{}; }
  std::size_t half() const { return moment_ == Moment::last_close ? 0 : 1; }
  const Real& mark(const Symbol& symbol) const { return symbol.quote.price[index_of(moment_)]; }
  const Mask& tradable(const Symbol& symbol) const { return symbol.quote.trades[half()]; }
  const Mask& liquid(const Symbol& symbol) const { return symbol.quote.liquid[half()]; }
  Real equity() const { return money_.balance.cash + money_.totals.worth; }
  bool recording() const { return reporter_.recording() && rehearsals_ == 0; }

  /// Each lane's value of a table by row, or with `symbol` by cell. `back` is 1 for the row before.
  template <class T>
  auto by_row(const T* values) const {
    return Pack::gather([&](std::size_t lane) { return values + rows_[lane]; });
  }
  Real by_cell(const double* values, const Symbol& symbol, std::size_t back = 0) const {
    return Pack::gather([&](std::size_t lane) { return values + cell(lane, symbol, back); });
  }
  std::size_t cell(std::size_t lane, const Symbol& symbol, std::size_t back = 0) const {
    return market_.cell(static_cast<std::size_t>(rows_[lane]) - back, symbol.asset);
  }

  /// The values of a signal, from those of the pack's first lane.
  template <class Signal>
  auto* column(Signal signal, std::size_t count = 1) const {
    return static_cast<decltype((*lanes_)[signal])>(columns_[signal.handle]) + first_ * count;
  }
  /// Moves a signal that has a value for each symbol. `place(symbol)` is a reference to a pack.
  template <class Signal, class Place>
  void load_by_symbol(Signal signal, const Place& place) {
    kit::load_each<Pack>(
        column(signal, assets()),
        assets(), [&](std::size_t asset) -> auto& { return place(symbols()[asset]); });
  }
  template <class Signal, class Place>
  void store_by_symbol(Signal signal, const Place& place) {
    kit::store_each<Pack>(
        column(signal, assets()),
        assets(), [&](std::size_t asset) -> auto& { return place(symbols()[asset]); });
  }

  const SimulatedModel& model_;
  const Settings settings_;
  const Market& market_;
  Reporter reporter_;

  const Lanes* lanes_ = nullptr;
  void* const* columns_ = nullptr;
  std::size_t first_ = 0;
  std::size_t later_ = 0;  // The first lane of the pack to fetch ahead, or 0.
  std::array<const char*, 8> lane_streams_{};
  std::array<const char*, 5> asset_streams_{};
  const std::int64_t* rows_ = nullptr;  // The bar that each lane plays.
  Moment moment_ = Moment::last_close;
  int rehearsals_ = 0;  // Above 0, what happens will be undone.
  Mask own_room_{};     // In a rehearsal: each order has the whole volume cap to itself.

  CashState<Pack> money_{};
  Real basis_{};  // The equity that a portfolio's orders are sized on.
  FillCosts costs_{};
  Several<Symbol> symbols_{};

  // Whether any lane has, or at the start of the bar had, such a thing.
  bool has_orders_ = false, has_timed_orders_ = false, has_brackets_ = false, has_idle_ = false;
  bool had_orders_ = false, eventful_ = false;

  Several<Order> arrivals_{};  // A column that the action does not send stays 0.
  std::vector<std::unique_ptr<Order>> slots_;
  std::size_t slots_used_ = 0;
  std::vector<Symbol*> touched_;
  SavedState before_symbols_, before_path_;
};

}  // namespace envrack::simulated
