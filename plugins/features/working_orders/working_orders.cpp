// Feature `working_orders`: the orders that wait at the venue, and the position's bracket, in
// numbers that do not depend on the price level.
#include <algorithm>
#include <envrack/envrack.hpp>
#include <envrack/trading/sizing.hpp>
#include <envrack/trading/working.hpp>
#include <limits>

namespace envrack::trading {

class WorkingOrdersFeature {
 public:
  static constexpr About about{
      .kind = Kind::feature,
      .name = "working_orders",
      .summary = "The side, size, type and distances of each working order, and of the bracket."};

  explicit WorkingOrdersFeature(Setup& setup) : working_(WorkingOrders::read(setup)) {
    if (!working_) {
      throw Refusal(
          "no exchange here lists its working orders; choose one that does, such as {\"type\": "
          "\"simulated\"}, or remove this feature");
    }
    const std::vector<std::string> symbols = symbols_of(setup);
    assets_ = symbols.size();
    leverage_ = setup.constant(ENVRACK_TRADING_LEVERAGE).number();
    equity_ = setup.input<double>("equity");
    position_ = setup.input<double>("position", assets_);
    price_ = setup.input<double>("price", assets_);
    const auto if_published = [&](const char* name) {
      return setup.find_signal(name) != nullptr ? setup.input<double>(name, assets_)
                                                : Input<double>{};
    };
    point_value_ = if_published("point_value");
    stop_loss_ = if_published("working_stop_loss");
    take_profit_ = if_published("working_take_profit");

    std::vector<std::string> rows;
    while (rows.size() < working_.capacity()) rows.push_back(kit::concat("place_", rows.size()));
    rows.emplace_back("bracket");
    Signal signal{.description = "The working orders, oldest first, and then the bracket",
                  .flags = flags::level_free,
                  .shape = {rows.size(), width},
                  .labels = {rows,
                             {"side", "size", "has_limit", "limit_distance", "has_stop",
                              "stop_distance", "at_close", "reduce_only"}}};
    if (assets_ > 1) {
      signal.shape.insert(signal.shape.begin(), assets_);
      signal.labels.insert(signal.labels.begin(), symbols);
    }
    out_ = setup.observation(signal);
  }

  void observe(const Lanes& lanes) const {
    const std::size_t rows = working_.capacity() + 1;
    float* out = lanes[out_] + lanes.first() * assets_ * rows * width;
    std::fill_n(out, lanes.size() * assets_ * rows * width, 0.F);
    for (const std::size_t lane : lanes) {
      for (std::size_t asset = 0; asset < assets_; ++asset, out += rows * width) {
        const std::size_t cell = lane * assets_ + asset;
        for (std::size_t index = 0; index < working_.count(lanes, lane, asset); ++index) {
          describe(lanes, lane, cell, working_.get(lanes, lane, asset, index), out + index * width);
        }
        const TaggedOrder bracket{{.size = -lanes[position_][cell],
                                   .limit = take_profit_ ? lanes[take_profit_][cell] : 0,
                                   .stop = stop_loss_ ? lanes[stop_loss_][cell] : 0},
                                  0,
                                  ENVRACK_FLAG_REDUCE_ONLY};
        if (bracket.limit > 0 || bracket.stop > 0) {
          describe(lanes, lane, cell, bracket, out + (rows - 1) * width);
        }
      }
    }
  }

 private:
  static constexpr std::size_t width = 8;

  void describe(const Lanes& lanes, std::size_t lane, std::size_t cell, const TaggedOrder& order,
                float* out) const {
    const double close = lanes[price_][cell];
    if (!(close > 0)) return;
    const double equity = lanes[equity_][lane];
    const double unit_value = close * (point_value_ ? lanes[point_value_][cell] : 1);
    const double change =
        Sizer(order.unit, order.size).change(lanes[position_][cell], equity, leverage_, unit_value);
    const auto narrow = [](double value) {
      return static_cast<float>(std::min<double>(value, std::numeric_limits<float>::max()));
    };
    const auto distance = [&](double level) { return level > 0 ? narrow(level / close - 1) : 0; };
    out[0] = narrow(sign_of(change));
    out[1] = equity > 0 ? narrow(std::abs(change) * unit_value / equity) : 0;
    out[2] = order.limit > 0 ? 1 : 0;
    out[3] = distance(order.limit);
    out[4] = order.stop > 0 ? 1 : 0;
    out[5] = distance(order.stop);
    out[6] = order.type == ENVRACK_ORDER_MARKET_ON_CLOSE ? 1 : 0;
    out[7] = order.reduce_only() ? 1 : 0;
  }

  WorkingOrders working_;
  std::size_t assets_ = 1;
  double leverage_ = 1;
  Input<double> equity_, position_, price_, point_value_, stop_loss_, take_profit_;
  Output<float> out_;
};

}  // namespace envrack::trading

ENVRACK_PLUGIN(envrack::trading::WorkingOrdersFeature)
