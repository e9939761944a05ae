#include "order_book.hpp"

#include <algorithm>
#include <array>
#include <envrack/kit/precompute.hpp>
#include <envrack/trading/book_columns.hpp>
#include <limits>
#include <utility>

#include "flows.hpp"
#include "leak_notices.hpp"
#include "table_reader.hpp"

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
struct LevelSide {
  double price = 0;
  double amount = 0;
};

struct Level {
  LevelSide bid, ask;

  bool two_sided() const { return bid.amount > 0 && ask.amount > 0; }
  bool is_crossed() const { return two_sided() && bid.price >= ask.price; }
};

/// The snapshots of one symbol, by their rows in the table.
class Snapshots {
 public:
  Snapshots(const TableReader& reader, const std::vector<trading::BookLevel>& names,
            double price_scale, std::size_t place)
      : price_scale_(price_scale), place_(place) {
    for (const trading::BookLevel& level : names) {
      for (const auto& name :
           {level.bid_price, level.bid_amount, level.ask_price, level.ask_amount}) {
        columns_.push_back(&reader.numbers(name, "table"));
      }
    }
  }

  std::size_t depth() const { return columns_.size() / 4; }
  Level level(std::size_t row, std::size_t depth) const {
    return {quote(row, 4 * depth), quote(row, 4 * depth + 2)};
  }

  /// Cont, Kukanov and Stoikov's measure: what each snapshot added to the best bid, less what it
  /// added to the best ask. A crossed or empty snapshot is passed over.
  Series order_flow(const std::vector<std::size_t>& rows, Level& before) const {
    return kit::series_of(rows.size(), [&](std::size_t i) {
      const Level now = level(rows[i], 0);
      if (!now.two_sided() || now.is_crossed()) return 0.0;
      const Level old = std::exchange(before, now);
      if (!old.two_sided()) return 0.0;
      return ((now.bid.price >= old.bid.price ? now.bid.amount : 0) -
              (now.bid.price <= old.bid.price ? old.bid.amount : 0)) -
             ((now.ask.price <= old.ask.price ? now.ask.amount : 0) -
              (now.ask.price >= old.ask.price ? old.ask.amount : 0));
    });
  }

 private:
  /// Tardis leaves a missing level blank, and LOBSTER gives it a dummy price and no size.
  LevelSide quote(std::size_t row, std::size_t column) const {
    const auto value = [&](const envrack_column& of) {
      return number_at(of.values, of.type, row * of.width + (of.width > 1 ? place_ : 0));
    };
    const LevelSide found{value(*columns_[column]) * price_scale_, value(*columns_[column + 1])};
    return found.price > 0 && found.amount > 0 ? found : LevelSide{};
  }

  double price_scale_;
  std::size_t place_;  // Within a row of a wide column.
  std::vector<const envrack_column*> columns_;
};

/// Fills what one snapshot tells: the readings, and from `levels` on four values a level.
void read_snapshot(const Snapshots& book, std::size_t row, std::vector<double>& readings) {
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
  const auto from_mid = [&](const LevelSide& quote) {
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
struct ChosenReadings {
  std::vector<std::size_t> places;
  std::vector<std::string> names;

  ChosenReadings(const Value& list, std::size_t depth) {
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

/// What has been read of one symbol.
struct SymbolSeen {
  kit::GrowingArray<std::size_t> rows;
  kit::GrowingArray<std::int64_t> known_at;
  Level best;  // The newest that was sound.
  Flow orders, takers;
};

/// The outputs at each bar, as far as they have been computed.
struct BookRows {
  TableReader::Progress done, trades_done;
  std::vector<SymbolSeen> symbols;
  kit::GrowingArray<float> rows;
  std::int64_t warm = std::numeric_limits<std::int64_t>::max();
  std::size_t flawed = 0;
};

struct BookRowMaker {
  const TableReader& reader;
  const TableReader* trades;  // Or null.
  const std::vector<trading::BookLevel>& columns;
  const ChosenReadings& outputs;
  std::int64_t span;
  double price_scale;

  bool extend(BookRows& shown) const {
    if (reader.has_late_rows(shown.done)) return false;
    if (trades != nullptr && trades->has_late_rows(shown.trades_done)) return false;
    const auto clock = reader.clock().subspan(shown.done.bars);
    const TableReader::NewRows snapshots(reader, shown.done);
    std::optional<TableReader::NewRows> new_trades;
    if (trades != nullptr) new_trades.emplace(*trades, shown.trades_done);
    const std::size_t width = outputs.places.size();
    shown.symbols.resize(reader.symbol_count());
    shown.rows.append(clock.size() * reader.symbol_count() * width, [&](float* rows) {
      for (std::size_t symbol = 0; symbol < reader.symbol_count(); ++symbol) {
        SymbolSeen& seen = shown.symbols[symbol];
        const PickedRows added = snapshots.of(symbol);
        const Snapshots book(reader, columns, price_scale, added.place);
        take_in(book, added, seen, shown);
        if (new_trades) add_trades(*trades, new_trades->of(symbol), seen.takers);
        show(book, seen, clock, rows + symbol * width);
        if (!reader.is_live() && (trades == nullptr || !trades->is_live())) seen = {};
      }
    });
    return true;
  }

  void take_in(const Snapshots& book, const PickedRows& added, SymbolSeen& seen,
               BookRows& shown) const {
    seen.rows.append(added.rows);
    seen.known_at.append(added.known_at);
    if (!seen.known_at.empty()) shown.warm = std::min(shown.warm, seen.known_at[0]);
    for (const std::size_t row : added.rows) {
      const Level best = book.level(row, 0);
      if (!best.two_sided() || best.is_crossed()) ++shown.flawed;
    }
    if (outputs.has(order_flow_imbalance)) {
      seen.orders.add(added.known_at, book.order_flow(added.rows, seen.best));
    }
  }

  void show(const Snapshots& book, const SymbolSeen& seen, std::span<const std::int64_t> clock,
            float* row) const {
    std::vector<double> readings;
    for (const std::int64_t time : clock) {
      readings.assign(levels + 4 * columns.size(), 0);
      readings[empty] = 1;
      if (const std::size_t known = trading::rows_known_by(seen.known_at, time, reader.max_age())) {
        read_snapshot(book, seen.rows[known - 1], readings);
        readings[age_seconds] = elapsed(seen.known_at[known - 1], time) / kit::second;
        readings[order_flow_imbalance] = seen.orders.over(time, span).net;
      }
      const Flow::Totals traded = seen.takers.over(time, span);
      if (traded.gross > 0) readings[trade_flow_imbalance] = traded.net / traded.gross;
      for (std::size_t i = 0; i < outputs.places.size(); ++i) {
        row[i] = trading::to_observed(readings[outputs.places[i]], outputs.names[i], time);
      }
      row += reader.symbol_count() * outputs.places.size();
    }
  }
};

}  // namespace

OrderBookFeature::OrderBookFeature(Setup& setup) {
  const TableReader reader(setup, "table");
  const std::vector<trading::BookLevel> columns = read_levels(setup, reader.table());
  const ChosenReadings outputs(setup.parameter("outputs"), columns.size());
  const std::int64_t span =
      kit::optional_duration(setup.parameter("span")).value_or(reader.execution_period());
  if (span == 0) throw Refusal("span", "it must be above zero; try 10s");
  if (outputs.has(trade_flow_imbalance) != setup.parameter("trades").exists()) {
    throw Refusal(
        "trades",
        "the table `trades` and the output trade_flow_imbalance go together; give both or neither");
  }
  std::optional<TableReader> trades;
  if (outputs.has(trade_flow_imbalance)) trades.emplace(setup, "trades", &reader);
  declare(setup, concat("The order book in table '", reader.table().name(), "'"), reader.axis(),
          outputs.names);

  const BookRowMaker maker{reader,  trades ? &*trades : nullptr,
                           columns, outputs,
                           span,    setup.parameter("price_scale").number()};
  const auto& shown = kit::precompute<BookRows>(
      setup, "outputs", {}, [&](BookRows& so_far) { return maker.extend(so_far); });
  notice_leaks(setup, reader, shown.rows);
  observation_.set(shown.rows);
  setup.warm_at(shown.warm);
  if (shown.flawed > 0 && !outputs.has(valid) && !(outputs.has(crossed) && outputs.has(empty))) {
    setup.notice(concat("table '", reader.table().name(), "' has crossed or empty snapshots (",
                        shown.flawed, "); add the output `valid`, so that the agent can tell"));
  }
}

}  // namespace envrack::market
