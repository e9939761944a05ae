// The signals of the venue behind a gate, and where a gate keeps what it remembers.
#pragma once

#include <array>
#include <envrack/envrack.hpp>
#include <envrack/kit/parameters.hpp>
#include <envrack/trading/account.hpp>
#include <envrack/trading/bars.hpp>
#include <envrack/trading/order_editor.hpp>
#include <envrack/trading/working.hpp>

namespace envrack::gates {

using kit::concat;

struct VenueSignals {
  explicit VenueSignals(Setup& setup)
      : symbols(trading::symbols_of(setup)),
        bars(trading::execution_bars(setup)),
        leverage(leverage_of(setup)),
        real(setup.constant(ENVRACK_TRADING_CAPITAL).exists()),
        working(trading::WorkingOrders::read(setup)),
        reports(trading::OrderReports::edit(setup)),
        counters{setup.edit<std::int64_t>("rejected_orders"),
                 setup.edit<std::int64_t>("total_rejected_orders"),
                 setup.edit<std::int64_t>("trimmed_orders"),
                 setup.edit<std::int64_t>("order_reason")},
        bar(setup.input<std::int64_t>("bar")),
        open_orders(setup.input<std::int64_t>("open_orders")),
        filled_orders(setup.input<std::int64_t>("filled_orders")),
        equity(setup.input<double>("equity")),
        position(setup.input<double>("position", assets())),
        price(setup.input<double>("price", assets())),
        point_value(by_asset_if_any<double>(setup, "point_value")),
        split_ratio(by_asset_if_any<double>(setup, "split_ratio")),
        traded(by_asset_if_any<Flag>(setup, "traded")) {}

  void ready(Setup& setup) {
    orders = trading::OrderEditor(setup);
    needs_ = setup.constant(ENVRACK_TRADING_NEEDS).texts();
  }

  std::size_t assets() const { return symbols.size(); }
  bool action_needs(const std::string& ability) const {
    return std::ranges::find(needs_, ability) != needs_.end();
  }

  template <class T>
  Input<T> by_asset_if_any(Setup& setup, const std::string& name) const {
    return setup.find_signal(name) != nullptr ? setup.input<T>(name, assets()) : Input<T>{};
  }

  /// State that lasts as long as the account does: `count` records of doubles, whose order is a
  /// format. Before a real account it is public, so that the venue can carry it over a restart.
  /// Before any other it is private, with `more_flags`.
  template <class Record>
  Output<double> memory(Setup& setup, const std::string& name, std::size_t count = 1,
                        std::uint32_t more_flags = 0) const {
    if (!real) {
      const Signal signal{.name = name, .flags = flags::private_ | more_flags, .shape = {count}};
      return {setup.declare<Record>(signal).handle};
    }
    const std::size_t bytes = count * sizeof(Record);
    Signal signal{.name = ENVRACK_TRADING_DURABLE_PREFIX + name,
                  .description = "What a gate remembers over a restart",
                  .flags = flags::kept,
                  .shape = {bytes / sizeof(double)}};
    for (int twin = 2; setup.find_signal(signal.name) != nullptr; ++twin) {
      signal.name = concat(ENVRACK_TRADING_DURABLE_PREFIX, name, "_", twin);
    }
    return setup.declare<double>(signal);
  }

  std::vector<std::string> symbols;
  Table bars;
  double leverage;
  bool real;                       // Its account outlives episodes.
  trading::WorkingOrders working;  // False if it does not list them.
  trading::OrderReports reports;
  std::array<Output<std::int64_t>, 4> counters;  // Those of `reports`, for a pack at a time.
  trading::OrderEditor orders;
  Input<std::int64_t> bar, open_orders, filled_orders;
  Input<double> equity, position, price, point_value, split_ratio;
  Input<Flag> traded;

 private:
  static double leverage_of(const Setup& setup) {
    const Value leverage = setup.constant(ENVRACK_TRADING_LEVERAGE);
    if (leverage.exists()) return leverage.number();
    throw Refusal(
        "a gate needs a venue after it; put the gate first and the venue last, as in "
        R"("exchange": [{"type": "limits", ...}, {"type": "simulated"}])");
  }

  std::vector<std::string> needs_;
};

}  // namespace envrack::gates
