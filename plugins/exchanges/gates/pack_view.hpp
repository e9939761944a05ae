// What a gate sees of the venue in one pack of lanes.
#pragma once

#include <array>
#include <envrack/trading/order_pack.hpp>
#include <envrack/trading/sizing.hpp>

#include "venue_signals.hpp"

namespace envrack::gates {

using kit::abs, kit::any, kit::bits_of, kit::choose, kit::one_if, kit::greater, kit::lesser;
using kit::sign_of;
using trading::OrderPack;

template <class Pack>
struct PackView {
  using Real = typename Pack::Real;
  using Whole = typename Pack::Whole;
  using Mask = typename Pack::Mask;

  /// Set in every lane, or in none.
  static Mask always(bool set) { return Pack::mask_of(set ? ~0U : 0); }

  /// Element `index` of a signal that has `count` a lane.
  template <class Column>
  auto read(Column column, std::size_t index = 0, std::size_t count = 1) const {
    const auto* values = lanes[column] + first * count + index;
    if (count == 1) return Pack::load(values);
    return Pack::gather([&](std::size_t lane) { return values + lane * count; });
  }
  template <class Column>
  auto read_asset(Column column, std::size_t asset) const {
    return read(column, asset, venue.assets());
  }

  /// A record of `VenueSignals::memory`. Its `fields()` gives their addresses, in order.
  template <class Record>
  Record recall(Output<double> memory, std::size_t index = 0, std::size_t count = 1) const {
    Record record;
    const auto fields = record.fields();
    const auto at = [&, values = lanes[memory] +
                                 (first * count + index) * fields.size()](std::size_t field) {
      return [=](std::size_t lane) { return values + lane * count * fields.size() + field; };
    };
    Pack::gather_four(at(0), *fields[0], *fields[1], *fields[2], *fields[3]);
    const std::size_t rest = fields.size() - 4;  // From 4 to 8 fields; the two moves may overlap.
    Pack::gather_four(at(rest), *fields[rest], *fields[rest + 1], *fields[rest + 2],
                      *fields[rest + 3]);
    return record;
  }
  template <class Record>
  void remember(Record record, Output<double> memory, std::size_t index = 0,
                std::size_t count = 1) const {
    const auto fields = record.fields();
    double* values = lanes[memory] + (first * count + index) * fields.size();
    for (const std::size_t from : {std::size_t{0}, fields.size() - 4}) {
      const auto at = [&](std::size_t lane) {
        return values + lane * count * fields.size() + from;
      };
      Pack::scatter_four(at, *fields[from], *fields[from + 1], *fields[from + 2],
                         *fields[from + 3]);
    }
  }

  /// The value of each lane's bar. Call `prepare_rows` first.
  Real by_row(const std::vector<double>& values) const {
    const std::int64_t* rows = lanes[venue.bar] + first;
    return Pack::gather([&](std::size_t lane) { return values.data() + rows[lane]; });
  }

  Real equity() const { return read(venue.equity); }
  Real held(std::size_t asset) const { return read_asset(venue.position, asset); }
  /// What one unit is worth at the newest close; 0 before the asset's first bar.
  Real unit_value(std::size_t asset) const {
    const Real price = read_asset(venue.price, asset);
    return venue.point_value ? price * read_asset(venue.point_value, asset) : price;
  }
  /// What this pass's split multiplied quantities by, or 1.
  Real split(std::size_t asset) const {
    if (!venue.split_ratio) return 1.0;
    const Real ratio = read_asset(venue.split_ratio, asset);
    return choose(ratio > 0.0, ratio, 1.0);
  }
  Mask trades(std::size_t asset) const {
    if (!venue.traded) return always(true);
    const Flag* traded = lanes[venue.traded] + first * venue.assets() + asset;
    unsigned bits = 0;
    for (std::size_t lane = 0; lane < Pack::width; ++lane) {
      bits |= unsigned{traded[lane * venue.assets()]} << lane;
    }
    return Pack::mask_of(bits);
  }

  /// The quantity that a size of 1 stands for, if prices hold until the order fills. The venue
  /// also keeps its fee back from a fraction, so for those this is a slight overestimate.
  Real units_per_size(const OrderPack<Pack>& order, std::size_t asset, Real value) const {
    if (any(order.has_limit() || order.has_stop())) {
      const Mask buys = order.size > 0.0;
      const Real close = read_asset(venue.price, asset);
      const Real set_off = choose(buys, greater(close, order.stop), lesser(close, order.stop));
      const Real start = choose(order.has_stop(), set_off, close);
      const Real best = choose(buys, lesser(start, order.limit), greater(start, order.limit));
      value = value * (choose(order.has_limit(), best, start) / close);
    }
    return trading::SizerOf<Real>(order.unit, 1.0).quantity(equity(), venue.leverage, value);
  }

  /// The signed quantity that an order would trade.
  static Real change(const OrderPack<Pack>& order, const Real& units_per_size, const Real& held) {
    return choose(order.size == 0.0, 0.0, order.size * units_per_size) -
           choose(order.is_target(), held, 0.0);
  }

  /// Calls `visit(order, lanes, change)` for each place in a symbol's list of working orders.
  template <class Visit>
  void each_working(std::size_t asset, const Visit& visit) const {
    const trading::WorkingOrders& list = venue.working;
    const Whole count = read_asset(list.counts, asset);
    if (!any(count > Whole(0))) return;
    const Real value = unit_value(asset);
    const Real position = held(asset);
    std::array<Real, 4> sizes, limits, stops;
    std::array<Whole, 4> units, types, ids, flags;
    for (std::size_t index = 0; index < list.capacity(); ++index) {
      const Mask listed = count > Whole(static_cast<std::int64_t>(index));
      if (!any(listed)) return;
      const std::size_t at = index % 4;
      const auto read_ahead = [&](auto column, auto& four) {
        const std::size_t stride = venue.assets() * list.capacity();
        const auto* values = lanes[column] + list.place(first, asset, index);
        const auto of_lane = [&](std::size_t lane) { return values + lane * stride; };
        if (index - at + 4 > list.capacity()) {
          four[at] = Pack::gather(of_lane);
        } else if (at == 0) {
          Pack::gather_four(of_lane, four[0], four[1], four[2], four[3]);
        }
        return four[at];
      };
      const OrderPack<Pack> order{.size = read_ahead(list.sizes, sizes),
                                  .unit = read_ahead(list.units, units),
                                  .type = read_ahead(list.types, types),
                                  .limit = read_ahead(list.limits, limits),
                                  .stop = read_ahead(list.stops, stops),
                                  .id = read_ahead(list.ids, ids),
                                  .flags = read_ahead(list.flags, flags)};
      visit(order, listed, change(order, units_per_size(order, asset, value), position));
    }
  }

  const VenueSignals& venue;
  const Lanes& lanes;
  std::size_t first;
};

/// Refuses a lane that stands outside a table by row, and asks the CPU for the others' values.
inline void prepare_rows(const VenueSignals& venue, const Lanes& lanes,
                         const std::vector<double>& values) {
  for (const std::size_t lane : lanes) {
    kit::prefetch(&values[trading::bar_row(lanes, venue.bar, lane, values.size())]);
  }
}

/// A scratch that has a `Work<Pack>` for each kind of pack.
template <template <class> class Work>
class ForEachWidth {
 public:
  template <class... Setting>
  explicit ForEachWidth(const Setting&... setting)
      : one_(setting...), avx2_(setting...), avx512_(setting...) {}

  template <class Pack>
  Work<Pack>& of() {
    if constexpr (std::is_same_v<Pack, kit::OneLane>) {
      return one_;
    } else if constexpr (std::is_same_v<Pack, kit::Avx2Pack>) {
      return avx2_;
    } else {
      return avx512_;
    }
  }

 private:
  Work<kit::OneLane> one_;
  Work<kit::Avx2Pack> avx2_;
  Work<kit::Avx512Pack> avx512_;
};

}  // namespace envrack::gates
