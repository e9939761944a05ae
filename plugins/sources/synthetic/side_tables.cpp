// Tables that go with the bars: sentiment, news, an order book and its trades.
#include <algorithm>
#include <cmath>
#include <envrack/kit/text.hpp>

#include "market.hpp"

namespace envrack::synthetic {
namespace {

/// A long table, filled in time order, with a `symbol` column where symbols have names.
class LongTableBuilder {
 public:
  LongTableBuilder(const MarketSpec& spec, std::vector<std::string> names)
      : symbols_(spec.symbols), names_(std::move(names)), columns_(names_.size()) {}

  void add(std::int64_t time, std::size_t symbol, const std::vector<double>& values) {
    stamps_.push_back(time);
    codes_.push_back(static_cast<std::int32_t>(symbol));
    for (std::size_t i = 0; i < values.size(); ++i) columns_[i].push_back(values[i]);
  }

  void publish(Setup& setup, std::vector<NewColumn> columns = {}) const {
    if (!symbols_.empty()) {
      columns.push_back(
          {.name = "symbol", .type = ENVRACK_I32, .values = codes_.data(), .categories = symbols_});
    }
    for (std::size_t i = 0; i < names_.size(); ++i) {
      columns.push_back({.name = names_[i], .values = columns_[i].data()});
    }
    setup.publish({.rows = stamps_.size(), .stamps = stamps_.data(), .columns = columns});
  }

 private:
  std::vector<std::string> symbols_;
  std::vector<std::string> names_;
  std::vector<std::vector<double>> columns_;
  std::vector<std::int64_t> stamps_;
  std::vector<std::int32_t> codes_;
};

std::vector<Random> streams(const MarketSpec& spec, RandomStream stream) {
  std::vector<Random> all;
  all.reserve(spec.width());
  for (std::size_t i = 0; i < spec.width(); ++i) all.push_back(spec.random(stream, i));
  return all;
}

/// In [-1, 1]: how a bar closed within its range.
double tone(const MarketBars& market, std::size_t at) {
  const double range = market.high[at] - market.low[at];
  return range > 0 ? (market.close[at] - market.open[at]) / range : 0;
}

std::size_t count_of(const Setup& setup, const std::string& name) {
  return static_cast<std::size_t>(setup.parameter(name).integer());
}

struct TapeTrade {
  std::int64_t time;
  std::size_t symbol;
  double price;
  double amount;
  bool buy;
};

/// Each bar's trades run from its open through its extremes to its close, and sum to its volume.
std::vector<TapeTrade> make_tape(const Setup& setup, const MarketSpec& spec,
                                 const MarketBars& market, std::size_t columns) {
  const std::size_t ticks = count_of(setup, "ticks");
  if (market.close.size() * ticks * columns > 400'000'000) {
    throw Refusal("ticks", "the table would hold over 400 million values; lower rows or ticks");
  }
  std::vector<Random> randoms = streams(spec, RandomStream::tape);
  std::vector<double> last(spec.width());
  std::vector<TapeTrade> tape;
  const std::int64_t spacing = spec.period / static_cast<std::int64_t>(ticks);
  for (std::size_t row = 0; row < spec.rows; ++row) {
    for (std::size_t tick = 0; tick < ticks; ++tick) {
      const std::int64_t time =
          market.starts[row] + spacing * static_cast<std::int64_t>(tick) + spacing / 2;
      for (std::size_t symbol = 0; symbol < spec.width(); ++symbol) {
        const std::size_t at = row * spec.width() + symbol;
        if (market.traded[at] == 0) continue;
        const bool rose = market.close[at] >= market.open[at];
        double price = std::lerp(market.low[at], market.high[at], randoms[symbol].uniform());
        if (tick == 0) price = market.open[at];
        if (tick == ticks / 3) price = rose ? market.low[at] : market.high[at];
        if (tick == 2 * ticks / 3) price = rose ? market.high[at] : market.low[at];
        if (tick == ticks - 1) price = market.close[at];
        const double amount = market.volume[at] / static_cast<double>(ticks);
        tape.push_back({time, symbol, price, amount, price >= last[symbol]});
        last[symbol] = price;
      }
    }
  }
  return tape;
}

}  // namespace

void publish_sentiment(Setup& setup, const MarketSpec& spec, const MarketBars& market) {
  const std::size_t every = std::min(count_of(setup, "every"), spec.rows);
  std::vector<Random> randoms = streams(spec, RandomStream::mood);
  std::vector<double> mood(spec.width());
  LongTableBuilder table(spec, {"value"});
  for (std::size_t at = 0; at < market.close.size(); ++at) {
    const std::size_t row = at / spec.width();
    const std::size_t symbol = at % spec.width();
    mood[symbol] = 0.97 * mood[symbol] + 0.2 * tone(market, at) + 0.05 * randoms[symbol].normal();
    if (row % every == 0) table.add(market.ends[row], symbol, {std::tanh(mood[symbol])});
  }
  table.publish(setup);
}

void publish_news(Setup& setup, const MarketSpec& spec, const MarketBars& market) {
  const std::size_t every = count_of(setup, "every");
  Random random = spec.random(RandomStream::news);
  LongTableBuilder table(spec, {"score"});
  for (std::size_t row = 0; row < spec.rows; ++row) {
    // Stories about a bar break during the period after it.
    const std::int64_t time =
        market.ends[row] + static_cast<std::int64_t>(random.below(spec.period));
    for (std::size_t symbol = 0; symbol < spec.width(); ++symbol) {
      if (random.below(every) != 0 && row > 0) continue;
      const double score = tone(market, row * spec.width() + symbol) + 0.5 * random.normal();
      table.add(time, symbol, {std::tanh(score)});
    }
  }
  table.publish(setup);
}

void publish_book(Setup& setup, const MarketSpec& spec, const MarketBars& market) {
  const std::size_t depth = count_of(setup, "depth");
  std::vector<std::string> names;
  for (std::size_t level = 0; level < depth; ++level) {
    for (const char* side : {"asks[", "bids["}) {
      names.push_back(kit::concat(side, level, "].price"));
      names.push_back(kit::concat(side, level, "].amount"));
    }
  }
  LongTableBuilder table(spec, names);
  Random random = spec.random(RandomStream::tape);
  std::vector<double> values;
  for (const TapeTrade& trade : make_tape(setup, spec, market, names.size())) {
    if (setup.cancelled()) throw Cancelled();
    // The trade took place at the best price on its side.
    const double step = trade.price * 1e-4;
    const double spread = step * static_cast<double>(1 + random.below(3));
    const double ask = trade.buy ? trade.price : trade.price + spread;
    const double bid = trade.buy ? trade.price - spread : trade.price;
    values.clear();
    for (std::size_t level = 0; level < depth; ++level) {
      const auto away = static_cast<double>(level);
      const auto amount = [&] {
        return std::ceil((20 + 5 * away) * std::exp(random.normal() / 2));
      };
      values.insert(values.end(), {ask + away * step, amount(), bid - away * step, amount()});
    }
    table.add(trade.time, trade.symbol, values);
  }
  table.publish(setup);
}

void publish_trades(Setup& setup, const MarketSpec& spec, const MarketBars& market) {
  LongTableBuilder table(spec, {"price", "amount"});
  std::vector<std::int32_t> sides;
  for (const TapeTrade& trade : make_tape(setup, spec, market, 4)) {
    table.add(trade.time, trade.symbol, {trade.price, trade.amount});
    sides.push_back(trade.buy ? 0 : 1);
  }
  table.publish(setup, {{.name = "side",
                         .type = ENVRACK_I32,
                         .values = sides.data(),
                         .categories = {"buy", "sell"}}});
}

}  // namespace envrack::synthetic
