// Gate `limits`. exposure.hpp has the arithmetic of its cuts.
#include <limits>

#include "exposure.hpp"
#include "venue.hpp"

namespace envrack::gates {

inline constexpr const char* limits_schema = R"({"type": "object", "properties": {
  "max_weight": {"type": ["number", "object"], "minimum": 0, "x-harmless": true,
    "additionalProperties": {"type": "number", "minimum": 0},
    "description": "The most that one position may be worth, over equity; or an object with one a symbol."},
  "max_gross": {"type": "number", "minimum": 0, "x-harmless": true,
    "description": "The most that longs plus shorts may be worth, over equity."},
  "max_net": {"type": "number", "minimum": 0, "x-harmless": true,
    "description": "The most that longs less shorts may be worth, either way, over equity."},
  "max_turnover": {"type": "number", "exclusiveMinimum": 0, "x-harmless": true,
    "description": "The most that may be bought plus sold in a day, over equity."},
  "long_only": {"type": "boolean", "default": false, "x-harmless": true,
    "description": "A sale may not go short."},
  "max_daily_loss": {"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1, "x-harmless": true,
    "description": "Once this share of the day's first equity is lost, nothing may be opened until the next day."},
  "close_on_loss": {"type": "boolean", "default": false, "x-harmless": true,
    "description": "The daily loss stop also closes every position."},
  "timezone": {"type": "string",
    "description": "A day begins at midnight here: an IANA name, or an offset such as -05:00. Default: the env's."}}})";

class Limits {
 public:
  static constexpr About about{
      .kind = Kind::exchange,
      .name = "limits",
      .summary = "A gate on weight, exposure, turnover, short sales and the day's loss.",
      .schema = limits_schema};

  explicit Limits(Setup& setup)
      : venue_(setup),
        zone_(trading::zone_of(setup)),
        weights_(read_weights(setup.parameter("max_weight"))),
        gross_(limit(setup.parameter("max_gross"))),
        net_(limit(setup.parameter("max_net"))),
        turnover_(limit(setup.parameter("max_turnover"))),
        daily_loss_(limit(setup.parameter("max_daily_loss"))),
        long_only_(setup.parameter("long_only").boolean()),
        closes_(setup.parameter("close_on_loss").boolean()),
        filled_(setup.input<std::int64_t>("filled_orders")),
        day_(venue_.memory<Day>(setup, "limits_day")),
        working_(venue_.memory<Working>(setup, "limits_working", venue_.assets())) {
    const bool stops = daily_loss_ != none;
    if (closes_ && !stops) throw Refusal("close_on_loss", "it needs max_daily_loss; give that too");
    if (!stops && !long_only_ && !setup.parameter("max_weight").exists() &&
        std::min({gross_, net_, turnover_}) == none) {
      throw Refusal(
          "it limits nothing; give max_weight, max_gross, max_net, max_turnover, "
          "long_only or max_daily_loss");
    }
    if (stops) {
      stopped_ =
          setup.declare<Flag>({"loss_stopped", "Today's loss limit has been reached", flags::info});
    }
  }

  void ready(Setup& setup) { venue_.ready(setup); }
  Exposure open_scratch() const { return {venue_.assets(), venue_.orders.capacity()}; }
  void reset(const Lanes& lanes) const { step(lanes); }

  void act(const Lanes& lanes) const {
    auto& exposure = lanes.scratch<Exposure>();
    for (const std::size_t lane : lanes) {
      const bool stopped = lanes[day_][lane].stopped != 0;
      if (venue_.orders.count(lanes, lane) > 0) {
        screen(lanes, lane, stopped && closes_);
        const double promised = plan(lanes, lane, exposure);
        const double equity = std::max(lanes[venue_.equity][lane], 0.);
        // Nothing may stand in the way of an exit after a loss.
        const double turnover = in_money(turnover_ - lanes[day_][lane].turnover, equity) - promised;
        exposure.fit({in_money(gross_, equity), stopped ? none : in_money(net_, equity),
                      stopped ? none : std::max(turnover, 0.)},
                     dust * equity);
        rewrite(lanes, lane, exposure);
      }
      if (stopped) wind_down(lanes, lane);
    }
  }

  void step(const Lanes& lanes) const {
    for (const std::size_t lane : lanes) {
      follow_positions(lanes, lane);
      follow_day(lanes, lane);
    }
  }

 private:
  static constexpr double none = std::numeric_limits<double>::infinity();
  static constexpr double dust = 1e-9;  // Of equity.

  struct Day {
    double begun;
    double date;
    double stopped;
    double first_equity;
    double last_equity;
    double turnover;
  };

  /// At most what the orders that were passed may still trade, in units. A venue tells only how
  /// many orders are open, so this is inferred, and errs on the high side.
  struct Working {
    double buys;
    double sells;
    double to_target;
    double held;
    double unit_value;

    double up() const { return buys + std::max(to_target, 0.); }
    double down() const { return sells + std::max(-to_target, 0.); }
    void cancel() { buys = sells = to_target = 0; }
  };
  static_assert(sizeof(Day) == 48 && sizeof(Working) == 40, "snapshots and journals hold these");

  static double limit(const Value& value) { return kit::number_or(value, none); }
  static double in_money(double share, double equity) {
    return share == none ? none : share * equity;
  }

  std::vector<double> read_weights(const Value& given) const {
    std::vector<double> weights;
    for (const Value& one : trading::by_symbol(given, venue_.symbols))
      weights.push_back(limit(one));
    return weights;
  }

  Working* working(const Lanes& lanes, std::size_t lane) const {
    return lanes[working_] + lane * venue_.assets();
  }

  /// Rejects what cannot be judged, or with `all` everything but cancellations.
  void screen(const Lanes& lanes, std::size_t lane, bool all) const {
    std::size_t kept = 0;
    for (std::size_t index = 0; index < venue_.orders.count(lanes, lane); ++index) {
      const Order order = venue_.orders.get(lanes, lane, index);
      if (const int fault = venue_.fault(lanes, lane, order)) {
        venue_.reports.rejected(lanes, lane, order.asset, fault);
      } else if (!all || order.type == ENVRACK_ORDER_CANCEL) {
        venue_.orders.set(lanes, lane, kept++, order);
      } else if (order.size != 0) {
        venue_.reports.rejected(lanes, lane, order.asset, ENVRACK_REASON_DAILY_LOSS);
      }
    }
    venue_.orders.keep(lanes, lane, kept);
  }

  /// Makes a leg of each order, within the limits on single positions. Returns the value of what
  /// will still be working besides.
  double plan(const Lanes& lanes, std::size_t lane, Exposure& exposure) const {
    const std::size_t count = venue_.orders.count(lanes, lane);
    Working* all = working(lanes, lane);
    for (std::size_t index = 0; index < count; ++index) {
      const Order order = venue_.orders.get(lanes, lane, index);
      if (order.type == ENVRACK_ORDER_CANCEL) all[order.asset].cancel();
      exposure.last_order[order.asset] = index;
    }
    double promised = 0;
    for (std::size_t asset = 0; asset < venue_.assets(); ++asset) {
      Working left = all[asset];
      const std::size_t last = exposure.last_order[asset];
      if (left.to_target != 0 && last < count) {
        const Order order = venue_.orders.get(lanes, lane, last);
        if (order.is_target() && static_cast<std::size_t>(order.asset) == asset) left.to_target = 0;
      }
      exposure.before[asset] = {(left.held - left.down()) * left.unit_value,
                                (left.held + left.up()) * left.unit_value};
      promised += (left.up() + left.down()) * left.unit_value;
    }

    if (venue_.has_brackets && lanes[day_][lane].stopped == 0)
      allow_for_exits(lanes, lane, exposure);

    exposure.begin();
    const double equity = std::max(lanes[venue_.equity][lane], 0.);
    for (std::size_t index = 0; index < count; ++index) {
      const Order order = venue_.orders.get(lanes, lane, index);
      const auto asset = static_cast<std::size_t>(order.asset);
      const bool cancels = order.type == ENVRACK_ORDER_CANCEL;
      const double value = cancels ? 0 : venue_.change(lanes, lane, order) * all[asset].unit_value;
      const bool sure = order.type == ENVRACK_ORDER_MARKET && exposure.last_order[asset] == index &&
                        venue_.trades(lanes, lane, asset);
      if (lanes[day_][lane].stopped != 0) {
        exposure.add(asset, value, sure, 0, ENVRACK_REASON_DAILY_LOSS);
      } else if (long_only_ && value < 0) {
        exposure.add(asset, value, sure, 0, ENVRACK_REASON_LONG_ONLY);
      } else {
        exposure.add(asset, value, sure, in_money(weights_[asset], equity),
                     ENVRACK_REASON_WEIGHT_LIMIT);
      }
    }
    return promised;
  }

  /// A bracket may close a position while an order waits to reduce it, which then opens another.
  void allow_for_exits(const Lanes& lanes, std::size_t lane, Exposure& exposure) const {
    const auto from_flat = [&](std::size_t asset, double side) {
      const Working& left = working(lanes, lane)[asset];
      Reach& reach = exposure.before[asset];
      if (side > 0) reach.high = std::max(reach.high, left.buys * left.unit_value);
      if (side < 0) reach.low = std::min(reach.low, -left.sells * left.unit_value);
    };
    for (std::size_t asset = 0; asset < venue_.assets(); ++asset) {
      from_flat(asset, working(lanes, lane)[asset].buys);
      from_flat(asset, -working(lanes, lane)[asset].sells);
    }
    for (std::size_t index = 0; index < venue_.orders.count(lanes, lane); ++index) {
      const Order order = venue_.orders.get(lanes, lane, index);
      if (order.type != ENVRACK_ORDER_MARKET && !order.is_target())
        from_flat(order.asset, order.size);
    }
  }

  void rewrite(const Lanes& lanes, std::size_t lane, const Exposure& exposure) const {
    const double trifle = dust * std::max(lanes[venue_.equity][lane], 0.);
    std::size_t kept = 0;
    for (std::size_t index = 0; index < exposure.legs.size(); ++index) {
      const Leg& leg = exposure.legs[index];
      Order order = venue_.orders.get(lanes, lane, index);
      Working& left = working(lanes, lane)[leg.asset];
      if (order.type == ENVRACK_ORDER_CANCEL || left.unit_value == 0) {
        venue_.orders.set(lanes, lane, kept++, order);
        continue;
      }
      const double asked = venue_.change(lanes, lane, order);
      const bool cut = std::abs(asked) * left.unit_value - leg.value() > trifle;
      const bool refused = cut && leg.value() <= trifle;
      double change = refused ? 0 : cut ? leg.side * leg.value() / left.unit_value : asked;
      // An order that was cut to an exit leaves no dust.
      if (cut && std::abs(left.held + change) <= trading::rounding * std::abs(change))
        change = -left.held;
      if (refused) {
        venue_.reports.rejected(lanes, lane, leg.asset, leg.reason);
        // A target must still replace the one before it, whose room was given away.
        if (!order.is_target() || left.to_target == 0) continue;
      } else if (cut) {
        venue_.reports.trimmed(lanes, lane, leg.asset, leg.reason);
      }

      const bool could_go_short =
          long_only_ && change < 0 && (!order.is_target() || order.size < 0);
      if (refused || exposure.interlocked || could_go_short || (cut && leg.closing > 0) ||
          lanes[day_][lane].stopped != 0) {
        // As a target, an exit stays one even if a liquidation or a bracket gets there first.
        const bool exits = order.type == ENVRACK_ORDER_MARKET && left.buys + left.sells == 0 &&
                           std::abs(left.held + change) <= trading::rounding * std::abs(change);
        if (exits) order.unit = ENVRACK_UNIT_TARGET_QUANTITY;
        order = venue_.as_quantity(lanes, lane, order, exits ? -left.held : change);
      } else if (cut) {
        order.size = (change + (order.is_target() ? left.held : 0)) /
                     venue_.units_per_size(lanes, lane, order);
      }
      if (order.is_target()) {
        left.to_target = change;
      } else {
        (change > 0 ? left.buys : left.sells) += std::abs(change);
      }
      venue_.orders.set(lanes, lane, kept++, order);
    }
    venue_.orders.keep(lanes, lane, kept);
  }

  /// Sends the stop's own orders, as far as the action left room. The rest follow on later bars.
  void wind_down(const Lanes& lanes, std::size_t lane) const {
    const trading::Orders& orders = venue_.orders;
    const auto send = [&](const Order& order) {
      const bool fits = orders.count(lanes, lane) < orders.capacity();
      if (fits) orders.push(lanes, lane, order);
      return fits;
    };
    for (std::size_t asset = 0; asset < venue_.assets(); ++asset) {
      Working& left = working(lanes, lane)[asset];
      const auto index = static_cast<std::int64_t>(asset);
      const bool may_open = left.up() > std::max(-left.held, 0.) * (1 + dust) ||
                            left.down() > std::max(left.held, 0.) * (1 + dust);
      const bool in_the_way = closes_ && left.buys + left.sells > 0;
      if (venue_.can_cancel && (may_open || in_the_way) &&
          send({.asset = index, .type = ENVRACK_ORDER_CANCEL})) {
        left.cancel();
      }
      if (closes_ && (left.held != 0 || left.to_target != 0) && venue_.trades(lanes, lane, asset) &&
          send({.unit = ENVRACK_UNIT_TARGET_QUANTITY, .asset = index})) {
        left.to_target = -left.held;
      }
    }
  }

  void follow_positions(const Lanes& lanes, std::size_t lane) const {
    Day& day = lanes[day_][lane];
    const bool none_open = lanes[venue_.open_orders][lane] == 0;
    double traded = 0;
    for (std::size_t asset = 0; asset < venue_.assets(); ++asset) {
      Working& left = working(lanes, lane)[asset];
      const double held = venue_.held(lanes, lane, asset);
      const double change = held - left.held;
      // What came off a position may have been a forced exit, which uses up no order.
      const bool maybe_forced = venue_.has_brackets || held * left.held <= 0;
      const double filled = maybe_forced ? trading::part_added(left.held, change) : change;
      double& side = filled > 0 ? left.buys : left.sells;
      if (left.to_target == 0) side = std::max(side - std::abs(filled), 0.);
      if (left.to_target != 0) left.to_target -= change;
      // A purchase and a sale in one bar hide each other.
      const double hidden = lanes[filled_][lane] > 1 ? 2 * std::min(left.buys, left.sells) : 0;
      traded += (std::abs(change) + hidden) * left.unit_value;
      if (none_open) left.cancel();
      left.held = held;
      left.unit_value = venue_.unit_value(lanes, lane, asset);
    }
    if (day.last_equity > 0) day.turnover += traded / day.last_equity;
  }

  void follow_day(const Lanes& lanes, std::size_t lane) const {
    Day& day = lanes[day_][lane];
    const double equity = lanes[venue_.equity][lane];
    const std::int64_t local = zone_.to_local(lanes[venue_.time][lane]);
    const std::int64_t date = kit::floor_divide(local, kit::day);
    if (day.begun == 0 || static_cast<double>(date) != day.date) {
      // A bar that ends after midnight, and so an overnight gap, belongs to the new day.
      // So does a daily bar, whose loss would otherwise never stop anything.
      const bool fresh =
          day.begun == 0 || (local == date * kit::day && venue_.bars.period() < kit::day);
      day = {1, static_cast<double>(date), 0, fresh ? equity : day.last_equity, 0, 0};
    }
    day.last_equity = equity;
    if (!stopped_) return;
    if (equity <= day.first_equity * (1 - daily_loss_)) day.stopped = 1;
    lanes[stopped_][lane] = static_cast<Flag>(day.stopped);
  }

  Venue venue_;
  kit::Zone zone_;
  std::vector<double> weights_;
  double gross_, net_, turnover_, daily_loss_;
  bool long_only_, closes_;
  Input<std::int64_t> filled_;
  Output<Day> day_;
  Output<Working> working_;
  Output<Flag> stopped_;
};

}  // namespace envrack::gates

ENVRACK_PLUGIN(envrack::gates::Limits)
