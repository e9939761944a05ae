// What happens between a bar's open and its close.
//
// A bar does not say in which order its prices came. Any fixed guess can be farmed, since an agent
// can place its orders to suit it. So where the order matters, the engine rehearses several, and
// plays the one that leaves the least equity at the close.
#pragma once

#include "engine.hpp"

namespace envrack::simulated {

/// A path may turn back after this many orders at most, or else goes all the way first.
inline constexpr int latest_turn = 3;

/// Whether one outcome is worse than another by more than rounding.
template <class Real>
auto is_worse(const Real& equity, const Real& other) {
  return equity < other - trading::rounding_error * abs(other);
}

template <class Pack, EngineScope scope>
void Engine<Pack, scope>::cross_bar() {
  if (assets() > 1 && !(general && (has_orders_ || has_brackets_))) return;
  touched_.clear();
  Mask once{};
  Mask twice{};
  Mask trades{};
  for (Symbol& symbol : symbols()) {
    symbol.touched = exit_in_reach(symbol, symbol.quote.low, symbol.quote.high);
    if (any(symbol.touched)) exit_at_open(symbol);  // For a position that was opened there.
    if (general && has_orders_) {
      const Mask orders = find_touches(symbol);
      symbol.touched = symbol.touched || orders;
      trades = trades || orders;
    }
    if (!any(symbol.touched)) continue;
    touched_.push_back(&symbol);
    twice = twice || (once && symbol.touched);
    once = once || symbol.touched;
  }
  if (touched_.empty()) return;

  // Symbols compete for the account's money, so it matters too which of them came first.
  Mask backward{};
  if (const Mask doubtful = twice && trades; any(doubtful)) {
    Pack::run([&] {
      const auto outcome = [&](const Mask& forward, const Mask& reversed) {
        return rehearse(before_symbols_, touched_, [&] { cross_all(forward, reversed); });
      };
      backward = doubtful && is_worse(outcome(Mask{}, doubtful), outcome(doubtful, Mask{}));
    });
  }
  cross_all(!backward, backward);
}

/// Marks the orders that the bar reaches, and returns the lanes that have one.
template <class Pack, EngineScope scope>
typename Pack::Mask Engine<Pack, scope>::find_touches(Symbol& symbol) {
  Mask found{};
  for (Order* const slot : symbol.orders) {
    Order& order = *slot;
    const Mask waits = order.awaits_stop();
    order.touched = order.live && !order.visited && (waits || order.has_limit()) &&
                    tradable(symbol) && liquid(symbol);
    if (!any(order.touched)) continue;
    const Real side = sign_of(order.size);
    const Real direction = choose(waits, side, -side);
    order.upward = direction > 0.0;
    order.level = choose(waits, order.stop, level_for(symbol, side, order.limit));
    const Real extreme = choose(order.upward, symbol.quote.high, symbol.quote.low);
    order.touched = order.touched && reaches(extreme, order.level, direction);
    found = found || order.touched;
  }
  return found;
}

template <class Pack, EngineScope scope>
void Engine<Pack, scope>::cross_all(const Mask& forward, const Mask& backward) {
  Pack::run([&] {
    for (Symbol* symbol : touched_) cross(*symbol, forward && symbol->touched);
    if (!any(backward)) return;
    for (auto symbol = touched_.rbegin(); symbol != touched_.rend(); ++symbol) {
      cross(**symbol, backward && (*symbol)->touched);
    }
  });
}

template <class Pack, EngineScope scope>
void Engine<Pack, scope>::cross(Symbol& symbol, const Mask& on) {
  if (any(on)) Pack::run([&] { follow(symbol, on, worst_path(symbol, on)); });
}

/// Among equals, it goes first against the position, or with none to the nearer extreme.
template <class Pack, EngineScope scope>
typename Engine<Pack, scope>::Path Engine<Pack, scope>::worst_path(Symbol& symbol, const Mask& on) {
  const SymbolBar<Pack>& quote = symbol.quote;
  const Real& held = symbol.held.quantity;
  const Real nearer = choose(quote.high - mark(symbol) < mark(symbol) - quote.low, 1.0, -1.0);
  Path usual{choose(held != 0.0, -sign_of(held), nearer), endless};
  if (!general || !has_orders_) return usual;

  Real above = 0.0;
  Real below = 0.0;
  Mask bracketed{};
  Mask stops{};
  for (const Order* order : symbol.orders) {
    const Mask met = on && order->live && order->touched;
    above = above + choose(met && order->upward, 1.0, 0.0);
    below = below + choose(met && !order->upward, 1.0, 0.0);
    bracketed = bracketed || (met && order->has_bracket());
    stops = stops || (met && order->awaits_stop());
  }
  if (!any(above + below > 0.0)) return usual;
  const Mask exit_above = exit_in_reach(symbol, mark(symbol), quote.high);
  const Mask exit_below = exit_in_reach(symbol, quote.low, mark(symbol));
  // An order may open a position that is then closed by force before the next order is met.
  const bool liquidates = settings_.margin.leverage > 1 || settings_.margin.shorts;
  const Mask fragile = liquidates ? every_lane() : bracketed;
  const Mask up = above > 0.0 || exit_above;
  const Mask down = below > 0.0 || exit_below;
  Mask doubtful = above + below > 0.0 && ((up && down) || (above + below > 1.0 && fragile));
  if (!any(doubtful)) return usual;

  const auto outcome = [&](const Mask& lanes, const Path& path) {
    Real equity;
    Pack::run([&] {
      Symbol* const alone = &symbol;
      equity = rehearse(before_path_, {&alone, 1}, [&] { follow(symbol, lanes, path); });
    });
    return equity;
  };

  // Where limit orders compete for volume and for nothing else, the nearest goes first. One that
  // loses its turn to the other side has lost a round trip, so that is against the agent too.
  const Mask limits = up && down && !(stops || bracketed || exit_above || exit_below);
  if (settings_.volume_share > 0 && any(doubtful && limits)) {
    own_room_ = doubtful && limits;
    const Real rising = outcome(own_room_, {1.0, endless});
    const Real falling = outcome(own_room_, {-1.0, endless});
    const Mask queued = own_room_ && !is_worse(rising, falling) && !is_worse(falling, rising);
    own_room_ = Mask{};
    usual.first = choose(queued, side_of_nearest(symbol), usual.first);
    doubtful = doubtful && !queued;
  }

  Path worst = usual;
  Real least = endless;
  const auto attempt = [&](const Mask& lanes, const Path& path, bool first) {
    if (!any(lanes)) return;
    const Real equity = outcome(lanes, path);
    const Mask worse = first ? lanes : lanes && is_worse(equity, least);
    least = choose(worse, equity, least);
    worst = {choose(worse, path.first, worst.first), choose(worse, path.turn, worst.turn)};
  };
  attempt(doubtful, usual, true);
  attempt(doubtful && up && down, {-usual.first, endless}, false);
  for (int turn = 1; turn <= latest_turn; ++turn) {
    const Real orders = turn;
    attempt(doubtful && above + choose(exit_above, 1.0, 0.0) > orders, {1.0, orders}, false);
    attempt(doubtful && below + choose(exit_below, 1.0, 0.0) > orders, {-1.0, orders}, false);
  }
  return worst;
}

/// Whether the touched order that is nearest to the open lies above it (1) or below (-1).
template <class Pack, EngineScope scope>
typename Pack::Real Engine<Pack, scope>::side_of_nearest(const Symbol& symbol) const {
  Real nearest = endless;
  for (const Order* order : symbol.orders) {
    const Real distance = order->level - mark(symbol);
    nearest =
        choose(order->live && order->touched && abs(distance) < abs(nearest), distance, nearest);
  }
  return choose(nearest > 0.0, 1.0, -1.0);
}

/// Returns the equity at the close, but for the symbols that the lane's bar leaves alone, and then
/// undoes what `play` did to these symbols and to the account.
template <class Pack, EngineScope scope>
template <class Play>
typename Pack::Real Engine<Pack, scope>::rehearse(SavedState& saved,
                                                  std::span<Symbol* const> symbols,
                                                  const Play& play) {
  saved.money = money_;
  saved.positions.clear();
  saved.orders.clear();
  for (const Symbol* symbol : symbols) {
    saved.positions.push_back(*symbol);
    for (const Order* order : symbol->orders) saved.orders.push_back(*order);
  }
  ++rehearsals_;
  play();
  --rehearsals_;
  Real equity = money_.balance.cash;
  money_ = saved.money;
  auto position = saved.positions.begin();
  auto progress = saved.orders.begin();
  for (Symbol* symbol : symbols) {
    const Real& close = symbol->quote.price[index_of(Moment::close)];
    const Real worth = settings_.accounting.worth(symbol->held, close, point(*symbol, close));
    equity = equity + choose(symbol->touched, worth, 0.0);
    static_cast<PositionState<Pack>&>(*symbol) = *position++;
    for (Order* order : symbol->orders) static_cast<OrderProgress<Pack>&>(*order) = *progress++;
  }
  return equity;
}

/// A position that was entered on the way gets every chance to lose, and only a sure one to win.
template <class Pack, EngineScope scope>
void Engine<Pack, scope>::follow(Symbol& symbol, const Mask& on, const Path& path) {
  Pack::run([&] {
    follow_leg(symbol, on, path.first, path.turn);
    follow_leg(symbol, on, -path.first, endless);
    follow_leg(symbol, on && path.turn < endless, path.first, endless);
    const Mask inside = on && symbol.entered_inside;
    if (!any(inside)) return;
    const SymbolBar<Pack>& quote = symbol.quote;
    exit_against(symbol, inside, choose(symbol.held.quantity > 0.0, quote.low, quote.high), false);
    exit_in_favour(symbol, inside, quote.price[index_of(Moment::close)], false);
  });
}

/// Moves the price toward the high (1) or the low (-1), meeting each level in turn, until it has
/// met `most` orders.
template <class Pack, EngineScope scope>
void Engine<Pack, scope>::follow_leg(Symbol& symbol, Mask on, const Real& direction,
                                     const Real& most) {
  if (!any(on)) return;
  Pack::run([&] {
    const Mask up = direction > 0.0;
    const Real extreme = choose(up, symbol.quote.high, symbol.quote.low);
    const std::size_t slots = general && has_orders_ ? symbol.orders.size() : 0;
    for (double met = 1; any(on); ++met) {
      Real level = extreme;
      Whole next(-1);
      Mask found{};
      for (std::size_t index = 0; index < slots; ++index) {
        const Order& order = *symbol.orders[index];
        const Mask ahead = on && order.touched && order.live && !order.visited &&
                           ((up && order.upward) || (!up && !order.upward));
        if (!any(ahead)) continue;
        const Mask sooner = ahead && (!found || direction * order.level < direction * level);
        level = choose(sooner, order.level, level);
        next = choose(sooner, Whole(static_cast<std::int64_t>(index)), next);
        found = found || ahead;
      }
      const Real exposure = symbol.held.quantity * direction;
      exit_against(symbol, on && exposure < 0.0, level, false);
      exit_in_favour(symbol, on && exposure > 0.0 && !symbol.entered_inside, level, false);
      if (!any(found)) return;
      for (std::size_t index = 0; index < slots; ++index) {
        Order& order = *symbol.orders[index];
        const Mask meets = order.live && next == Whole(static_cast<std::int64_t>(index));
        if (any(meets)) meet_level(symbol, order, meets, extreme);
      }
      on = found && met < most;
    }
  });
}

/// The price has reached the order's stop or limit, on its way to `extreme`.
template <class Pack, EngineScope scope>
void Engine<Pack, scope>::meet_level(Symbol& symbol, Order& order, const Mask& on,
                                     const Real& extreme) {
  const Real side = sign_of(order.size);
  const Real before = symbol.held.quantity;
  const Mask set_off = order.awaits_stop();
  const Mask too_dear = set_off && order.has_limit() &&
                        !reaches(order.level, level_for(symbol, side, order.limit), -side);
  if (assets() > 1) basis_ = equity();
  if (const Mask trades = on && !too_dear; any(trades)) {
    execute(symbol, order, trades,
            {.price = order.level,
             .slippage = choose(set_off, costs_.slippage, 0.0),
             .limited = order.has_limit(),
             .maker = !set_off,
             .at_limit = !set_off,
             .limit = order.limit,
             .furthest = choose(set_off, order.level, extreme)},
            false);
  }
  order.triggered = order.triggered || (on && order.has_stop());
  order.visited = order.visited || on;
  order.changed = order.changed || on;
  order.resting = order.resting || (on && order.has_limit());
  const Real& held = symbol.held.quantity;
  symbol.entered_inside = symbol.entered_inside || (on && held != before && held * side > 0.0);
}

}  // namespace envrack::simulated
