// An action that sends any order, and a venue that uses all of Bookkeeper and Blotter.
#include <envrack/envrack.hpp>
#include <envrack/trading/bars.hpp>
#include <envrack/trading/blotter.hpp>
#include <envrack/trading/bookkeeper.hpp>
#include <envrack/trading/terms.hpp>

namespace {

using namespace envrack;
using namespace envrack::trading;

/// Two orders a step, each as size, unit, asset, type, limit, stop, id and flags.
class Verbatim {
 public:
  static constexpr About about{.kind = Kind::action,
                               .name = "verbatim",
                               .schema = R"({"properties": {"needs": {"type": "array"}}})"};

  explicit Verbatim(Setup& setup)
      : orders_(Orders::declare(setup, 2, setup.parameter("needs").texts())),
        fields_(setup.declare<double>({.name = "action", .flags = flags::action, .shape = {16}})) {}

  void act(const Lanes& lanes) const {
    for (const std::size_t lane : lanes) {
      orders_.clear(lanes, lane);
      for (std::size_t index = 0; index < 2; ++index) {
        const double* field = lanes[fields_] + 16 * lane + 8 * index;
        const auto whole = [&](int at) { return static_cast<std::int64_t>(field[at]); };
        const Order order{.size = field[0],
                          .unit = whole(1),
                          .asset = whole(2),
                          .type = whole(3),
                          .limit = field[4],
                          .stop = field[5]};
        orders_.push_tagged(lanes, lane, {order, whole(6), whole(7)});
      }
    }
  }

 private:
  Orders orders_;
  Output<double> fields_;
};

/// Trades at the opens, on the margin of the whole account. Its first symbol splits in two before
/// the bar `split_at`, and each bar costs `rent` and as much again for each position.
class Auction {
 public:
  static constexpr auto schema = kit::join_schema(
      R"({"properties": {"split_at": {"default": -1}, "rent": {"default": 0},)", cash_parameter,
      ",", fee_parameters, ",", margin_parameters, ",", open_orders_parameter, "}}");
  static constexpr About about{.kind = Kind::exchange, .name = "auction", .schema = schema.data()};

  explicit Auction(Setup& setup)
      : account_(setup, {"market", "limit", "cancel", "id", "reduce_only", "short"},
                 MarginTerms(setup).leverage),
        working_(WorkingOrders::declare(setup, max_open_orders_of(setup))),
        bars_(execution_bars(setup)),
        cash_(setup.parameter("cash")),
        fees_(setup),
        split_at_(setup.parameter("split_at").integer()),
        rent_(setup.parameter("rent").number()) {}

  void ready(Setup& setup) { orders_ = Orders::read(setup); }

  void reset(const Lanes& lanes) const {
    for (const std::size_t lane : lanes)
      Bookkeeper(account_, accounting_, lanes, lane).open(cash_.low);
  }

  void step(const Lanes& lanes) const {
    for (const std::size_t lane : lanes) play(lanes, lane);
  }

 private:
  void play(const Lanes& lanes, std::size_t lane) const {
    const std::size_t width = account_.symbols.size();
    const std::size_t row = bar_row(lanes, account_.bar, lane, bars_.rows());
    const double* opens = &bars_.values("open")[row * width];
    const std::int64_t now = bars_.stamps()[row];
    const double rate = fees_.taker.low;
    const Bookkeeper books(account_, accounting_, lanes, lane);
    const Blotter blotter(account_, working_, lanes, lane);
    blotter.receive(orders_, Grid(0.5));
    if (static_cast<std::int64_t>(row) == split_at_) books.split(0, 2, now);
    books.charge_account(rent_, "rent", now);
    for (std::size_t asset = 0; asset < width; ++asset) {
      const double price = opens[asset];
      if (books.position(asset).quantity != 0) books.charge(asset, rent_, "rent", now);
      blotter.work(asset, [&](const TaggedOrder& order) {
        if (order.has_limit() && !reaches(price, order.limit, -sign_of(order.size))) return false;
        const double wanted = books.wanted_quantity(order, opens, rate);
        const double traded = books.allowed_quantity(order, wanted, opens, rate);
        const double fee = std::abs(traded) * price * rate;
        books.fill({.asset = asset,
                    .quantity = traded,
                    .price = price,
                    .fee = fee,
                    .time = now,
                    .order = order.id});
        books.conclude(order, wanted, traded);
        return true;
      });
    }
    books.close_bar(&bars_.values("close")[row * width]);
  }

  Account account_;
  Accounting accounting_ = Accounting::paid_in_full();
  WorkingOrders working_;
  Table bars_;
  UniformRange cash_;
  Fees fees_;
  std::int64_t split_at_;
  double rent_;
  Orders orders_;
};

}  // namespace

ENVRACK_PLUGIN(Verbatim, Auction)
