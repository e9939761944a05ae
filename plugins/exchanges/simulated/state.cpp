#include "state.hpp"

namespace envrack::simulated {
namespace {

/// The state as revision 0 laid it out.
struct OrderInRevision0 {
  double size, limit, stop, display, stop_loss, take_profit;
  std::int64_t day_end;
  std::uint8_t unit, type, lifetime;
  bool triggered, resting, started, visited, finished;
};
struct SymbolInRevision0 {
  double stop_loss, take_profit, room;
  std::int32_t idle_bars;
  std::uint16_t orders;
  bool stopped, entered_inside;
};
static_assert(sizeof(OrderInRevision0) == 64 && sizeof(SymbolInRevision0) == 32);

OrderExtras extras_of(const OrderInRevision0& order) {
  const bool timed = order.day_end != std::numeric_limits<std::int64_t>::max();
  std::int64_t marks = order.lifetime | OrderExtras::has_more;
  if (order.triggered) marks |= OrderExtras::triggered;
  if (order.resting) marks |= OrderExtras::resting;
  if (order.started) marks |= OrderExtras::started;
  return {order.display, order.stop_loss, order.take_profit, timed ? order.day_end : 0, marks};
}

}  // namespace

VenueState::VenueState(Setup& setup, const Settings& settings, const Market& market)
    : contents(setup.state<std::int64_t>("business")),
      draws(setup.state<double>("draws", Settings::draws)),
      working(trading::WorkingOrders::declare(setup, settings.max_open_orders)),
      order_extras(setup.state<OrderExtras>("remainders", market.width * settings.max_open_orders)),
      room(setup.state<double>("room", market.width)),
      stopping(setup.state<std::int64_t>("stopping", market.width)),
      idle_bars(setup.state<std::int64_t>("idle_bars", market.width)) {
  const auto declare = [&](const Signal& signal) {
    return setup.declare<double>(trading::with_symbol_axis(signal, trading::symbols_of(setup)));
  };
  stop_loss = declare({"working_stop_loss", "The stop of the position's bracket, or 0"});
  take_profit = declare({"working_take_profit", "The target of the position's bracket, or 0"});
  if (!market.splits.empty()) {
    split_ratio = declare({"split_ratio", "New shares for each old one in this bar, or 0",
                           flags::zeroed | flags::tells_date});
  }
  for (std::size_t half = 0; half < funded.size() && is_live(setup); ++half) {
    funded[half] = setup.declare<double>({.name = kit::concat("funded_", half),
                                          .flags = flags::private_ | flags::zeroed,
                                          .shape = {market.width}});
  }
  for (std::size_t cost = 0; cost < costs.size(); ++cost) {
    if (!settings.costs[cost].varies()) continue;
    costs[cost] = setup.declare<double>({cost_names[cost], "As drawn for this episode",
                                         flags::zeroed | flags::info | flags::level_free});
  }
}

void VenueState::migrate(const Lanes& lanes, const OldState& old, std::size_t assets) const {
  const auto* desks = old.column<SymbolInRevision0>("desks", assets);
  const auto* first_orders = old.column<OrderInRevision0>("working", assets * working.capacity());
  for (const std::size_t lane : lanes) {
    for (std::size_t asset = 0; asset < assets; ++asset) {
      const std::size_t at = lane * assets + asset;
      const SymbolInRevision0& desk = desks[at];
      lanes[stop_loss][at] = desk.stop_loss;
      lanes[take_profit][at] = desk.take_profit;
      lanes[room][at] = desk.room;
      lanes[stopping][at] = desk.stopped ? 1 : 0;
      lanes[idle_bars][at] = desk.idle_bars;
      const std::size_t count = std::min<std::size_t>(desk.orders, working.capacity());
      for (std::size_t index = 0; index < count; ++index) {
        const OrderInRevision0& order = first_orders[working.place(lane, asset, index)];
        const auto signed_asset = static_cast<std::int64_t>(asset);
        // Below the ids that the exchange gives, and far from those that an action would.
        const std::int64_t id = ENVRACK_FIRST_VENUE_ID - 1 - static_cast<std::int64_t>(index);
        working.set(
            lanes, lane, index,
            {{order.size, order.unit, signed_asset, order.type, 0, order.limit, order.stop}, id});
        lanes[order_extras][working.place(lane, asset, index)] = extras_of(order);
      }
      working.keep(lanes, lane, asset, count);
    }
    lanes[contents][lane] =
        orders | brackets | idle_symbols | order_terms;  // The next step will see.
  }
}

}  // namespace envrack::simulated
