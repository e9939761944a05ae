#include "impact.hpp"

#include <cmath>
#include <deque>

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

void measure(const Market& market, std::size_t asset, double coefficient, std::size_t window,
             std::vector<double>& scales) {
  struct Past {
    double square;
    double volume;  // In the shares of the first bar.
  };
  std::deque<Past> past;
  Past sum{};
  double shares = 1;  // That each of the first bar's has become.
  double last_close = 0;
  for (std::size_t row = 0; row < market.bars.rows(); ++row) {
    const std::size_t cell = market.cell(row, asset);
    // The counts of the two means cancel. Where nothing has traded, any size has the most impact.
    const double volume = std::max(sum.volume * shares, 1e-100);
    scales[cell] = coefficient * std::sqrt(std::max(sum.square, 0.) / volume);
    if (!market.splits.empty()) shares *= market.splits[cell];
    if (market.trades(row, asset)) {
      const double gain = return_of(market, cell, last_close);
      past.push_back({gain * gain, market.volume[cell] / shares});
      sum = {sum.square + past.back().square, sum.volume + past.back().volume};
      last_close = market.close[cell];
    }
    if (market.expired(row, asset)) last_close = 0;
    if (past.size() <= window) continue;
    sum = {sum.square - past.front().square, sum.volume - past.front().volume};
    past.pop_front();
  }
}

}  // namespace

std::vector<double> read_impact(Setup& setup, const Market& market) {
  const Value impact = setup.parameter("impact");
  if (!impact.exists()) return {};
  const auto window = static_cast<std::size_t>(impact["window"].integer());
  const std::size_t rows = market.bars.rows();
  std::vector<double> scales(rows * market.width);
  for (std::size_t asset = 0; asset < market.width; ++asset) {
    if (!market.assets[asset].has_volume) {
      impact.refuse(kit::concat("the bars of '", market.assets[asset].symbol,
                                "' have no volume to set an order against; use slippage instead"));
    }
    measure(market, asset, impact["coefficient"].number(), window, scales);
  }
  setup.warm_at(window <= rows ? market.ends[window - 1]
                               : std::numeric_limits<std::int64_t>::max());
  return scales;
}

}  // namespace envrack::simulated
