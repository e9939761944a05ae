#include "market.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <envrack/kit/time.hpp>
#include <limits>
#include <utility>

namespace envrack::synthetic {
namespace {

/// What all symbols share in one bar, in units of the bar's usual standard deviation.
struct MarketMove {
  double trend;
  double scale;
  double shock;
};

bool on_weekend(std::int64_t time) { return kit::weekday_of(time) >= 5; }

void make_clock(const MarketSpec& spec, MarketBars& market) {
  Random random = spec.random(RandomStream::gaps);
  const auto after = [](std::int64_t time, std::int64_t span) {
    const std::int64_t later = kit::saturating_add(time, span);
    if (later == std::numeric_limits<std::int64_t>::max()) {
      throw Refusal("rows", "the bars would run past the year 2262; ask for fewer or shorter ones");
    }
    return later;
  };
  for (std::int64_t time = spec.start; market.starts.size() < spec.rows;) {
    if (spec.weekdays && on_weekend(time)) {
      const std::int64_t left = kit::day - (time % kit::day + kit::day) % kit::day;
      time = after(time, (left + spec.period - 1) / spec.period * spec.period);
      continue;
    }
    const std::int64_t end = after(time, spec.period);
    if (market.starts.empty() || random.uniform() >= spec.gaps) {
      market.starts.push_back(time);
      market.ends.push_back(end);
    }
    time = end;
  }
}

std::vector<MarketMove> make_market_moves(const MarketSpec& spec) {
  // A calm rise, a quiet range and a rough fall. The trends cancel and the variances average 1.
  constexpr std::array<MarketMove, 3> regimes{{{0.06, 0.8, 0}, {0, 0.632, 0}, {-0.06, 1.4, 0}}};
  Random random = spec.random(RandomStream::regimes);
  std::uint64_t regime = random.below(regimes.size());
  std::vector<MarketMove> moves(spec.rows, {0, 1, 0});
  for (MarketMove& now : moves) {
    const std::uint64_t next = (regime + 1 + random.below(2)) % regimes.size();
    if (random.uniform() * spec.regime_length < 1) regime = next;
    if (spec.regime_length > 0) now = regimes[regime];
    now.shock = random.normal();
  }
  return moves;
}

/// Folds a walk back at 10^-12 and 10^12 times its start, so that no parameters overflow it.
double reflect(double log_price) {
  constexpr double wall = 27.6;
  if (std::abs(log_price) <= wall) return log_price;
  return std::copysign(std::max(2 * wall - std::abs(log_price), 0.0), log_price);
}

void make_prices(const Setup& setup, const MarketSpec& spec, const std::vector<MarketMove>& moves,
                 std::size_t symbol, MarketBars& market) {
  const double years = static_cast<double>(spec.period) / static_cast<double>(kit::day) /
                       (spec.weekdays ? 261 : 365);
  const double usual = spec.volatility * std::sqrt(years);
  const double shared = spec.width() > 1 ? spec.correlation : 0;
  Random random = spec.random(RandomStream::prices, symbol);
  Random hints = spec.random(RandomStream::planted, symbol);
  double level = 0;
  double hint = 0;
  for (std::size_t row = 0; row < spec.rows; ++row) {
    if (row % 65536 == 0 && setup.cancelled()) throw Cancelled();
    const MarketMove& now = moves[row];
    const double sigma = usual * now.scale;
    const bool after_gap = row > 0 && market.starts[row] != market.ends[row - 1];
    const bool jumps = random.uniform() < spec.jumps && row > 0;
    const double leap = random.normal() * sigma * (jumps ? 3 : after_gap ? 0.7 : 0);
    double shock = std::sqrt(shared) * now.shock + std::sqrt(1 - shared) * random.normal();
    shock = spec.planted * hint + std::sqrt(1 - spec.planted * spec.planted) * shock;
    const double open = reflect(level + leap);
    level = reflect(open + spec.drift * years + usual * now.trend + sigma * shock);

    // The extremes of a Brownian bridge from the open to the close.
    const double move = level - open;
    const auto reach = [&] {
      const double span = move * move - 2 * sigma * sigma * std::log(1 - random.uniform());
      return std::exp((std::sqrt(span) - std::abs(move)) / 2);
    };
    const std::size_t at = row * spec.width() + symbol;
    market.open[at] = spec.price * std::exp(open);
    market.close[at] = spec.price * std::exp(level);
    market.high[at] = std::max(market.open[at], market.close[at]) * std::max(reach(), 1.0);
    market.low[at] = std::min(market.open[at], market.close[at]) / std::max(reach(), 1.0);
    market.volume[at] =
        std::ceil(600 * now.scale * (1 + std::abs(shock)) * std::exp(0.3 * random.normal()));
    if (spec.planted > 0) market.signal[at] = hint = hints.normal();
  }
  if (spec.planted == 0) return;
  for (std::size_t row = 0; row < spec.rows; ++row) {
    const std::size_t at = row * spec.width() + symbol;
    market.control[at] = market.signal[at];
    std::swap(market.control[at], market.control[hints.below(row + 1) * spec.width() + symbol]);
  }
}

/// The first symbol always trades, so that every row of the clock has a bar.
void halt(const MarketSpec& spec, std::size_t symbol, MarketBars& market) {
  Random random = spec.random(RandomStream::halts, symbol);
  double last = 0;
  for (std::size_t at = symbol; at < market.close.size(); at += spec.width()) {
    if (random.uniform() < spec.halts) {
      market.open[at] = market.high[at] = market.low[at] = market.close[at] = last;
      market.volume[at] = 0;
      market.traded[at] = 0;
    }
    last = market.close[at];
  }
}

}  // namespace

Random MarketSpec::random(RandomStream stream) const {
  return Random(envrack_mix(seed, static_cast<std::uint64_t>(stream)));
}

Random MarketSpec::random(RandomStream stream, std::size_t symbol) const {
  std::uint64_t key = random(stream).bits();
  if (symbols.empty()) return Random(key);
  for (const char letter : symbols[symbol]) {
    key = envrack_mix(key, static_cast<unsigned char>(letter));
  }
  return Random(key);
}

MarketBars make_market(const Setup& setup, const MarketSpec& spec) {
  MarketBars market;
  make_clock(spec, market);
  const std::size_t cells = spec.rows * spec.width();
  for (auto* column : {&market.open, &market.high, &market.low, &market.close, &market.volume}) {
    column->resize(cells);
  }
  market.signal.resize(spec.planted > 0 ? cells : 0);
  market.control.resize(market.signal.size());
  market.traded.assign(cells, 1);
  const std::vector<MarketMove> moves = make_market_moves(spec);
  for (std::size_t symbol = 0; symbol < spec.width(); ++symbol) {
    make_prices(setup, spec, moves, symbol, market);
    if (symbol > 0) halt(spec, symbol, market);
  }
  return market;
}

}  // namespace envrack::synthetic
