// Takes in the orders of this pass.
#pragma once

#include <envrack/trading/intake.hpp>

#include "engine.hpp"

namespace envrack::simulated {

/// One symbol's working orders, as trading::take_in wants them.
template <class Pack, EngineScope scope>
class Engine<Pack, scope>::Queue {
 public:
  Queue(Engine& engine, Symbol& symbol, const Order& arrival)
      : engine_(engine), symbol_(symbol), arrival_(arrival) {}

  Mask cancel(const Mask& lanes, const Whole& id) {
    Mask found{};
    for (Order* order : symbol_.orders) {
      const Mask named = lanes && (id == Whole(0) || id == order->number);
      found = found || (named && order->live);
      end(*order, named, ENVRACK_REASON_CANCELLED);
    }
    return found;
  }

  void replace_target(const Mask& lanes) {
    for (Order* order : symbol_.orders) {
      end(*order, lanes && order->is_target(), ENVRACK_REASON_REPLACED);
    }
  }

  Mask has(const Whole& id) const {
    Mask found{};
    for (const Order* order : symbol_.orders) found = found || (order->live && order->number == id);
    return found;
  }

  Mask is_full() const {
    const std::size_t most = engine_.settings_.max_open_orders;
    if (symbol_.orders.size() < most) return Mask{};
    Whole count(0);
    for (const Order* order : symbol_.orders) count = count + one_if(order->live);
    return count >= Whole(static_cast<std::int64_t>(most));
  }

  Mask is_idle() const {
    Mask idle = symbol_.held.quantity == 0.0;
    for (const Order* order : symbol_.orders) idle = idle && !order->live;
    return idle;
  }

  void reject(const Mask& lanes, int reason) {
    for_each_set(lanes, [&](std::size_t lane) {
      engine_.reporter_.rejected(engine_.first_ + lane, symbol_.asset, reason,
                                 Pack::get(arrival_.number, lane));
    });
  }

 private:
  void end(Order& order, const Mask& lanes, int reason) {
    if (engine_.recording()) {
      for_each_set(lanes && order.live, [&](std::size_t lane) {
        engine_.reporter_.cancelled(engine_.first_ + lane, symbol_.asset, reason,
                                    Pack::get(order.number, lane));
      });
    }
    order.live = order.live && !lanes;
  }

  Engine& engine_;
  Symbol& symbol_;
  const Order& arrival_;
};

template <class Pack, EngineScope scope>
void Engine<Pack, scope>::receive() {
  const trading::Orders& orders = model_.orders;
  const Whole count = Pack::load(column(orders.counts));
  if (!any(count > Whole(0))) return;
  const std::size_t capacity = arrivals_.size();
  const auto load = [&](auto signal, auto field) {
    if (!signal) return;
    kit::load_each<Pack>(
        column(signal, capacity),
        capacity, [&](std::size_t index) -> auto& { return arrivals_[index].*field; });
  };
  load(orders.sizes, &Order::size);
  load(orders.units, &Order::unit);
  load(orders.assets, &Order::asset);
  if (general && model_.orders_have_terms) {
    Pack::run([&] {
      load(orders.types, &Order::type);
      load(orders.lifetimes, &Order::lifetime);
      load(orders.limits, &Order::limit);
      load(orders.stops, &Order::stop);
      load(orders.displays, &Order::display);
      load(orders.stop_losses, &Order::stop_loss);
      load(orders.take_profits, &Order::take_profit);
      load(orders.ids, &Order::id);
      load(orders.flags, &Order::flags);
    });
  }

  const Whole first_id = trading::venue_order_id(Pack::load(rows_), 0, capacity);
  for (std::size_t index = 0; index < capacity; ++index) {
    const Whole place_in_pass(static_cast<std::int64_t>(index));
    Mask sent = place_in_pass < count;
    if (!any(sent)) return;
    Order& order = arrivals_[index];
    order.number = first_id + place_in_pass;
    Mask valid = trading::has_valid_size(order, assets());
    if (general && model_.orders_have_terms) {
      order.read_terms();
      order.number = choose(order.id == Whole(0), order.number, order.id);
      valid = valid && trading::has_valid_terms(order) && trading::has_valid_tags(order);
    }
    if (any(sent && !valid)) Pack::run([&] { refuse_invalid(order, sent && !valid); });
    sent = sent && valid;
    order.started = order.visited = Mask{};
    if (general) order.triggered = order.resting = Mask{};
    order.changed = every_lane();

    for (bool shared = false; any(sent); shared = true) {
      const std::int64_t asset = Pack::get(order.asset, std::countr_zero(bits_of(sent)));
      const Mask same = sent && order.asset == Whole(asset);
      sent = sent && !same;
      Symbol& symbol = symbols()[static_cast<std::size_t>(asset)];
      Queue queue(*this, symbol, order);
      const Mask placed = trading::take_in(order, same, symbol.terms->tick, queue);
      if (any(placed)) place(symbol, order, placed, shared || any(sent));
    }
  }
}

template <class Pack, EngineScope scope>
void Engine<Pack, scope>::refuse_invalid(const Order& order, const Mask& invalid) {
  for_each_set(invalid, [&](std::size_t lane) {
    const auto asset = static_cast<std::size_t>(Pack::get(order.asset, lane));
    // A price offset from a symbol that has never traded is no fault of the action.
    const bool unlisted = asset < assets() && market_.close[cell(lane, symbols()[asset], 1)] == 0;
    reporter_.rejected(first_ + lane, asset,
                       unlisted ? ENVRACK_REASON_NOT_TRADING : ENVRACK_REASON_INVALID,
                       Pack::get(order.number, lane));
  });
}

/// An arrival that is `shared` has orders for other symbols in other lanes.
template <class Pack, EngineScope scope>
void Engine<Pack, scope>::place(Symbol& symbol, Order& order, const Mask& placed, bool shared) {
  has_orders_ = true;
  if (any(placed && order.ends_with_day())) {
    has_timed_orders_ = true;
    order.day_end = by_row(model_.day_ends.data());
  }
  if (!shared) {
    order.live = placed;
    symbol.orders.push_back(&order);
    return;
  }
  Pack::run([&] {
    // A slot costs the same however few lanes use it, so the newest one is filled up first.
    const bool fits = !symbol.orders.empty() && !any(symbol.orders.back()->live && placed);
    Order& slot = fits ? *symbol.orders.back() : new_slot(symbol);
    if (!fits) slot.live = Mask{};
    const auto take = [&](auto... fields) {
      ((slot.*fields = choose(placed, order.*fields, slot.*fields)), ...);
    };
    take(&Order::size, &Order::unit, &Order::number, &Order::type, &Order::lifetime, &Order::flags,
         &Order::day_end, &Order::limit, &Order::stop, &Order::display, &Order::stop_loss,
         &Order::take_profit);
    slot.read_terms();
    for (Mask* mask : {&slot.triggered, &slot.resting, &slot.started, &slot.visited}) {
      *mask = *mask && !placed;
    }
    slot.live = slot.live || placed;
    slot.changed = slot.changed || placed;
  });
}

template <class Pack, EngineScope scope>
OrderSlot<Pack, scope>& Engine<Pack, scope>::new_slot(Symbol& symbol) {
  if (slots_used_ == slots_.size()) slots_.push_back(std::make_unique<Order>());
  Order& slot = *slots_[slots_used_++];
  symbol.orders.push_back(&slot);
  slot.changed = Mask{};
  has_orders_ = true;
  return slot;
}

}  // namespace envrack::simulated
