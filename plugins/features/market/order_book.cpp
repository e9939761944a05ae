#include "order_book.hpp"

#include <algorithm>
#include <array>
#include <envrack/trading/book_columns.hpp>
#include <limits>
#include <utility>

#include "flows.hpp"
#include "leak_notices.hpp"
#include "reader.hpp"

namespace envrack::market {
namespace {

using kit::concat;

// clang-format off
enum Reading : std::size_t {
  mid, spread, microprice, relative_spread, relative_microprice, imbalance, bid_depth, ask_depth,
  order_flow_imbalance, trade_flow_imbalance, valid, crossed, empty, age_seconds, levels
};
constexpr std::array reading_names{
  "mid", "spread", "microprice", "relative_spread", "relative_microprice", "imbalance", "bid_depth",
  "ask_depth", "order_flow_imbalance", "trade_flow_imbalance", "valid", "crossed", "empty",
  "age_seconds", "levels"};
// clang-format on

/// All zero where a level is not there.
struct Quote {
  double price = 0;
  double amount = 0;
};

struct Level {
  Quote bid, ask;

  bool two_sided() const { return bid.amount > 0 && ask.amount > 0; }
  bool is_crossed() const { return two_sided() && bid.price >= ask.price; }
};

/// The snapshots of one symbol.
class Book {
 public:
  Book(const Reader& reader, std::size_t symbol, const std::vector<trading::BookLevel>& names,
       double price_scale)
      : rows_(reader.select(symbol)), price_scale_(price_scale) {
    for (const trading::BookLevel& level : names) {
      for (const auto& name :
           {level.bid_price, level.bid_amount, level.ask_price, level.ask_amount}) {
        columns_.push_back(&reader.numbers(name, "table"));
      }
    }
  }

  const std::vector<std::int64_t>& known_at() const { return rows_.known_at; }
  const Selection& rows() const { return rows_; }
  std::size_t depth() const { return columns_.size() / 4; }
  Level level(std::size_t row, std::size_t depth) const {
    return {quote(row, 4 * depth), quote(row, 4 * depth + 2)};
  }

  /// Cont, Kukanov and Stoikov's measure: what each snapshot added to the best bid, less what it
  /// added to the best ask. A crossed or empty snapshot is passed over.
  Flow order_flow() const {
    Level before;
    Series added = kit::series_of(known_at().size(), [&](std::size_t row) {
      const Level now = level(row, 0);
      if (!now.two_sided() || now.is_crossed()) return 0.0;
      const Level old = std::exchange(before, now);
      if (!old.two_sided()) return 0.0;
      return ((now.bid.price >= old.bid.price ? now.bid.amount : 0) -
              (now.bid.price <= old.bid.price ? old.bid.amount : 0)) -
             ((now.ask.price <= old.ask.price ? now.ask.amount : 0) -
              (now.ask.price >= old.ask.price ? old.ask.amount : 0));
    });
    return {known_at(), std::move(added)};
  }

 private:
  /// Tardis leaves a missing level blank, and LOBSTER gives it a dummy price and no size.
  Quote quote(std::size_t row, std::size_t column) const {
    const Quote found{rows_.value(*columns_[column], row) * price_scale_,
                      rows_.value(*columns_[column + 1], row)};
    return found.price > 0 && found.amount > 0 ? found : Quote{};
  }

  Selection rows_;
  double price_scale_;
  std::vector<const envrack_column*> columns_;
};

/// Fills what one snapshot tells: the readings, and from `levels` on four values a level.
void read_snapshot(const Book& book, std::size_t row, std::vector<double>& readings) {
  const Level best = book.level(row, 0);
  readings[empty] = best.two_sided() ? 0 : 1;
  readings[crossed] = best.is_crossed() ? 1 : 0;
  readings[valid] = 1 - readings[empty] - readings[crossed];
  if (best.two_sided()) {
    readings[mid] = (best.bid.price + best.ask.price) / 2;
    readings[spread] = best.ask.price - best.bid.price;
    readings[microprice] = (best.ask.price * best.bid.amount + best.bid.price * best.ask.amount) /
                           (best.bid.amount + best.ask.amount);
    readings[relative_spread] = readings[spread] / readings[mid];
    readings[relative_microprice] = (readings[microprice] - readings[mid]) / readings[mid];
  }
  const auto from_mid = [&](const Quote& quote) {
    return best.two_sided() && quote.amount > 0 ? (quote.price - readings[mid]) / readings[mid] : 0;
  };
  for (std::size_t depth = 0; depth < book.depth(); ++depth) {
    const Level level = book.level(row, depth);
    readings[bid_depth] += level.bid.amount;
    readings[ask_depth] += level.ask.amount;
    double* four = &readings[levels + 4 * depth];
    four[0] = from_mid(level.bid);
    four[1] = level.bid.amount;
    four[2] = from_mid(level.ask);
    four[3] = level.ask.amount;
  }
  const double total = readings[bid_depth] + readings[ask_depth];
  if (total > 0) readings[imbalance] = (readings[bid_depth] - readings[ask_depth]) / total;
}

std::vector<trading::BookLevel> read_levels(const Setup& setup, const Table& table) {
  std::vector<trading::BookLevel> names = trading::find_book_levels(table, "table");
  const Value given = setup.parameter("depth");
  const std::size_t depth = given.exists() ? static_cast<std::size_t>(given.integer())
                                           : std::min<std::size_t>(10, names.size());
  if (depth > names.size()) {
    given.refuse(concat("table '", table.name(), "' has only ", names.size(),
                        " levels a side; ask for that many or fewer"));
  }
  names.resize(depth);
  return names;
}

/// The chosen readings, with `levels` spelt out.
struct Outputs {
  std::vector<std::size_t> places;
  std::vector<std::string> names;

  Outputs(const Value& list, std::size_t depth) {
    for (const std::size_t place : choose(list, {reading_names.begin(), reading_names.end()})) {
      constexpr std::array parts{"bid_price_", "bid_amount_", "ask_price_", "ask_amount_"};
      for (std::size_t i = 0; i < (place == levels ? 4 * depth : 1); ++i) {
        places.push_back(place + i);
        names.push_back(place == levels ? concat(parts[i % 4], i / 4) : reading_names[place]);
      }
    }
  }

  bool has(Reading reading) const {
    return std::find(places.begin(), places.end(), reading) != places.end();
  }
};

std::size_t count_flawed(const Book& book) {
  std::size_t flawed = 0;
  for (std::size_t row = 0; row < book.known_at().size(); ++row) {
    const Level best = book.level(row, 0);
    if (!best.two_sided() || best.is_crossed()) ++flawed;
  }
  return flawed;
}

}  // namespace

OrderBook::OrderBook(Setup& setup) {
  const Reader reader(setup, "table");
  const std::vector<trading::BookLevel> columns = read_levels(setup, reader.table());
  const Outputs outputs(setup.parameter("outputs"), columns.size());
  const std::int64_t span =
      kit::optional_duration(setup.parameter("span")).value_or(reader.execution_period());
  if (span == 0) throw Refusal("span", "it must be above zero; try 10s");
  if (outputs.has(trade_flow_imbalance) != setup.parameter("trades").exists()) {
    throw Refusal(
        "trades",
        "the table `trades` and the output trade_flow_imbalance go together; give both or neither");
  }
  std::optional<Reader> trades;
  if (outputs.has(trade_flow_imbalance)) trades.emplace(setup, "trades", &reader);
  declare(setup, concat("The order book in table '", reader.table().name(), "'"), reader.axis(),
          outputs.names);

  const auto clock = reader.clock();
  const std::size_t width = outputs.places.size();
  std::vector<float> rows(clock.size() * reader.symbol_count() * width);
  std::vector<double> readings;
  std::int64_t warm = std::numeric_limits<std::int64_t>::max();
  std::size_t flawed = 0;
  for (std::size_t symbol = 0; symbol < reader.symbol_count(); ++symbol) {
    const Book book(reader, symbol, columns, setup.parameter("price_scale").number());
    if (!book.known_at().empty()) warm = std::min(warm, book.known_at().front());
    flawed += count_flawed(book);
    const Flow orders = outputs.has(order_flow_imbalance) ? book.order_flow() : Flow();
    const Flow takers = trades ? trade_flow(*trades, symbol) : Flow();
    for (std::size_t bar = 0; bar < clock.size(); ++bar) {
      readings.assign(levels + 4 * columns.size(), 0);
      readings[empty] = 1;
      if (const std::size_t known = book.rows().known_by(clock[bar], reader.max_age())) {
        read_snapshot(book, known - 1, readings);
        readings[age_seconds] = elapsed(book.known_at()[known - 1], clock[bar]) / kit::second;
        readings[order_flow_imbalance] = orders.over(clock[bar], span).net;
      }
      const Flow::Totals traded = takers.over(clock[bar], span);
      if (traded.gross > 0) readings[trade_flow_imbalance] = traded.net / traded.gross;
      float* row = &rows[(bar * reader.symbol_count() + symbol) * width];
      for (std::size_t i = 0; i < width; ++i) {
        row[i] = trading::to_observed(readings[outputs.places[i]], outputs.names[i], clock[bar]);
      }
    }
  }
  notice_leaks(setup, reader, rows);
  by_bar_.set(std::move(rows));
  setup.warm_at(warm);
  if (flawed > 0 && !outputs.has(valid) && !(outputs.has(crossed) && outputs.has(empty))) {
    setup.notice(concat("table '", reader.table().name(), "' has crossed or empty snapshots (",
                        flawed, "); add the output `valid`, so that the agent can tell"));
  }
}

}  // namespace envrack::market
