// How a gate edits orders. It carries every column that the action declared, even one that is newer
// than this header, so the host never refuses the gate for dropping one.
//
//   void ready(Setup& setup) { orders_ = OrderEditor(setup); }
//
//   orders_.filter(lanes, lane, [&](TaggedOrder& order) {
//     order.size = std::min(order.size, 10.0);
//     return order.asset != 2;                                  // False drops the order.
//   });
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "orders.hpp"

namespace envrack::trading {

class OrderEditor {
 public:
  OrderEditor() = default;

  /// In `ready`, since the action is created after the gates.
  explicit OrderEditor(Setup& setup) : orders_(Orders::edit(setup)) {
    orders_.each_field([&](auto column, auto /*field_of*/) {
      if (column) carry(column);
    });
    for (const envrack_signal* signal : setup.signals()) {
      if (signal->edited_with == nullptr || count_of(*signal) != capacity()) continue;
      if (std::string_view(signal->edited_with) != "order_count") continue;
      const std::string name = signal->name;
      if (signal->type == ENVRACK_F64) carry(setup.edit<double>(name, capacity()));
      if (signal->type != ENVRACK_I64) continue;
      carry(setup.edit<std::int64_t>(name, capacity()));
      if (name == "order_id") orders_.ids = wholes_.back();
      if (name == "order_flags") orders_.flags = wholes_.back();
    }
  }

  std::size_t capacity() const { return orders_.capacity(); }
  std::size_t count(const Lanes& lanes, std::size_t lane) const {
    return orders_.count(lanes, lane);
  }

  /// Calls `judge(TaggedOrder&)` on each order in turn. It may change the order, and returns
  /// whether to keep it. A field whose column the action did not declare is not kept.
  template <class Judge>
  void filter(const Lanes& lanes, std::size_t lane, const Judge& judge) const {
    keep_if(lanes, lane, [&](std::size_t index) {
      TaggedOrder order = orders_.get_tagged(lanes, lane, index);
      if (!judge(order)) return false;
      orders_.set_tagged(lanes, lane, index, order);
      return true;
    });
  }

  /// Asks `keeps(index)` of each order in turn, and closes the gaps that the others leave.
  template <class Keeps>
  void keep_if(const Lanes& lanes, std::size_t lane, const Keeps& keeps) const {
    const std::size_t first = lane * capacity();
    std::size_t kept = 0;
    for (std::size_t index = 0, sent = count(lanes, lane); index < sent; ++index) {
      if (!keeps(index)) continue;
      if (kept < index) {
        each_column(lanes, [&](auto* column) { column[first + kept] = column[first + index]; });
      }
      ++kept;
    }
    orders_.keep(lanes, lane, kept);
  }

  /// Adds an order of the gate's own. Returns false if the action left no room for it.
  bool add(const Lanes& lanes, std::size_t lane, const TaggedOrder& order) const {
    const std::size_t index = count(lanes, lane);
    if (index == capacity()) return false;
    each_column(lanes, [&](auto* column) { column[lane * capacity() + index] = 0; });
    orders_.push_tagged(lanes, lane, order);
    return true;
  }

  /// For vectorised loops, which may change orders where they lie. Only `keep_if` may move them.
  const Orders& columns() const { return orders_; }

 private:
  void carry(Output<double> column) { reals_.push_back(column); }
  void carry(Output<std::int64_t> column) { wholes_.push_back(column); }

  template <class Visit>
  void each_column(const Lanes& lanes, const Visit& visit) const {
    for (const Output<double> column : reals_) visit(lanes[column]);
    for (const Output<std::int64_t> column : wholes_) visit(lanes[column]);
  }

  Orders orders_;
  // Every column but the counts, with those that TaggedOrder has no field for.
  std::vector<Output<double>> reals_;
  std::vector<Output<std::int64_t>> wholes_;
};

}  // namespace envrack::trading
