// Feature `account`: the position and its risk, in numbers that do not depend on the price level.
#include <envrack/trading/contract.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <envrack/envrack.hpp>
#include <string>
#include <vector>

#include "chosen_outputs.hpp"

namespace {

using envrack::Input;
using envrack::account::block;
using envrack::account::ChosenOutputs;
using envrack::account::value_count;

/// Columns with one value for each asset of each lane.
struct Holdings {
  const double* quantity;
  const double* price;
  const double* entry_price;
  const double* liquidation_price;
  const std::int64_t* bars_held;
};

/// Compilers vectorise three interleaved stores, but not six.
inline void store_pair(float* to, float first, float second) {
  static_assert(std::endian::native == std::endian::little);
  const std::uint64_t pair = std::bit_cast<std::uint32_t>(first) |
                             std::uint64_t{std::bit_cast<std::uint32_t>(second)} << 32U;
  std::memcpy(to, &pair, sizeof pair);
}

/// Describes `count` holdings from `first`. `value(at)` is what a holding is worth. `equity` and
/// `out` start with the first one's. In one loop, the divisions hide the rest.
template <class Value>
void describe(const Holdings held, std::size_t first, std::size_t count, const Value value,
              const double* equity, float leverage, float* out) {
  ENVRACK_INDEPENDENT
  for (std::size_t i = 0; i < count; ++i) {
    const double quantity = held.quantity[first + i];
    const double price = held.price[first + i];
    const double entry = held.entry_price[first + i];
    const double liquidation = held.liquidation_price[first + i];
    const double share = std::abs(value(first + i)) / equity[i];
    const double direction = (quantity > 0 ? 1.0 : 0.0) - (quantity < 0 ? 1.0 : 0.0);
    const double gain = direction * (price - entry) / entry;
    const double room = direction * (price - liquidation) / price;
    const double distance = room > 0 ? room : 0;
    float* values = out + i * value_count;
    store_pair(values, static_cast<float>(equity[i] > 0 ? share : 0),
               static_cast<float>(direction));
    store_pair(values + 2, static_cast<float>(direction * entry != 0 ? gain : 0),
               static_cast<float>(static_cast<std::int32_t>(held.bars_held[first + i])));
    store_pair(values + 4, leverage,
               static_cast<float>(std::abs(direction) * liquidation > 0 ? distance : 1));
  }
}

class AccountFeature {
 public:
  static constexpr envrack::About about{
      .kind = envrack::Kind::feature,
      .name = "account",
      .summary =
          "Exposure, direction, unrealised return, holding time, leverage and the distance "
          "to liquidation.",
      .schema = envrack::account::schema};

  explicit AccountFeature(envrack::Setup& setup) {
    const envrack::Value leverage = setup.constant(ENVRACK_TRADING_LEVERAGE);
    if (!leverage.exists()) {
      throw envrack::Refusal(
          "there is no account to show; add an exchange, such as {\"type\": \"simulated\"}, or "
          "remove this feature");
    }
    leverage_ = static_cast<float>(leverage.number());
    const std::vector<std::string> symbols = setup.constant(ENVRACK_TRADING_SYMBOLS).texts();
    assets_ = std::max<std::size_t>(symbols.size(), 1);
    equity_ = setup.input<double>("equity");
    if (assets_ == 1) value_ = setup.input<double>("position_value");
    if (assets_ > 1 && setup.find_signal("point_value") != nullptr) {
      point_value_ = setup.input<double>("point_value", assets_);
    }
    position_ = setup.input<double>("position", assets_);
    price_ = setup.input<double>("price", assets_);
    entry_price_ = setup.input<double>("entry_price", assets_);
    liquidation_price_ = setup.input<double>("liquidation_price", assets_);
    holding_time_ = setup.input<std::int64_t>("holding_time", assets_);

    outputs_ = ChosenOutputs(setup, leverage.number());
    envrack::Signal signal = outputs_.signal();
    if (assets_ > 1) {
      signal.shape.insert(signal.shape.begin(), assets_);
      signal.labels.insert(signal.labels.begin(), symbols);
    }
    out_ = setup.observation(signal);
  }

  void observe(const envrack::Lanes& lanes) const {
    lanes.vectorised([&] {
      const Holdings held{lanes[position_], lanes[price_], lanes[entry_price_],
                          lanes[liquidation_price_], lanes[holding_time_]};
      if (assets_ == 1) {
        const auto value = [values = lanes[value_]](std::size_t at) { return values[at]; };
        const std::size_t stop = lanes.first() + lanes.size();
        for (std::size_t first = lanes.first(); first < stop; first += block) {
          show(lanes, held, first, std::min(block, stop - first), value, lanes[equity_] + first);
        }
      } else if (point_value_) {
        describe_portfolios(lanes, held, [held, point = lanes[point_value_]](std::size_t at) {
          return held.quantity[at] * held.price[at] * point[at];
        });
      } else {
        describe_portfolios(lanes, held,
                            [held](std::size_t at) { return held.quantity[at] * held.price[at]; });
      }
    });
  }

 private:
  /// Blocks of holdings run across lanes, so that the vectors are full for any number of symbols.
  template <class Value>
  void describe_portfolios(const envrack::Lanes& lanes, const Holdings& held,
                           const Value& value) const {
    constexpr std::size_t stroke = 8;  // Filling may overshoot, and so needs no tail.
    const std::size_t stop = (lanes.first() + lanes.size()) * assets_;
    for (std::size_t first = lanes.first() * assets_; first < stop; first += block) {
      const std::size_t count = std::min(block, stop - first);
      alignas(64) std::array<double, block + stroke> equity;
      for (std::size_t lane = first / assets_, filled = 0; filled < count; ++lane) {
        const double own = lanes[equity_][lane];
        const std::size_t end = std::min((lane + 1) * assets_ - first, count);
        for (; filled < end; filled += stroke) std::fill_n(&equity[filled], stroke, own);
        filled = end;
      }
      show(lanes, held, first, count, value, equity.data());
    }
  }

  /// At most a block of holdings.
  template <class Value>
  void show(const envrack::Lanes& lanes, const Holdings& held, std::size_t first, std::size_t count,
            const Value& value, const double* equity) const {
    float* const out = lanes[out_] + first * outputs_.size();
    alignas(64) std::array<float, block * value_count> apart;
    float* const all = outputs_.keeps_all_in_order() ? out : apart.data();
    describe(held, first, count, value, equity, leverage_, all);
    outputs_.apply(all, count, out);
  }

  std::size_t assets_ = 1;
  float leverage_ = 1;
  ChosenOutputs outputs_;
  Input<double> equity_, value_, point_value_, position_, price_, entry_price_, liquidation_price_;
  Input<std::int64_t> holding_time_;
  envrack::Output<float> out_;
};

}  // namespace

ENVRACK_PLUGIN(AccountFeature)
