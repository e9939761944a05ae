// The orders that a pack of lanes sent in one pass, while a gate judges them.
#pragma once

#include "pack_view.hpp"

namespace envrack::gates {

template <class Pack>
class Batch {
 public:
  using Real = typename Pack::Real;
  using Whole = typename Pack::Whole;
  using Mask = typename Pack::Mask;

  /// The lanes whose order at `index` is for one symbol.
  struct LaneGroup {
    std::size_t index;
    std::size_t asset;
    unsigned bits;

    Mask lanes() const { return Pack::mask_of(bits); }
  };

  struct HeldAndPrice {
    Real held, unit_value;
  };

  explicit Batch(const VenueSignals& venue)
      : orders(venue.orders.capacity()), quotes(venue.assets()), dropped_(orders.size()) {
    const std::size_t most = orders.size() * std::min(Pack::width, venue.assets());
    trades.reserve(most);
    cancellations_.reserve(most);
  }

  /// Reads the orders, and rejects those that a gate cannot judge and so must not let through.
  void load(const PackView<Pack>& view) {
    const trading::Orders& columns = view.venue.orders.columns();
    trading::load_orders<Pack>(
        columns, view.lanes, view.first, [&](std::size_t index) -> auto& { return orders[index]; });
    read_quotes(view);
    trades.clear();
    cancellations_.clear();
    const Whole count = view.read(columns.counts);
    for (used_ = 0; used_ < orders.size(); ++used_) {
      const Mask sent = count > Whole(static_cast<std::int64_t>(used_));
      if (!any(sent)) break;
      dropped_[used_] = 0;
      screen(view, used_, sent);
    }
  }

  /// Where this pass cancels a symbol's working order. The id 0 asks where it cancels all of them.
  Mask cancels(std::size_t asset, const Whole& id) const {
    Mask found = PackView<Pack>::always(false);
    for (const LaneGroup& group : cancellations_) {
      if (group.asset != asset) continue;
      const Whole& named = orders[group.index].id;
      found = found || (group.lanes() && (named == Whole(0) || named == id));
    }
    return found;
  }

  /// Counts and explains the orders that were rejected, or else trimmed.
  void report(const PackView<Pack>& view, std::size_t index, const Mask& where,
              const Mask& rejected, const Whole& reason) const {
    if (!any(where)) return;
    if (view.lanes.recording()) {
      return report_each(view, orders[index], bits_of(where), bits_of(rejected), reason);
    }
    const auto& [rejections, total_rejections, trims, last_reason] = view.venue.counters;
    const auto put = [&](Output<std::int64_t> column, const Whole& value) {
      Pack::store(view.lanes[column] + view.first, value);
    };
    put(rejections, view.read(rejections) + one_if(rejected));
    put(total_rejections, view.read(total_rejections) + one_if(rejected));
    put(trims, view.read(trims) + one_if(where && !rejected));
    put(last_reason, choose(where, reason, view.read(last_reason)));
  }
  void drop(std::size_t index, const Mask& where) { dropped_[index] |= bits_of(where); }
  void reject(const PackView<Pack>& view, std::size_t index, const Mask& where, int reason) {
    report(view, index, where, where, Whole(reason));
    drop(index, where);
  }

  /// Sets an order's size and unit. A quantity is what neither a gap nor the venue's rebalancing
  /// band can change.
  void resize(const PackView<Pack>& view, std::size_t index, const Mask& where,
              const Real& size) const {
    write(view, view.venue.orders.columns().sizes, index, where, size);
  }
  void restate(const PackView<Pack>& view, std::size_t index, const Mask& where,
               const Mask& as_target, const Real& change, const Real& held) const {
    if (!any(where)) return;
    resize(view, index, where, change + choose(as_target, held, 0.0));
    write(view, view.venue.orders.columns().units, index, where,
          choose(as_target, Whole(ENVRACK_UNIT_TARGET_QUANTITY), Whole(ENVRACK_UNIT_QUANTITY)));
  }
  template <class T, class Value>
  void write(const PackView<Pack>& view, Output<T> column, std::size_t index, const Mask& where,
             const Value& value) const {
    trading::store_field<Pack>(view.venue.orders.columns(), view.lanes, column, view.first, index,
                               value, where);
  }

  /// Takes the dropped orders out of the lanes' lists.
  void close_gaps(const PackView<Pack>& view) const {
    std::int64_t* counts = view.lanes[view.venue.orders.columns().counts] + view.first;
    Whole count = Pack::load(counts);
    unsigned gaps = 0;
    for (std::size_t index = used_; index-- > 0;) {
      if (dropped_[index] == 0) continue;
      const Mask gone = Pack::mask_of(dropped_[index]);
      const Mask last = gone && count == Whole(static_cast<std::int64_t>(index) + 1);
      count = count - one_if(last);
      gaps |= bits_of(gone && !last);
    }
    Pack::store(counts, count);
    kit::for_each_set(Pack::mask_of(gaps), [&](std::size_t lane) {
      view.venue.orders.keep_if(view.lanes, view.first + lane, [&](std::size_t index) {
        return (dropped_[index] >> lane & 1U) == 0;
      });
    });
  }

  std::vector<OrderPack<Pack>> orders;  // As they were sent.
  std::vector<HeldAndPrice> quotes;     // By asset.
  std::vector<LaneGroup> trades;        // All but the cancellations, in the order of `index`.

 private:
  void read_quotes(const PackView<Pack>& view) {
    const std::size_t assets = quotes.size();
    const auto read = [&](Input<double> column, Real HeldAndPrice::*field) {
      kit::load_each<Pack>(view.lanes[column] + view.first * assets, assets,
                           [&](std::size_t asset) -> Real& { return quotes[asset].*field; });
    };
    read(view.venue.position, &HeldAndPrice::held);
    read(view.venue.price, &HeldAndPrice::unit_value);
    for (std::size_t asset = 0; view.venue.point_value && asset < assets; ++asset) {
      quotes[asset].unit_value = view.unit_value(asset);
    }
  }

  void screen(const PackView<Pack>& view, std::size_t index, const Mask& sent) {
    const trading::Orders& columns = view.venue.orders.columns();
    const OrderPack<Pack>& order = orders[index];
    Mask valid = trading::has_valid_size(order, quotes.size());
    if (columns.types || columns.lifetimes || columns.stop_losses || columns.displays) {
      valid = valid && trading::has_valid_terms(order);
    }
    if (columns.ids || columns.flags) valid = valid && trading::has_valid_tags(order);
    const Whole assets(static_cast<std::int64_t>(quotes.size()));
    Mask left = sent && order.asset >= Whole(0) && order.asset < assets;
    Mask unpriced = PackView<Pack>::always(false);
    while (any(left)) {
      const auto some_lane = static_cast<std::size_t>(std::countr_zero(bits_of(left)));
      const std::int64_t named = Pack::get(order.asset, some_lane);
      const auto asset = static_cast<std::size_t>(named);
      const Mask same = left && order.asset == Whole(named);
      unpriced = unpriced || (same && !(quotes[asset].unit_value > 0.0) && order.size != 0.0);
      const unsigned passed = bits_of(same && valid && !unpriced);
      const unsigned cancelling = passed & bits_of(order.is_cancel());
      if (cancelling != 0) cancellations_.push_back({index, asset, cancelling});
      if (cancelling != passed) trades.push_back({index, asset, passed & ~cancelling});
      left = left && !same;
    }
    reject(view, index, unpriced, ENVRACK_REASON_NOT_TRADING);
    reject(view, index, sent && !valid && !unpriced, ENVRACK_REASON_INVALID);
  }

  [[gnu::noinline]] static void report_each(const PackView<Pack>& view,
                                            const OrderPack<Pack>& order, unsigned lanes,
                                            unsigned rejected, const Whole& reasons) {
    const trading::OrderReports& reports = view.venue.reports;
    for (; lanes != 0; lanes &= lanes - 1) {
      const auto lane = static_cast<std::size_t>(std::countr_zero(lanes));
      const auto asset = static_cast<std::size_t>(Pack::get(order.asset, lane));
      const auto reason = static_cast<int>(Pack::get(reasons, lane));
      const std::int64_t id = Pack::get(order.id, lane);
      if ((rejected >> lane & 1U) != 0) {
        reports.rejected(view.lanes, view.first + lane, asset, reason, {}, id);
      } else {
        reports.trimmed(view.lanes, view.first + lane, asset, reason, {}, id);
      }
    }
  }

  std::vector<LaneGroup> cancellations_;
  std::vector<unsigned> dropped_;  // By index: a bit a lane.
  std::size_t used_ = 0;           // The most orders that a lane sent.
};

}  // namespace envrack::gates
