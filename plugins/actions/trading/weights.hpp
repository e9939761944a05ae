// Action `weights`: a whole portfolio at a time.
#pragma once

#include <cstring>

#include "common.hpp"

namespace envrack::trading {

class Weights {
 public:
  static constexpr About about{
      .kind = Kind::action,
      .name = "weights",
      .summary = "Gives each symbol a fraction of buying power; the rest stays in cash.",
      .schema = R"({"type": "object", "properties": {
        "short": {"type": "boolean", "x-meaning": "shown",
          "description": "Allow weights down to -1. Default: where the exchange allows shorts."},
        "gross": {"type": "number", "exclusiveMinimum": 0, "maximum": 1, "default": 1,
          "description":
            "If the absolute weights add up to more than this, they are scaled down to it."},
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
    publish(setup, {.form = ActionMeaning::Form::weights, .keeps = true});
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
    lanes.vectorised([&] {
      const double* weights = lanes[action_] + lanes.first() * assets_;
      std::size_t marks = 0;
      for (std::size_t i = 0; i < lanes.size() * assets_; ++i)
        marks += has_keep_mark(weights[i]) ? 1 : 0;
      for (const std::size_t lane : lanes) {
        marks == 0 ? send<false>(lanes, lane) : send<true>(lanes, lane);
      }
    });
  }

 private:
  /// Calls `trading(from, to)` for each run of a lane's symbols that have a bar and are not to be
  /// kept, and `halted(asset)` for each of the others.
  template <bool may_keep, class Trading, class Halted>
  void each_run(const Lanes& lanes, std::size_t lane, const Trading& trading,
                const Halted& halted) const {
    const Flag* traded = traded_ ? lanes[traded_] + lane * assets_ : nullptr;
    if constexpr (may_keep) {
      for (std::size_t asset = 0; asset < assets_; ++asset) {
        const bool stays = (traded != nullptr && traded[asset] == 0) ||
                           has_keep_mark(lanes[action_][lane * assets_ + asset]);
        stays ? halted(asset) : trading(asset, asset + 1);
      }
      return;
    }
    for (std::size_t from = 0; from < assets_;) {
      const void* gap = traded != nullptr ? std::memchr(traded + from, 0, assets_ - from) : nullptr;
      const std::size_t to = gap != nullptr
                                 ? static_cast<std::size_t>(static_cast<const Flag*>(gap) - traded)
                                 : assets_;
      trading(from, to);
      if (to < assets_) halted(to);
      from = to + 1;
    }
  }

  template <bool may_keep>
  void send(const Lanes& lanes, std::size_t lane) const {
    const double scale = scale_of<may_keep>(lanes, lane);
    const double* weights = lanes[action_] + lane * assets_;
    double* sizes = lanes[orders_.sizes] + lane * assets_;
    std::int64_t* units = lanes[orders_.units] + lane * assets_;
    std::int64_t* assets = orders_.assets ? lanes[orders_.assets] + lane * assets_ : nullptr;
    std::size_t skipped = 0;
    const auto write = [&](std::size_t from, std::size_t to) {
      ENVRACK_INDEPENDENT
      for (std::size_t asset = from; asset < to; ++asset) {
        sizes[asset - skipped] = lesser(greater(weights[asset] * scale, -1.), 1.);
        units[asset - skipped] = ENVRACK_UNIT_TARGET_FRACTION;
        if (assets != nullptr) assets[asset - skipped] = static_cast<std::int64_t>(asset);
      }
    };
    each_run<may_keep>(lanes, lane, write, [&](std::size_t /*asset*/) { ++skipped; });
    orders_.keep(lanes, lane, assets_ - skipped);
  }

  /// Fits the weights of the symbols that trade into what the halted ones leave.
  template <bool may_keep>
  double scale_of(const Lanes& lanes, std::size_t lane) const {
    const double* weights = lanes[action_] + lane * assets_;
    double asked = 0;
    double frozen = 0;
    const auto ask = [&](std::size_t from, std::size_t to) {
      for (std::size_t asset = from; asset < to; ++asset) asked += std::abs(weights[asset]);
    };
    each_run<may_keep>(lanes, lane, ask, [&](std::size_t asset) {
      const std::size_t cell = lane * assets_ + asset;
      frozen += std::abs(lanes[position_][cell]) * lanes[price_][cell] *
                (point_value_ ? lanes[point_value_][cell] : 1);
    });
    const double power = lanes[equity_][lane] * leverage_;
    if (asked < envrack::trading::rounding_error || power <= 0) return 0;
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
