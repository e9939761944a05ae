#include "impact.hpp"

#include <cmath>

namespace envrack::simulated {
namespace {

/// What a holder gained over a bar, as a log return. With no close before, from its open.
double return_of(const Market& market, std::size_t cell, double last_close) {
  double close = market.close[cell];
  if (last_close <= 0) last_close = market.open[cell];
  if (market.roll_from != nullptr && market.roll_from[cell] != 0) {
    close *= market.roll_from[cell] / market.open[cell];
  }
  if (!market.splits.empty()) close = (close + market.dividends[cell]) * market.splits[cell];
  return close > 0 && last_close > 0 ? std::log(close / last_close) : 0;
}

}  // namespace

double ImpactMeter::next(const Market& market, std::size_t row, std::size_t asset) {
  const std::size_t cell = market.cell(row, asset);
  // The counts of the two means cancel. Where nothing has traded, any size has the most impact.
  const double volume = std::max(sum_.volume * shares_, 1e-100);
  const double scale = coefficient_ * std::sqrt(std::max(sum_.square, 0.) / volume);
  if (!market.splits.empty()) shares_ *= market.splits[cell];
  if (market.trades(row, asset)) {
    const double gain = return_of(market, cell, last_close_);
    past_.push_back({gain * gain, market.volume[cell] / shares_});
    sum_ = {sum_.square + past_.back().square, sum_.volume + past_.back().volume};
    last_close_ = market.close[cell];
  }
  if (market.expired(row, asset)) last_close_ = 0;
  if (past_.size() > window_) {
    sum_ = {sum_.square - past_.front().square, sum_.volume - past_.front().volume};
    past_.pop_front();
  }
  return scale;
}

std::vector<ImpactMeter> read_impact(Setup& setup, const Market& market) {
  const Value impact = setup.parameter("impact");
  if (!impact.exists()) return {};
  const auto window = static_cast<std::size_t>(impact["window"].integer());
  const std::size_t rows = market.bars.rows();
  for (std::size_t asset = 0; asset < market.width; ++asset) {
    if (!market.assets[asset].has_volume) {
      impact.refuse(kit::concat("the bars of '", market.assets[asset].symbol,
                                "' have no volume to set an order against; use slippage instead"));
    }
  }
  setup.warm_at(window <= rows ? market.ends[window - 1]
                               : std::numeric_limits<std::int64_t>::max());
  return {market.width, ImpactMeter(impact["coefficient"].number(), window)};
}

}  // namespace envrack::simulated
