// A constant-product pool. By each bar's open, arbitrage has brought it back to the market's price.
#include <envrack/envrack.hpp>
#include <envrack/trading/bars.hpp>
#include <envrack/trading/bookkeeper.hpp>
#include <envrack/trading/terms.hpp>

using namespace envrack;
using namespace envrack::trading;

class Pool {
 public:
  static constexpr auto schema = kit::join_schema(R"({"properties": {)", cash_parameter, R"(,
    "depth": {"type": "number", "minimum": 1, "maximum": 1e30, "default": 1e6, "description": "The money in the pool."},
    "fee": {"type": "number", "minimum": 0, "maximum": 0.1, "default": 0.003, "description": "A share of each swap."}}})");
  static constexpr About about{.kind = Kind::exchange, .name = "pool", .schema = schema.data()};

  explicit Pool(Setup& setup)
      : account_(setup, {"market"}, 1),
        bars_(execution_bars(setup)),
        opens_(bars_.values("open")),
        closes_(bars_.values("close")),
        cash_(setup.parameter("cash")),
        depth_(setup.parameter("depth").number()),
        fee_(setup.parameter("fee").number()) {
    if (account_.symbols.size() > 1) throw Refusal("a pool has one asset; name it in env.symbols");
  }

  void ready(Setup& setup) { orders_ = Orders::read(setup); }

  void reset(const Lanes& lanes) const {
    for (const std::size_t i : lanes) {
      Bookkeeper(account_, accounting_, lanes, i).open(cash_.at(lanes.random(i).uniform()));
    }
  }

  void step(const Lanes& lanes) const {
    for (const std::size_t i : lanes) {
      const Bookkeeper books(account_, accounting_, lanes, i);
      const std::size_t row = bar_row(lanes, account_.bar, i, bars_.rows());
      double money = depth_;
      double units = depth_ / opens_[row];
      for (std::size_t k = 0; k < orders_.count(lanes, i); ++k) {
        const TaggedOrder order = orders_.get_tagged(lanes, i, k);
        if (!order.valid(1)) {
          account_.reports.rejected(lanes, i, 0, ENVRACK_REASON_INVALID);
          continue;
        }
        const double spot = money / units;
        const double all_in = (money + books.cash() / (1 + fee_)) / units;  // The dearest price.
        const double wanted = books.wanted_quantity(order, &spot, fee_);
        const double bought = books.allowed_quantity(order, wanted, &all_in, fee_);
        units -= bought;
        const double price = money / units;  // So money x units stays as it was.
        money += bought * price;
        const double fee = std::abs(bought) * price * fee_;
        books.fill({.quantity = bought, .price = price, .fee = fee, .time = bars_.stamps()[row]});
        books.conclude(order, wanted, bought);
      }
      books.close_bar(&closes_[row]);
    }
  }

 private:
  Account account_;
  Accounting accounting_ = Accounting::isolated(1, 0);
  Table bars_;
  std::span<const double> opens_, closes_;
  UniformRange cash_;
  double depth_, fee_;
  Orders orders_;
};

ENVRACK_PLUGIN(Pool)
