// A venue: it ends the manifest's "exchange" list, fills orders and keeps the account. This one
// holds an auction at each bar's open, and a limit order waits for an open that reaches it.
#include <envrack/envrack.hpp>
#include <envrack/trading/bars.hpp>
#include <envrack/trading/blotter.hpp>
#include <envrack/trading/bookkeeper.hpp>
#include <envrack/trading/terms.hpp>

using namespace envrack;
using namespace envrack::trading;

class OpeningAuction {
 public:
  static constexpr auto schema = kit::join_schema(
      R"({"properties": {)", cash_parameter, ",", rebalance_parameters, ",", open_orders_parameter,
      R"(, "fee": {)", cost_keywords,
      R"(, "default": 0, "description": "A share of each fill's value, or a range."}}})");
  static constexpr About about{.kind = Kind::exchange,
                               .name = "v2_auction",
                               .version = "1.0.0",
                               .summary = "Fills orders at each bar's open.",
                               .schema = schema.data()};

  explicit OpeningAuction(Setup& setup)
      : account_(setup, {"market", "limit", "cancel", "id", "reduce_only"}, /*leverage=*/1),
        working_(WorkingOrders::declare(setup, max_open_orders_of(setup))),
        bars_(execution_bars(setup)),
        opens_(bars_.values("open")),
        closes_(bars_.values("close")),
        cash_(setup.parameter("cash")),
        fee_(setup.parameter("fee")),
        band_(rebalance_band_of(setup)),
        fee_draw_(setup.state<double>("fee_draw")) {
    if (account_.symbols.size() > 1) throw Refusal("it trades one asset; name it in env.symbols");
  }

  // The action, which declares the orders, is created after the venue.
  void ready(Setup& setup) { orders_ = Orders::read(setup); }

  void reset(const Lanes& lanes) const {
    for (const std::size_t i : lanes) {
      Random random = lanes.random(i);
      Bookkeeper(account_, accounting_, lanes, i).open(cash_.at(random.uniform()));
      lanes[fee_draw_][i] = random.uniform();
    }
  }

  // By now the env has moved on to the bar that the orders meet.
  void step(const Lanes& lanes) const {
    for (const std::size_t i : lanes) {
      const std::size_t row = bar_row(lanes, account_.bar, i, bars_.rows());
      const double rate = fee_.at(lanes[fee_draw_][i]);
      const Bookkeeper books(account_, accounting_, lanes, i);
      const Blotter blotter(account_, working_, lanes, i);
      blotter.receive(orders_);
      blotter.work(0, [&](const TaggedOrder& order) {
        const double price = opens_[row];
        if (order.has_limit() && !reaches(price, order.limit, -sign_of(order.size))) return false;
        const double wanted = books.wanted_quantity(order, &price, rate, band_);
        const double traded = books.allowed_quantity(order, wanted, &price, rate);
        books.fill({.quantity = traded,
                    .price = price,
                    .fee = std::abs(traded) * price * rate,
                    .cause = order.has_limit() ? "limit" : "market",
                    .time = bars_.stamps()[row],
                    .order = order.id});
        books.conclude(order, wanted, traded);
        return true;
      });
      books.close_bar(&closes_[row]);
    }
  }

 private:
  Account account_;
  Accounting accounting_ = Accounting::isolated(/*leverage=*/1, /*maintenance_rate=*/0);
  WorkingOrders working_;
  Table bars_;
  std::span<const double> opens_, closes_;
  UniformRange cash_, fee_;
  RebalanceBand band_;
  Output<double> fee_draw_;
  Orders orders_;
};

ENVRACK_PLUGIN(OpeningAuction)
