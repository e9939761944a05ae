#include "tape.hpp"

#include <algorithm>
#include <envrack/kit/time.hpp>
#include <envrack/trading/detail/book_columns.hpp>
#include <envrack/trading/detail/columns.hpp>

namespace envrack::order_book {
namespace {

using kit::concat;

const envrack_column* numbers(const Table& table, const envrack_column& column,
                              const std::string& parameter) {
  if (column.categories == nullptr && column.type != ENVRACK_BYTES && column.width == 1)
    return &column;
  throw Refusal(parameter, concat("column '", column.name, "' of table '", table.name(),
                                  "' must hold one number a row"));
}

Table timed_table(const Setup& setup, const std::string& parameter) {
  Table table = setup.table(setup.parameter(parameter).text(), parameter);
  if (table.timed() && !table.dates_only()) return table;
  throw Refusal(parameter, concat("table '", table.name(), "' needs a time of day on every row"));
}

/// A table of one symbol serves an env whose asset has no name.
std::vector<std::size_t> rows_of(const Table& table, const std::string& symbol,
                                 const std::string& parameter) {
  const envrack_column* column = detail::find_symbol_column(table, parameter);
  const std::vector<std::string> names = kit::names_of(column ? column->categories : nullptr);
  const bool all = column == nullptr || (symbol == "asset" && names.size() == 1);
  const auto code = std::find(names.begin(), names.end(), symbol) - names.begin();
  if (!all && static_cast<std::size_t>(code) == names.size()) {
    throw Refusal(parameter, concat("table '", table.name(), "' has no rows for the env's asset: ",
                                    kit::unknown_name("symbol", symbol, names)));
  }
  std::vector<std::size_t> rows;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    if (all || static_cast<const std::int32_t*>(column->values)[row] == code) rows.push_back(row);
  }
  return rows;
}

}  // namespace

Tape::Tape(Setup& setup, const std::string& symbol)
    : price_scale_(setup.parameter("price_scale").number()) {
  read_book(setup, symbol);
  if (setup.parameter("trades").exists()) read_trades(setup, symbol);
}

void Tape::read_book(Setup& setup, const std::string& symbol) {
  const Table table = timed_table(setup, "table");
  const auto column = [&](const std::string& name) {
    return numbers(table, table.column(name), "table");
  };
  for (const detail::BookLevel& level : detail::find_book_levels(table, "table")) {
    bids_.push_back({column(level.bid_price), column(level.bid_amount)});
    asks_.push_back({column(level.ask_price), column(level.ask_amount)});
  }
  std::size_t crossed = 0;
  for (const std::size_t row : rows_of(table, symbol, "table")) {
    if (!in_order(row)) {
      throw Refusal("table", concat("in table '", table.name(), "' the levels at ",
                                    kit::format_time(table.stamps()[row]),
                                    " do not run from the best price outward; sort them"));
    }
    const Quote ask = read(asks_[0], row);
    if (ask.amount > 0 && read(bids_[0], row).price >= ask.price) {
      ++crossed;
      continue;
    }
    snapshots.numbers.push_back(row);
    snapshots.times.push_back(table.known_at()[row]);
  }
  if (crossed > 0) setup.notice(concat("crossed or locked snapshots are passed over: ", crossed));
  if (snapshots.times.empty()) {
    throw Refusal(
        "table", concat("table '", table.name(), "' has no snapshot with its bids below its asks"));
  }
}

bool Tape::in_order(std::size_t row) const {
  for (const double side : {1, -1}) {
    double last = 0;
    for (const Columns& level : side > 0 ? bids_ : asks_) {
      const Quote quote = read(level, row);
      if (quote.amount == 0) continue;
      if (last > 0 && side * quote.price >= side * last) return false;
      last = quote.price;
    }
  }
  return true;
}

void Tape::read_trades(const Setup& setup, const std::string& symbol) {
  const Table table = timed_table(setup, "trades");
  const envrack_column* price = detail::find_any_column(table, {"price", "px"});
  const envrack_column* amount = detail::find_amount_column(table);
  if (price == nullptr || amount == nullptr) {
    throw Refusal("trades", concat("table '", table.name(), "' needs the columns `price` and ",
                                   "`amount`. It has: ", kit::join(table.column_names())));
  }
  trade_ = {numbers(table, *price, "trades"), numbers(table, *amount, "trades")};
  for (const std::size_t row : rows_of(table, symbol, "trades")) {
    if (number_at(amount->values, amount->type, row) < 0) {
      throw Refusal("trades", concat("in table '", table.name(), "' the amount at ",
                                     kit::format_time(table.stamps()[row]),
                                     " is negative; give sizes with no sign"));
    }
    if (read(trade_, row).amount == 0) continue;
    trades.numbers.push_back(row);
    trades.times.push_back(table.known_at()[row]);
  }
}

}  // namespace envrack::order_book
