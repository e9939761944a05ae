// A stranger's plugin, written against the first release's C++ wrapper and contracts. It uses their
// public names and nothing from `detail`, and must go on compiling and giving the same numbers.
#include <envrack/conformer/contract.h>

#include <envrack/envrack.hpp>
#include <envrack/trading/account.hpp>
#include <envrack/trading/reward.hpp>

namespace {

using envrack::About, envrack::Input, envrack::Kind, envrack::Lanes, envrack::Output,
    envrack::Setup;
using envrack::trading::Order, envrack::trading::OrderReports, envrack::trading::Orders;
namespace flags = envrack::flags;

/// Flat bars at the prices that it is given.
struct Stairs {
  static constexpr About about{.kind = Kind::source,
                               .name = "v1_stairs",
                               .version = "1.0.0",
                               .summary = "Flat bars.",
                               .schema = R"({"properties": {"prices": {}, "clock": {}}})",
                               .flags = 0,
                               .state_revision = 0};

  explicit Stairs(Setup& setup) {
    const envrack::Value clock = setup.parameter("clock");
    if (!clock.is_object()) throw envrack::Refusal("clock", "give a start and a period");
    const std::vector<double> prices = setup.parameter("prices").numbers();
    const std::int64_t period = clock["period"].duration();
    std::vector<std::int64_t> stamps, ends;
    for (std::int64_t row = 0; row < std::ssize(prices); ++row) {
      stamps.push_back(clock["start"].time() + row * period);
      ends.push_back(stamps.back() + period);
    }
    envrack::NewTable table{prices.size(), stamps.data(), ends.data(), period, 0, {}};
    for (const char* name : {"open", "high", "low", "close", "volume"}) {
      table.columns.push_back(envrack::NewColumn{name, ENVRACK_F64, prices.data(), 1, 0, {}, {}});
    }
    setup.publish(table);
  }

  void grow(Setup& setup, std::int64_t /*time*/, std::int64_t /*timeout*/) {
    if (setup.cancelled()) throw envrack::Cancelled();
  }
};

/// Buys as many units as the action says.
class Buy {
 public:
  static constexpr About about{.kind = Kind::action, .name = "v1_buy"};

  explicit Buy(Setup& setup)
      : action_(setup.declare<std::int32_t>(
            envrack::Signal{"action", "Units", flags::action, {}, 0, 9, {}, {}})),
        orders_(Orders::declare(setup, 1, {"market"})) {}

  void validate(const Lanes& lanes) const {
    for (const std::size_t i : lanes) {
      if (lanes[action_][i] == 8 && lanes.step()[i] == 0) throw envrack::Refusal(i, "too early");
    }
  }
  void act(const Lanes& lanes) const {
    for (const std::size_t i : lanes) {
      orders_.clear(lanes, i);
      if (lanes[action_][i] == 0) continue;
      orders_.push(lanes, i, {.size = 1. * lanes[action_][i], .unit = ENVRACK_UNIT_QUANTITY});
    }
  }
  double parse_action(const Lanes& /*lanes*/, envrack_handle action, std::string_view text) const {
    if (action != action_.handle) throw envrack::Refusal("no such action");
    return static_cast<double>(text.size());
  }

 private:
  Output<std::int32_t> action_;
  Orders orders_;
};

/// Cuts an order down to 3 units, and rejects one of 9.
class Cap {
 public:
  static constexpr About about{.kind = Kind::exchange, .name = "v1_cap"};

  explicit Cap(Setup& setup) : reports_(OrderReports::edit(setup)) {}
  void ready(Setup& setup) { orders_ = Orders::edit(setup); }

  void act(const Lanes& lanes) const {
    for (const std::size_t i : lanes) {
      if (orders_.count(lanes, i) == 0) continue;
      Order order = orders_.get(lanes, i, 0);
      if (order.size == 9) {
        orders_.keep(lanes, i, 0);
        reports_.rejected(lanes, i, order.asset, ENVRACK_REASON_GATE, "far too much");
      } else if (order.size > 3) {
        order.size = 3;
        orders_.set(lanes, i, 0, order);
        reports_.trimmed(lanes, i, order.asset, ENVRACK_REASON_GATE);
      }
    }
  }

 private:
  OrderReports reports_;
  Orders orders_;
};

/// Fills everything at the next close.
class Shop {
 public:
  static constexpr About about{.kind = Kind::exchange, .name = "v1_shop"};

  explicit Shop(Setup& setup)
      : account_(setup, {"market"}, 1), price_(setup.input<double>("price")) {}
  void ready(Setup& setup) { orders_ = Orders::read(setup); }

  void reset(const Lanes& lanes) const {
    for (const std::size_t i : lanes) lanes[account_.cash][i] = lanes[account_.equity][i] = 1000;
  }
  void step(const Lanes& lanes) const {
    for (const std::size_t i : lanes) {
      const double size = orders_.count(lanes, i) > 0 ? lanes[orders_.sizes][i] : 0;
      lanes[account_.cash][i] -= size * lanes[price_][i];
      lanes[account_.position_value][i] = (lanes[account_.position][i] += size) * lanes[price_][i];
      lanes[account_.equity][i] = lanes[account_.cash][i] + lanes[account_.position_value][i];
      lanes[account_.filled_orders][i] += size != 0 ? 1 : 0;
    }
  }

 private:
  envrack::trading::Account account_;
  Input<double> price_;
  Orders orders_;
};

/// A base class with stages, which are then inherited.
class Counter {
 public:
  struct Diary {
    std::string text;
    std::string save() const { return text; }
    void load(std::string_view saved) { text = saved; }
  };

  explicit Counter(Setup& setup) : steps_(setup.state<double>("steps")) {}

  Diary open_lane(const Lanes& /*lanes*/) const { return {}; }
  void step(const Lanes& lanes) const {
    lanes.for_each([steps = lanes[steps_]](std::size_t i) { steps[i] += 1; });
    for (const std::size_t i : lanes) lanes.object<Diary>(i).text += '.';
  }
  void idle(const Lanes& /*lanes*/) const {}
  void migrate(const Lanes& lanes, const envrack::OldState& old) const {
    for (const std::size_t i : lanes) lanes[steps_][i] = old.column<float>("steps")[i];
  }

 protected:
  Output<double> steps_;
};

/// Shows the last close but one, the price's rise since the reset, the steps and a random digit.
class Gauge : public Counter {
 public:
  static constexpr About about{.kind = Kind::feature, .name = "v1_gauge_cpp"};
  static constexpr std::array views{"txt"};

  explicit Gauge(Setup& setup)
      : Counter(setup),
        bars_(setup.table(ENVRACK_TRADING_EXECUTION_BARS)),
        closes_(bars_.values("close")),
        time_(setup.input<envrack::Time>("time")),
        price_(setup.number("price")),
        first_(setup.initial<double>("price")),
        out_(setup.observation({.flags = flags::level_free, .shape = {4}})) {
    setup.warm_at(bars_.known_at()[1]);
  }

  std::vector<double> open_scratch() const { return std::vector<double>(4); }
  void observe(const Lanes& lanes) const {
    auto& row = lanes.scratch<std::vector<double>>();
    for (const std::size_t i : lanes) {
      row = {closes_[bars_.rows_known_by(lanes[time_][i]) - 2],
             lanes.number(price_, i) - lanes[first_][i], lanes[steps_][i],
             static_cast<double>(lanes.random(i, 7).below(10))};
      std::copy(row.begin(), row.end(), lanes[out_] + 4 * i);
    }
  }
  std::string view(const Lanes& lanes, std::string_view /*format*/) const {
    return lanes.object<Diary>(lanes.first()).text;
  }

 private:
  envrack::Table bars_;
  std::span<const double> closes_;
  Input<envrack::Time> time_;
  envrack::NumberInput price_;
  Input<double> first_;
  Output<float> out_;
};

/// The rise of the equity's peak, less a toll for each fill, plus the position.
struct Peak {
  static constexpr About about{.name = "v1_peak", .schema = R"({"properties": {"toll": {}}})"};

  explicit Peak(Setup& setup)
      : toll(setup.parameter("toll").number()), position(setup.number("position")) {}
  void reset() { peak = 0; }
  double compute(double prev_equity, double equity, const envrack::trading::Info& info) {
    const double before = std::max({peak, prev_equity, info.initial_equity()});
    peak = std::max(before, equity);
    return peak - before - toll * static_cast<double>(info.filled_orders()) + info[position];
  }

  double toll;
  envrack::NumberInput position;
  double peak = 0;
};

template <class... Values>
void mention(const Values&... /*values*/) {}

/// The names that nothing above needed. It is compiled, and never run.
[[maybe_unused]] void mention_the_rest(Setup& setup, const Lanes& lanes,
                                       const envrack::trading::Account& account,
                                       const envrack::trading::Info& info, const Orders& orders,
                                       const envrack::OldState& old) {
  const envrack::Value value = setup.constant(ENVRACK_CONFORMER_MOLECULES);
  mention(value.exists(), value.is_number(), value.is_text(), value.is_list(), value.boolean(),
          value.text(), value.integer(), value.path(), value.items(), value.texts(), value.key());
  const envrack::Table table = setup.find_table("name").value_or(setup.table("name", "parameter"));
  mention(table.name(), table.rows(), table.period(), table.flags(), table.timed(),
          table.dates_only(), table.open(), table.stamps(), table.column_names(),
          table.find_column("name"), table.column("name", "parameter"),
          table.values<envrack::Flag>("name", "parameter"));
  const envrack_signal& signal = *setup.find_signal("name");
  const envrack::WarmUp warm = setup.warm_up();
  mention(setup.host(), setup.signals(), setup.reward(), setup.previous<float>("name", 2),
          setup.edit<std::int64_t>("name", 2), setup.number("name", ENVRACK_READ_PREVIOUS),
          setup.state<std::array<char, 3>>("name", 2), setup.publish({}, "name"), warm.time,
          warm.place, envrack::count_of(signal), envrack::is_numeric(signal.type),
          envrack::number_at(nullptr, envrack::type_of<double>, 0),
          envrack::Stored<envrack::Time>{}, envrack::component_of<Buy>, Kind::env, old.revision());
  setup.publish_constant("name", 1.0);
  setup.publish_constant("name", "text");
  setup.publish_constant("name", std::vector<std::string>{});
  setup.allow_passes(2);
  setup.notice("text");
  envrack::Random random(lanes.raw().stream);
  mention(random.bits(), random.uniform(), random.normal(), lanes.size(), lanes.pass(),
          lanes.episode(), lanes.recording(), lanes.cancelled());
  lanes.vectorised([&] { lanes.emit(0, "event", "{}"); });
  lanes.notice("text");
  mention(flags::observed, flags::info, flags::result, flags::private_, flags::zeroed,
          flags::setting, flags::kept, flags::derived, flags::finite, flags::terminates,
          flags::truncates, flags::pending, flags::tells_date);
  const Order order{1, 0, 0, ENVRACK_ORDER_LIMIT, ENVRACK_LIFETIME_DAY, 1, 0, 0, 0, 0};
  mention(order.type, order.lifetime, order.limit, order.stop, order.display, order.stop_loss,
          order.take_profit, order.is_target(), order.has_limit(), order.has_stop(), order.valid(1),
          orders.capacity(), orders.counts, orders.units, envrack::trading::symbols_of(setup),
          envrack::trading::venue_supports(setup, "short"), envrack::trading::reason_names[0]);
  mention(account.symbols, account.bar, account.unrealized_pnl, account.fees, account.charges,
          account.open_orders, account.closed_trades, account.winning_trades, account.liquidations,
          account.entry_price, account.liquidation_price, account.point_value, account.holding_time,
          account.trade_profit, envrack::trading::Account(setup, {}, 1, true));
  account.reports.cancelled(lanes, 0, 0, ENVRACK_REASON_CANCELLED);
  const envrack::Refusal refusal("parameter", "message");
  mention(info.unrealized_pnl(), info.position_value(), info.time(), info.step(),
          info[Input<double>{}], refusal.parameter(), refusal.lane());
  value.refuse("message");
}

}  // namespace

ENVRACK_PLUGIN(Stairs, Buy, Cap, Shop, Gauge, envrack::trading::Reward<Peak>)
