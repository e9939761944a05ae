// An action: be flat, or spread a share of buying power evenly over the assets.
#include <envrack/envrack.hpp>
#include <envrack/trading/orders.hpp>

using envrack::trading::Orders;

class Action {
 public:
  static constexpr envrack::About about{.kind = envrack::Kind::action,
                                        .name = "@name@",
                                        .version = "1.0.0",
                                        .summary = "Flat or long.",
                                        .schema = R"({"properties": {
        "share": {"type": "number", "minimum": 0, "maximum": 1, "default": 0.5,
                  "description": "Of buying power, when long."}
      }})"};

  explicit Action(envrack::Setup& setup)
      : share_(setup.parameter("share").number()),
        assets_(envrack::trading::symbols_of(setup).size()),
        orders_(Orders::declare(setup, assets_, {"market"})),
        action_(setup.declare<std::int64_t>(
            {.name = "action", .flags = envrack::flags::action, .categories = {"flat", "long"}})) {}

  // The host has checked that each action is one of the categories.
  void act(const envrack::Lanes& lanes) const {
    for (const std::size_t i : lanes) {
      const double size = lanes[action_][i] == 1 ? share_ / static_cast<double>(assets_) : 0;
      orders_.clear(lanes, i);
      if (lanes.pass() > 0) continue;  // The step is being repeated, and the orders are already in.
      for (std::size_t asset = 0; asset < assets_; ++asset) {
        orders_.push(lanes, i,
                     {.size = size,
                      .unit = ENVRACK_UNIT_TARGET_FRACTION,
                      .asset = static_cast<std::int64_t>(asset)});
      }
    }
  }

 private:
  double share_;
  std::size_t assets_;
  Orders orders_;
  envrack::Output<std::int64_t> action_;
};

ENVRACK_PLUGIN(Action)
