#include "tape.hpp"

#include <algorithm>
#include <envrack/kit/table_slice.hpp>
#include <envrack/kit/time.hpp>
#include <envrack/trading/book_columns.hpp>
#include <envrack/trading/side_table.hpp>

namespace envrack::order_book {
namespace {

using kit::concat;

struct ChosenRows {
  std::vector<std::size_t> numbers;
  std::vector<std::int64_t> times;

  void add(const Table& table, std::size_t row) {
    numbers.push_back(row);
    times.push_back(table.known_at()[row]);
  }
  UsedRows view() const { return {numbers, times}; }
};

Table timed_table(const Setup& setup, const std::string& parameter) {
  Table table = setup.table(setup.parameter(parameter).text(), parameter);
  if (table.timed() && !table.dates_only()) return table;
  throw Refusal(parameter, concat("table '", table.name(), "' needs a time of day on every row"));
}

const envrack_column* numbers(const Table& table, const std::string& name,
                              const std::string& parameter) {
  const kit::TableSlice first_row(table, 0, 1);  // Enough to judge a column by.
  const trading::SideTable side(first_row.table(), parameter, 0);
  const envrack_column& column = side.numbers(name, parameter);
  if (column.width == 1) return &table.column(column.name);
  throw Refusal(parameter, concat("column '", name, "' of table '", side.table().name(),
                                  "' must hold one number a row"));
}

std::vector<std::size_t> rows_of(Setup& setup, const Table& table, const std::string& symbol,
                                 const std::string& parameter) {
  const trading::SideTable side(table, parameter, 0);
  // A wide table's columns hold one number a row, so it has one symbol, whatever its name.
  if (!side.is_long() && !side.symbols().empty()) return side.rows_of(side.symbols()[0]).rows;
  side.notice_assumed_symbol(setup, symbol);
  if (side.find(symbol)) return side.rows_of(symbol).rows;
  throw Refusal(parameter,
                concat("table '", side.table().name(), "' has no rows for the env's asset: ",
                       kit::unknown_name("symbol", symbol, side.symbols())));
}

}  // namespace

Tape::Tape(Setup& setup, const std::string& symbol)
    : price_scale_(setup.parameter("price_scale").number()) {
  read_book(setup, symbol);
  if (setup.parameter("trades").exists()) read_trades(setup, symbol);
}

void Tape::read_book(Setup& setup, const std::string& symbol) {
  const Table table = timed_table(setup, "table");
  const auto column = [&](const std::string& name) { return numbers(table, name, "table"); };
  for (const trading::BookLevel& level : trading::find_book_levels(table, "table")) {
    bids_.push_back({column(level.bid_price), column(level.bid_amount)});
    asks_.push_back({column(level.ask_price), column(level.ask_amount)});
  }
  const auto choose = [&] {
    ChosenRows chosen;
    std::size_t crossed = 0;
    for (const std::size_t row : rows_of(setup, table, symbol, "table")) {
      if (!in_order(row)) {
        throw Refusal("table", concat("in table '", table.name(), "' the levels at ",
                                      kit::format_time(table.stamps()[row]),
                                      " do not run from the best price outward; sort them"));
      }
      const PriceLevel ask = read(asks_[0], row);
      if (ask.amount > 0 && read(bids_[0], row).price >= ask.price) {
        ++crossed;
        continue;
      }
      chosen.add(table, row);
    }
    if (crossed > 0) setup.notice(concat("crossed or locked snapshots are passed over: ", crossed));
    return chosen;
  };
  snapshots = precompute(setup, "snapshots", choose).view();
  if (snapshots.times.empty()) {
    throw Refusal(
        "table", concat("table '", table.name(), "' has no snapshot with its bids below its asks"));
  }
}

bool Tape::in_order(std::size_t row) const {
  for (const double side : {1, -1}) {
    double last = 0;
    for (const Columns& level : side > 0 ? bids_ : asks_) {
      const PriceLevel quote = read(level, row);
      if (quote.amount == 0) continue;
      if (last > 0 && side * quote.price >= side * last) return false;
      last = quote.price;
    }
  }
  return true;
}

void Tape::read_trades(Setup& setup, const std::string& symbol) {
  const Table table = timed_table(setup, "trades");
  const envrack_column* price = kit::find_any_column(table, {"price", "px"});
  const envrack_column* amount = trading::find_amount_column(table);
  if (price == nullptr || amount == nullptr) {
    throw Refusal("trades", concat("table '", table.name(), "' needs the columns `price` and ",
                                   "`amount`. It has: ", kit::join(table.column_names())));
  }
  trade_ = {numbers(table, price->name, "trades"), numbers(table, amount->name, "trades")};
  const auto choose = [&] {
    ChosenRows chosen;
    for (const std::size_t row : rows_of(setup, table, symbol, "trades")) {
      if (number_at(amount->values, amount->type, row) < 0) {
        throw Refusal("trades", concat("in table '", table.name(), "' the amount at ",
                                       kit::format_time(table.stamps()[row]),
                                       " is negative; give sizes with no sign"));
      }
      if (read(trade_, row).amount != 0) chosen.add(table, row);
    }
    return chosen;
  };
  trades = precompute(setup, "trades", choose).view();
}

}  // namespace envrack::order_book
