// A gate in front of an exchange. Once an episode has lost too much, it refuses the agent's orders
// and closes every position. It does not cancel orders that are already working.
#include <envrack/envrack.hpp>
#include <envrack/trading/account.hpp>
#include <envrack/trading/order_editor.hpp>

using envrack::trading::OrderEditor;
using envrack::trading::OrderReports;
using envrack::trading::TaggedOrder;

class LossLimit {
 public:
  static constexpr envrack::About about{.kind = envrack::Kind::exchange,
                                        .name = "loss_limit",
                                        .summary = "Stops trading after a loss.",
                                        .schema = R"({"properties": {
        "limit": {"type": "number", "exclusiveMinimum": 0, "maximum": 1, "default": 0.05,
                  "description": "The loss, as a share of the starting equity."}
      }})"};

  explicit LossLimit(envrack::Setup& setup)
      : limit_(setup.parameter("limit").number()),
        assets_(envrack::trading::symbols_of(setup).size()),
        equity_(setup.input<double>("equity")),
        initial_equity_(setup.initial<double>("equity")),
        position_(setup.input<double>("position", assets_)),
        stopped_(setup.declare<envrack::Flag>({.name = "stopped",
                                               .description = "The loss limit was reached.",
                                               .flags = envrack::flags::result})),
        reports_(OrderReports::edit(setup)) {}

  void ready(envrack::Setup& setup) { orders_ = OrderEditor(setup); }

  void act(const envrack::Lanes& lanes) const {
    for (const std::size_t i : lanes) {
      if (lanes[equity_][i] <= (1 - limit_) * lanes[initial_equity_][i]) lanes[stopped_][i] = 1;
      if (lanes[stopped_][i] != 0) close_out(lanes, i);
    }
  }

 private:
  void close_out(const envrack::Lanes& lanes, std::size_t i) const {
    orders_.filter(lanes, i, [&](const TaggedOrder& order) {
      reports_.rejected(lanes, i, order.asset, ENVRACK_REASON_GATE, "the loss limit was reached",
                        order.id);
      return false;
    });
    for (std::size_t asset = 0; asset < assets_; ++asset) {
      if (lanes[position_][i * assets_ + asset] == 0) continue;
      const TaggedOrder close{
          {.unit = ENVRACK_UNIT_TARGET_QUANTITY, .asset = static_cast<std::int64_t>(asset)}};
      // What finds no room among this step's orders is closed in the next.
      if (!orders_.add(lanes, i, close)) return;
    }
  }

  double limit_;
  std::size_t assets_;
  envrack::Input<double> equity_;
  envrack::Input<double> initial_equity_;
  envrack::Input<double> position_;
  envrack::Output<envrack::Flag> stopped_;
  OrderReports reports_;
  OrderEditor orders_;
};

ENVRACK_PLUGIN(LossLimit)
