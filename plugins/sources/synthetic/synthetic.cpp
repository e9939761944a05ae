// The source `synthetic`: seeded market data, so that examples and tests need no download.
#include <algorithm>
#include <envrack/envrack.hpp>
#include <envrack/kit/time.hpp>
#include <envrack/trading/bars_export.hpp>

#include "market.hpp"

namespace envrack::synthetic {
namespace {

constexpr const char* schema = R"({
  "type": "object",
  "properties": {
    "makes": {"enum": ["bars", "sentiment", "news", "book", "trades"], "default": "bars",
      "description": "The table to make. Entries whose other parameters agree describe one market."},
    "seed": {"type": "integer", "minimum": 0, "default": 0, "description": "Chooses the market: the same seed gives the same data."},
    "rows": {"type": "integer", "minimum": 1, "maximum": 100000000, "default": 5000,
      "description": "The number of bars."},
    "symbols": {"type": ["integer", "array"], "minimum": 1, "maximum": 10000, "minItems": 1,
      "maxItems": 10000, "uniqueItems": true, "items": {"type": "string", "minLength": 1}, "default": 1,
      "description": "Names, or a count: 3 gives S1, S2 and S3, and 1 gives one with no name."},
    "start": {"type": "string", "default": "2020-01-01", "description": "The first bar's start."},
    "period": {"type": "string", "default": "1h", "description": "The length of a bar."},
    "weekdays": {"type": "boolean", "default": false,
      "description": "Leave out Saturdays and Sundays, in UTC."},
    "price": {"type": "number", "minimum": 1e-12, "maximum": 1e12, "default": 100,
      "description": "The first open."},
    "drift": {"type": "number", "minimum": -100, "maximum": 100, "default": 0,
      "description": "The mean log return in a year."},
    "volatility": {"type": "number", "minimum": 0, "maximum": 10, "default": 0.4,
      "description": "The standard deviation of a year's log return."},
    "correlation": {"type": "number", "minimum": 0, "maximum": 1, "default": 0.4,
      "description": "The correlation between the returns of any two symbols."},
    "regime_length": {"type": "number", "minimum": 0, "default": 200,
      "description": "The mean number of bars in a rise, range or fall. 0 gives a plain random walk."},
    "gaps": {"type": "number", "minimum": 0, "maximum": 0.9, "default": 0,
      "description": "The fraction of bars that are left out, for all symbols at once."},
    "jumps": {"type": "number", "minimum": 0, "maximum": 1, "default": 0.01,
      "description": "The fraction of bars that open far from the last close."},
    "halts": {"type": "number", "minimum": 0, "maximum": 0.9, "default": 0,
      "description":
        "The fraction of bars in which a symbol does not trade. The first symbol always does."},
    "planted": {"type": "number", "minimum": 0, "maximum": 1, "default": 0,
      "description": "Above 0, adds the column `signal`, with about this correlation to the next bar's return, and `control`, the same values shuffled."},
    "every": {"type": "integer", "minimum": 1, "default": 6,
      "description": "Bars between sentiment readings, and on average between news stories."},
    "ticks": {"type": "integer", "minimum": 4, "maximum": 1000, "default": 4,
      "description": "Trades, and snapshots of the book, in a bar."},
    "depth": {"type": "integer", "minimum": 1, "maximum": 100, "default": 10,
      "description": "Levels on each side of the book."}
  }
})";

std::vector<std::string> read_symbols(const Value& given) {
  std::vector<std::string> symbols = given.texts();
  if (given.is_number() && given.integer() > 1) {
    const std::size_t digits = std::to_string(given.integer()).size();
    for (std::int64_t i = 1; i <= given.integer(); ++i) {
      const std::string number = std::to_string(i);
      symbols.push_back(kit::concat("S", std::string(digits - number.size(), '0'), number));
    }
  }
  std::sort(symbols.begin(), symbols.end());
  return symbols;
}

MarketSpec read_spec(const Setup& setup) {
  const auto number = [&](const char* name) { return setup.parameter(name).number(); };
  MarketSpec spec{.seed = static_cast<std::uint64_t>(setup.parameter("seed").integer()),
                  .rows = static_cast<std::size_t>(setup.parameter("rows").integer()),
                  .symbols = read_symbols(setup.parameter("symbols")),
                  .start = setup.parameter("start").time(),
                  .period = setup.parameter("period").duration(),
                  .weekdays = setup.parameter("weekdays").boolean(),
                  .price = number("price"),
                  .drift = number("drift"),
                  .volatility = number("volatility"),
                  .correlation = number("correlation"),
                  .regime_length = number("regime_length"),
                  .gaps = number("gaps"),
                  .jumps = number("jumps"),
                  .halts = number("halts"),
                  .planted = number("planted")};
  if (spec.period <= 0) throw Refusal("period", "a bar must last some time; try 1h");
  if (spec.weekdays && spec.period > kit::day) {
    throw Refusal("weekdays", "a bar longer than a day cannot skip weekends; shorten the period");
  }
  if (spec.rows * spec.width() > 100'000'000) {
    throw Refusal("rows", "rows x symbols is over 100 million; ask for fewer");
  }
  return spec;
}

void publish_bars(Setup& setup, const MarketSpec& spec, const MarketBars& market) {
  NewTable table{.rows = spec.rows,
                 .stamps = market.starts.data(),
                 .known_at = market.ends.data(),
                 .period = spec.period};
  const auto add = [&](const char* name, const void* values, envrack_type type = ENVRACK_F64) {
    table.columns.push_back({.name = name,
                             .type = type,
                             .values = values,
                             .width = spec.width(),
                             .labels = spec.symbols});
  };
  add("open", market.open.data());
  add("high", market.high.data());
  add("low", market.low.data());
  add("close", market.close.data());
  add("volume", market.volume.data());
  if (spec.planted > 0) {
    add("signal", market.signal.data());
    add("control", market.control.data());
  }
  if (spec.width() > 1) add("traded", market.traded.data(), ENVRACK_FLAG);
  setup.publish(table);
  trading::describe_bars_export(setup);
}

struct Synthetic {
  static constexpr About about{
      .kind = Kind::source,
      .name = "synthetic",
      .summary = "Seeded bars, sentiment, news, an order book or trades of a made-up market.",
      .schema = schema};

  explicit Synthetic(Setup& setup) {
    const MarketSpec spec = read_spec(setup);
    const MarketBars market = make_market(setup, spec);
    const std::string table = setup.parameter("makes").text();
    if (table == "bars") publish_bars(setup, spec, market);
    if (table == "sentiment") publish_sentiment(setup, spec, market);
    if (table == "news") publish_news(setup, spec, market);
    if (table == "book") publish_book(setup, spec, market);
    if (table == "trades") publish_trades(setup, spec, market);
  }
};

}  // namespace
}  // namespace envrack::synthetic

ENVRACK_PLUGIN(envrack::synthetic::Synthetic)
