// Takes one lane's orders in, and keeps them in the signals that publish them until they end.
//
//   const Blotter blotter(account_, working_, lanes, lane);
//   blotter.receive(orders_);
//   blotter.work(asset, [&](TaggedOrder& order) { ...; return has_ended; });
//
// It gives a venue the abilities "cancel" and "id". It keeps only the fields that WorkingOrders
// has, so a venue with lifetimes, icebergs or brackets calls `take_in` on a store of its own.
#pragma once

#include <cstddef>
#include <cstdint>

#include "account.hpp"
#include "intake.hpp"
#include "working.hpp"

namespace envrack::trading {

class Blotter {
 public:
  /// It keeps references to the first three.
  Blotter(const Account& account, const WorkingOrders& working, const Lanes& lanes,
          std::size_t lane)
      : account_(account), working_(working), lanes_(lanes), lane_(lane) {}

  /// Call it in `step`. Each order of this pass is rejected, cancels others, or starts to work.
  void receive(const Orders& orders, const Grid& tick = {}) const {
    for (std::size_t index = 0; index < orders.count(lanes_, lane_); ++index) {
      TaggedOrder order = orders.get_tagged(lanes_, lane_, index);
      const std::int64_t bar = lanes_[account_.bar][lane_];
      const std::int64_t id =
          order.id != 0 ? order.id : venue_order_id(bar, index, orders.capacity());
      const Arrival arrival{*this, static_cast<std::size_t>(order.asset), id};
      if (!order.valid(account_.symbols.size())) {
        arrival.reject(true, ENVRACK_REASON_INVALID);
      } else if (take_in(order, true, tick, arrival)) {
        order.id = id;
        const std::size_t place = count(arrival.asset);
        working_.set(lanes_, lane_, place, order);
        keep(arrival.asset, place + 1);
      }
    }
  }

  /// Visits a symbol's orders, oldest first. `visit` may change one, and says whether it has ended.
  template <class Visit>
  void work(std::size_t asset, const Visit& visit) const {
    std::size_t kept = 0;
    for (std::size_t index = 0; index < count(asset); ++index) {
      TaggedOrder order = working_.get(lanes_, lane_, asset, index);
      if (!visit(order)) working_.set(lanes_, lane_, kept++, order);
    }
    keep(asset, kept);
  }

 private:
  /// The book that `take_in` asks for.
  struct Arrival {
    const Blotter& blotter;
    std::size_t asset;
    std::int64_t id;

    bool cancel(bool /*lanes*/, std::int64_t named) const {
      return end(ENVRACK_REASON_CANCELLED,
                 [&](const TaggedOrder& order) { return named == 0 || order.id == named; });
    }
    void replace_target(bool /*lanes*/) const {
      end(ENVRACK_REASON_REPLACED, [](const TaggedOrder& order) { return order.is_target(); });
    }
    bool has(std::int64_t named) const {
      bool found = false;
      blotter.work(asset, [&](const TaggedOrder& order) {
        found = found || order.id == named;
        return false;
      });
      return found;
    }
    bool is_full() const { return blotter.count(asset) == blotter.working_.capacity(); }
    bool is_idle() const {
      const std::size_t at = blotter.lane_ * blotter.account_.symbols.size() + asset;
      return blotter.count(asset) == 0 && blotter.lanes_[blotter.account_.position][at] == 0;
    }
    void reject(bool /*lanes*/, int reason) const {
      blotter.account_.reports.rejected(blotter.lanes_, blotter.lane_, asset, reason, {}, id);
    }

    template <class Chosen>
    bool end(int reason, const Chosen& chosen) const {
      const std::size_t before = blotter.count(asset);
      blotter.work(asset, [&](const TaggedOrder& order) {
        if (!chosen(order)) return false;
        blotter.account_.reports.cancelled(blotter.lanes_, blotter.lane_, asset, reason, order.id);
        return true;
      });
      return blotter.count(asset) < before;
    }
  };

  std::size_t count(std::size_t asset) const { return working_.count(lanes_, lane_, asset); }
  void keep(std::size_t asset, std::size_t kept) const {
    lanes_[account_.open_orders][lane_] +=
        static_cast<std::int64_t>(kept) - static_cast<std::int64_t>(count(asset));
    working_.keep(lanes_, lane_, asset, kept);
  }

  const Account& account_;
  const WorkingOrders& working_;
  const Lanes& lanes_;
  std::size_t lane_;
};

}  // namespace envrack::trading
