// The orders that are still working at a venue, as contract.h has it publish them.
//
//   a venue                  working_ = WorkingOrders::declare(setup, 4);    in its constructor
//   a gate, action, feature  working_ = WorkingOrders::read(setup);          false if it does not
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "orders.hpp"
#include "per_symbol.hpp"

namespace envrack::trading {

class WorkingOrders {
 public:
  /// Makes room for `capacity` orders in each symbol. They are state of the venue.
  static WorkingOrders declare(Setup& setup, std::size_t capacity) {
    const std::vector<std::string> symbols = symbols_of(setup);
    WorkingOrders working(symbols.size(), capacity);
    Signal signal = with_symbol_axis({"working_count", "How many orders are working"}, symbols);
    working.counts = setup.declare<std::int64_t>(signal);
    signal.shape.push_back(capacity);
    working.bind([&]<class T>(Output<T>& column, const char* name, const char* description) {
      signal.name = name;
      signal.description = description;
      column = setup.declare<T>(signal);
    });
    return working;
  }

  static WorkingOrders read(Setup& setup) {
    const envrack_signal* found = setup.find_signal("working_id");
    if (found == nullptr) return {};
    const std::size_t assets = symbols_of(setup).size();
    WorkingOrders working(assets, count_of(*found) / assets);
    working.counts.handle = setup.input<std::int64_t>("working_count", assets).handle;
    working.bind([&]<class T>(Output<T>& column, const char* name, const char*) {
      column.handle = setup.input<T>(name, assets * working.capacity_).handle;
    });
    return working;
  }

  WorkingOrders() = default;
  explicit operator bool() const { return capacity_ > 0; }

  /// In each symbol.
  std::size_t capacity() const { return capacity_; }
  std::size_t count(const Lanes& lanes, std::size_t lane, std::size_t asset) const {
    const std::int64_t stated = std::max<std::int64_t>(lanes[counts][lane * assets_ + asset], 0);
    return std::min(static_cast<std::size_t>(stated), capacity_);
  }
  /// Where an order lies in each column but `counts`.
  std::size_t place(std::size_t lane, std::size_t asset, std::size_t index) const {
    return (lane * assets_ + asset) * capacity_ + index;
  }

  /// Oldest first. The fields that have no column here are 0.
  TaggedOrder get(const Lanes& lanes, std::size_t lane, std::size_t asset,
                  std::size_t index) const {
    TaggedOrder order{{.asset = static_cast<std::int64_t>(asset)}};
    const std::size_t at = place(lane, asset, index);
    each_column(order, [&](auto column, auto& field) { field = lanes[column][at]; });
    return order;
  }

  /// For the venue, which then calls `keep`.
  void set(const Lanes& lanes, std::size_t lane, std::size_t index, TaggedOrder order) const {
    const std::size_t at = place(lane, static_cast<std::size_t>(order.asset), index);
    each_column(order, [&](auto column, auto field) { lanes[column][at] = field; });
  }

  /// Keeps a symbol's first `kept` orders, and clears those that were after them.
  void keep(const Lanes& lanes, std::size_t lane, std::size_t asset, std::size_t kept) const {
    const TaggedOrder none{{.asset = static_cast<std::int64_t>(asset)}};
    for (std::size_t index = count(lanes, lane, asset); index > kept; --index) {
      set(lanes, lane, index - 1, none);
    }
    lanes[counts][lane * assets_ + asset] = static_cast<std::int64_t>(kept);
  }

  /// The columns, for vectorised loops.
  Output<std::int64_t> counts, ids, units, types, flags;
  Output<double> sizes, limits, stops;

 private:
  WorkingOrders(std::size_t assets, std::size_t capacity) : assets_(assets), capacity_(capacity) {}

  template <class Visit>
  void each_column(TaggedOrder& order, const Visit& visit) const {
    visit(ids, order.id);
    visit(sizes, order.size);
    visit(units, order.unit);
    visit(types, order.type);
    visit(limits, order.limit);
    visit(stops, order.stop);
    visit(flags, order.flags);
  }

  template <class Bind>
  void bind(const Bind& bind) {
    bind(ids, "working_id", "Each working order's id, oldest first");
    bind(sizes, "working_size", "What it has still to trade; positive buys");
    bind(units, "working_unit", "What that size counts");
    bind(types, "working_type", "Its type");
    bind(limits, "working_limit", "The worst price that it accepts, or 0");
    bind(stops, "working_stop", "The price that sets it off, or 0");
    bind(flags, "working_flags", "1 if it is reduce-only, plus 2 if it is post-only");
  }

  std::size_t assets_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace envrack::trading
