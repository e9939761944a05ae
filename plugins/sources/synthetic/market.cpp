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
struct Weather {
  double trend;
  double scale;
  double shock;
};

bool on_weekend(std::int64_t time) {
  const std::int64_t since_monday = (kit::floor_divide(time, kit::day) % 7 + 10) % 7;
  return since_monday >= 5;
}

void make_clock(const Recipe& recipe, Market& market) {
  Random random = recipe.random(Stream::gaps);
  const auto after = [](std::int64_t time, std::int64_t span) {
    const std::int64_t later = kit::saturating_add(time, span);
    if (later == std::numeric_limits<std::int64_t>::max()) {
      throw Refusal("rows", "the bars would run past the year 2262; ask for fewer or shorter ones");
    }
    return later;
  };
  for (std::int64_t time = recipe.start; market.starts.size() < recipe.rows;) {
    if (recipe.weekdays && on_weekend(time)) {
      const std::int64_t left = kit::day - (time % kit::day + kit::day) % kit::day;
      time = after(time, (left + recipe.period - 1) / recipe.period * recipe.period);
      continue;
    }
    const std::int64_t end = after(time, recipe.period);
    if (market.starts.empty() || random.uniform() >= recipe.gaps) {
      market.starts.push_back(time);
      market.ends.push_back(end);
    }
    time = end;
  }
}

std::vector<Weather> make_weather(const Recipe& recipe) {
  // A calm rise, a quiet range and a rough fall. The trends cancel and the variances average 1.
  constexpr std::array<Weather, 3> regimes{{{0.06, 0.8, 0}, {0, 0.632, 0}, {-0.06, 1.4, 0}}};
  Random random = recipe.random(Stream::regimes);
  std::uint64_t regime = random.below(regimes.size());
  std::vector<Weather> weather(recipe.rows, {0, 1, 0});
  for (Weather& now : weather) {
    const std::uint64_t next = (regime + 1 + random.below(2)) % regimes.size();
    if (random.uniform() * recipe.regime_length < 1) regime = next;
    if (recipe.regime_length > 0) now = regimes[regime];
    now.shock = random.normal();
  }
  return weather;
}

/// Folds a walk back at 10^-12 and 10^12 times its start, so that no recipe overflows.
double reflect(double log_price) {
  constexpr double wall = 27.6;
  if (std::abs(log_price) <= wall) return log_price;
  return std::copysign(std::max(2 * wall - std::abs(log_price), 0.0), log_price);
}

void make_prices(const Setup& setup, const Recipe& recipe, const std::vector<Weather>& weather,
                 std::size_t symbol, Market& market) {
  const double years = static_cast<double>(recipe.period) / static_cast<double>(kit::day) /
                       (recipe.weekdays ? 261 : 365);
  const double usual = recipe.volatility * std::sqrt(years);
  const double shared = recipe.width() > 1 ? recipe.correlation : 0;
  Random random = recipe.random(Stream::prices, symbol);
  Random hints = recipe.random(Stream::planted, symbol);
  double level = 0;
  double hint = 0;
  for (std::size_t row = 0; row < recipe.rows; ++row) {
    if (row % 65536 == 0 && setup.cancelled()) throw Cancelled();
    const Weather& now = weather[row];
    const double sigma = usual * now.scale;
    const bool after_gap = row > 0 && market.starts[row] != market.ends[row - 1];
    const bool jumps = random.uniform() < recipe.jumps && row > 0;
    const double leap = random.normal() * sigma * (jumps ? 3 : after_gap ? 0.7 : 0);
    double shock = std::sqrt(shared) * now.shock + std::sqrt(1 - shared) * random.normal();
    shock = recipe.planted * hint + std::sqrt(1 - recipe.planted * recipe.planted) * shock;
    const double open = reflect(level + leap);
    level = reflect(open + recipe.drift * years + usual * now.trend + sigma * shock);

    // The extremes of a Brownian bridge from the open to the close.
    const double move = level - open;
    const auto reach = [&] {
      const double span = move * move - 2 * sigma * sigma * std::log(1 - random.uniform());
      return std::exp((std::sqrt(span) - std::abs(move)) / 2);
    };
    const std::size_t at = row * recipe.width() + symbol;
    market.open[at] = recipe.price * std::exp(open);
    market.close[at] = recipe.price * std::exp(level);
    market.high[at] = std::max(market.open[at], market.close[at]) * std::max(reach(), 1.0);
    market.low[at] = std::min(market.open[at], market.close[at]) / std::max(reach(), 1.0);
    market.volume[at] =
        std::ceil(600 * now.scale * (1 + std::abs(shock)) * std::exp(0.3 * random.normal()));
    if (recipe.planted > 0) market.signal[at] = hint = hints.normal();
  }
  if (recipe.planted == 0) return;
  for (std::size_t row = 0; row < recipe.rows; ++row) {
    const std::size_t at = row * recipe.width() + symbol;
    market.control[at] = market.signal[at];
    std::swap(market.control[at], market.control[hints.below(row + 1) * recipe.width() + symbol]);
  }
}

/// The first symbol always trades, so that every row of the clock has a bar.
void halt(const Recipe& recipe, std::size_t symbol, Market& market) {
  Random random = recipe.random(Stream::halts, symbol);
  double last = 0;
  for (std::size_t at = symbol; at < market.close.size(); at += recipe.width()) {
    if (random.uniform() < recipe.halts) {
      market.open[at] = market.high[at] = market.low[at] = market.close[at] = last;
      market.volume[at] = 0;
      market.traded[at] = 0;
    }
    last = market.close[at];
  }
}

}  // namespace

Random Recipe::random(Stream stream) const {
  return Random(envrack_mix(seed, static_cast<std::uint64_t>(stream)));
}

Random Recipe::random(Stream stream, std::size_t symbol) const {
  std::uint64_t key = random(stream).bits();
  if (symbols.empty()) return Random(key);
  for (const char letter : symbols[symbol]) {
    key = envrack_mix(key, static_cast<unsigned char>(letter));
  }
  return Random(key);
}

Market make_market(const Setup& setup, const Recipe& recipe) {
  Market market;
  make_clock(recipe, market);
  const std::size_t cells = recipe.rows * recipe.width();
  for (auto* column : {&market.open, &market.high, &market.low, &market.close, &market.volume}) {
    column->resize(cells);
  }
  market.signal.resize(recipe.planted > 0 ? cells : 0);
  market.control.resize(market.signal.size());
  market.traded.assign(cells, 1);
  const std::vector<Weather> weather = make_weather(recipe);
  for (std::size_t symbol = 0; symbol < recipe.width(); ++symbol) {
    make_prices(setup, recipe, weather, symbol, market);
    if (symbol > 0) halt(recipe, symbol, market);
  }
  return market;
}

}  // namespace envrack::synthetic
