// Action `weights`: a whole portfolio at a time.
#pragma once

#include "common.hpp"

namespace envrack::trading {

class Weights {
 public:
  static constexpr About about{
      .kind = Kind::action,
      .name = "weights",
      .summary = "Gives each symbol a share of buying power; what is left stays in cash.",
      .schema = R"({"type": "object", "properties": {
        "short": {"type": "boolean",
          "description": "Weights run from -1 and not from 0. Default: where the exchange allows shorts."},
        "gross": {"type": "number", "exclusiveMinimum": 0, "maximum": 1, "default": 1,
          "description": "Weights whose sizes add up to more than this are scaled down to it."},
        "fully_invested": {"type": "boolean", "default": false,
          "description": "Weights that add up to less are scaled up too, unless all are 0."},
        )" REPEAT_PROPERTY "}}"};

  explicit Weights(Setup& setup)
      : cadence_(setup),
        gross_(setup.parameter("gross").number()),
        fully_invested_(setup.parameter("fully_invested").boolean()) {
    const std::vector<std::string> symbols = symbols_of(setup);
    const bool shorts = offers_shorts(setup);
    const Value leverage = setup.constant(ENVRACK_TRADING_LEVERAGE);
    assets_ = symbols.size();
    leverage_ = leverage.exists() ? leverage.number() : 1;
    action_ = setup.declare<double>({.name = "action",
                                     .description = "Each symbol's share of buying power",
                                     .flags = flags::action,
                                     .shape = {assets_},
                                     .low = shorts ? -1. : 0.,
                                     .high = 1,
                                     .labels = {symbols}});
    orders_ = Orders::declare(setup, assets_, market_orders(shorts));
    equity_ = setup.input<double>("equity");
    position_ = setup.input<double>("position", assets_);
    price_ = setup.input<double>("price", assets_);
    if (setup.find_signal("traded") != nullptr) traded_ = setup.input<Flag>("traded", assets_);
    if (setup.find_signal("point_value") != nullptr) {
      point_value_ = setup.input<double>("point_value", assets_);
    }
  }

  void act(const Lanes& lanes) const {
    if (!cadence_.due(lanes, orders_)) return;
    for (const std::size_t lane : lanes) {
      const double scale = scale_of(lanes, lane);
      std::size_t count = 0;
      for (std::size_t asset = 0; asset < assets_; ++asset) {
        const std::size_t cell = lane * assets_ + asset;
        if (halted(lanes, cell)) continue;
        orders_.set(lanes, lane, count++,
                    {.size = std::clamp(lanes[action_][cell] * scale, -1., 1.),
                     .unit = ENVRACK_UNIT_TARGET_FRACTION,
                     .asset = static_cast<std::int64_t>(asset)});
      }
      orders_.keep(lanes, lane, count);
    }
  }

 private:
  bool halted(const Lanes& lanes, std::size_t cell) const {
    return traded_ && lanes[traded_][cell] == 0;
  }

  /// Fits the weights of the symbols that trade into what the halted ones leave.
  double scale_of(const Lanes& lanes, std::size_t lane) const {
    double asked = 0;
    double frozen = 0;
    for (std::size_t cell = lane * assets_; cell < (lane + 1) * assets_; ++cell) {
      if (halted(lanes, cell)) {
        frozen += std::abs(lanes[position_][cell]) * lanes[price_][cell] *
                  (point_value_ ? lanes[point_value_][cell] : 1);
      } else {
        asked += std::abs(lanes[action_][cell]);
      }
    }
    const double power = lanes[equity_][lane] * leverage_;
    if (asked < envrack::trading::rounding || power <= 0) return 0;
    const double room = std::max(gross_ - frozen / power, 0.);
    return asked > room || fully_invested_ ? room / asked : 1;
  }

  Cadence cadence_;
  double gross_;
  bool fully_invested_;
  std::size_t assets_ = 1;
  double leverage_ = 1;
  Input<double> equity_, position_, price_, point_value_;
  Input<Flag> traded_;
  Output<double> action_;
  Orders orders_;
};

}  // namespace envrack::trading
