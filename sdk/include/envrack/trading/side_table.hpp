// Reading a table beside the env's bars: which rows are a symbol's, and from when each may be used.
//
//   const SideTable news(setup, "table");  // Also reads the parameter `delay`.
//   const envrack_column& score = news.numbers("score", "column");
//   const SymbolRows own = news.rows_of("AAPL");
//   if (const std::size_t known = own.known_by(time)) use(own.value(score, known - 1));
//
// A long table names each row's symbol in a column of text. A wide one, as `bars` makes, has a
// value for each symbol in every row. A table with neither serves every symbol alike.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../kit/table_tools.hpp"
#include "../kit/time.hpp"
#include "../setup.hpp"

namespace envrack::trading {

/// What the column that names each row's symbol is called, in any letter case. The first wins.
inline constexpr std::array<std::string_view, 3> symbol_column_names{"symbol", "ticker", "tic"};

/// The column that makes a table long, or null.
inline const envrack_column* find_symbol_column(const Table& table) {
  for (const std::string_view name : symbol_column_names) {
    if (const envrack_column* found = kit::find_any_column(table, {name})) return found;
  }
  return nullptr;
}

/// The duration in the parameter `delay`, or 0. A table stamped only with dates must be given one.
inline std::int64_t read_delay(const Table& table, const Value& delay) {
  if (delay.exists()) return delay.duration();
  if (!table.dates_only()) return 0;
  delay.refuse(kit::concat("table '", table.name(),
                           "' is stamped only with dates, and a day's value is not known at that "
                           "day's midnight; state how long after it each row is published, such "
                           "as \"delay\": \"1d\""));
}

/// Whether what became known at `known_at` is older at `time` than `max_age`, if there is one.
inline bool is_stale(std::int64_t known_at, std::int64_t time,
                     std::optional<std::int64_t> max_age) {
  return max_age && kit::saturating_add(known_at, *max_age) < time;
}

/// How many rows with these times may be used at `time`: none if the newest of them is stale.
inline std::size_t rows_known_by(std::span<const std::int64_t> known_at, std::int64_t time,
                                 std::optional<std::int64_t> max_age) {
  const auto end = std::upper_bound(known_at.begin(), known_at.end(), time);
  if (end == known_at.begin() || is_stale(end[-1], time, max_age)) return 0;
  return static_cast<std::size_t>(end - known_at.begin());
}

/// One symbol's rows, oldest first.
struct SymbolRows {
  std::vector<std::size_t> rows;       // In the table.
  std::vector<std::int64_t> known_at;  // With the delay.
  std::size_t place = 0;               // Within a row of a wide column.

  std::size_t size() const { return rows.size(); }

  /// What a column of numbers holds in the symbol's `index`-th row. A gap is NaN.
  double value(const envrack_column& column, std::size_t index) const {
    return number_at(column.values, column.type,
                     rows[index] * column.width + (column.width > 1 ? place : 0));
  }

  /// How many rows may be used at `time`: none if the newest of them is stale.
  std::size_t known_by(std::int64_t time, std::optional<std::int64_t> max_age = {}) const {
    return rows_known_by(known_at, time, max_age);
  }
};

/// A table that is read beside the env's bars, such as one of news or funding rates.
class SideTable {
 public:
  /// The table that one parameter names, with the delay in another.
  SideTable(const Setup& setup, const std::string& parameter, const std::string& delay = "delay")
      : SideTable(setup.table(setup.parameter(parameter).text(), parameter), parameter, 0) {
    delay_ = read_delay(table_, setup.parameter(delay));
  }

  /// Refuses a table with no times, blaming `parameter`. With no `symbol_column`, it looks for one
  /// called symbol, ticker or tic.
  SideTable(Table table, const std::string& parameter, std::int64_t delay,
            const envrack_column* symbol_column = nullptr)
      : table_(std::move(table)), delay_(delay) {
    if (!table_.timed() && table_.rows() > 0) {
      throw Refusal(parameter, kit::concat("table '", table_.name(),
                                           "' has no times, so nothing says when a row is known"));
    }
    if (symbol_column == nullptr) symbol_column = find_symbol_column(table_);
    is_long_ = symbol_column != nullptr;
    if (is_long_) {
      sort_rows(*symbol_column, parameter);
    } else {
      find_labels();
    }
  }

  const Table& table() const { return table_; }
  std::int64_t delay() const { return delay_; }
  /// From when a row may be used, with the delay.
  std::int64_t known_at(std::size_t row) const {
    return kit::saturating_add(table_.known_at()[row], delay_);
  }

  bool is_long() const { return is_long_; }
  /// The symbols that the table tells apart, if any.
  const std::vector<std::string>& symbols() const { return symbols_; }

  /// A symbol's place among `symbols()`, or none if the table has nothing for it. It is 0 in a
  /// table that serves every symbol. The env's unnamed "asset" takes a table's only symbol.
  std::optional<std::size_t> find(const std::string& symbol) const {
    if (symbols_.empty() && !is_long_) return 0;
    if (assumes(symbol)) return 0;
    const auto found = std::find(symbols_.begin(), symbols_.end(), symbol);
    if (found == symbols_.end()) return std::nullopt;
    return static_cast<std::size_t>(found - symbols_.begin());
  }

  /// Gives a notice if `find` takes a long table's only symbol for the unnamed "asset". Nothing
  /// shows that the two are the same, so the table may be another asset's.
  void notice_assumed_symbol(Setup& setup, const std::string& symbol) const {
    if (!is_long_ || !assumes(symbol) || symbols_[0] == symbol) return;
    setup.notice(kit::concat("the rows of '", symbols_[0], "' in table '", table_.name(),
                             "' are used for bars that have no name; if that is right, name the "
                             "bars so in env.symbols"));
  }

  /// False where a wide table's `traded` says that the symbol at `place` has no bar. Its cells
  /// there only repeat older ones.
  bool traded(std::size_t row, std::size_t place) const {
    if (traded_ == nullptr) return true;
    const std::size_t cell = row * traded_->width + (traded_->width > 1 ? place : 0);
    return static_cast<const Flag*>(traded_->values)[cell] != 0;
  }

  /// Empty if the table has nothing for the symbol. Rows in which it was not traded are left out.
  SymbolRows rows_of(const std::string& symbol) const {
    SymbolRows own;
    const std::optional<std::size_t> place = find(symbol);
    if (!place) return own;
    if (is_long_) {
      own.rows = rows_by_symbol_[*place];
    } else {
      own.place = *place;
      for (std::size_t row = 0; row < table_.rows(); ++row) {
        if (traded(row, *place)) own.rows.push_back(row);
      }
    }
    own.known_at.reserve(own.size());
    for (const std::size_t row : own.rows) own.known_at.push_back(known_at(row));
    return own;
  }

  /// A column with one number for a row and a symbol, in any letter case. Refuses any other,
  /// blaming `parameter`.
  const envrack_column& numbers(const std::string& name, const std::string& parameter) const {
    const envrack_column* found = kit::find_any_column(table_, {name});
    const envrack_column& column = found != nullptr ? *found : table_.column(name, parameter);
    const std::string where = kit::concat("column '", name, "' of table '", table_.name(), "' ");
    if (column.categories != nullptr || !is_numeric(column.type)) {
      throw Refusal(parameter, where + "holds text; choose a column of numbers");
    }
    if (column.width > 1 && (is_long_ || column.width != symbols_.size())) {
      throw Refusal(parameter, where + "holds several values a row, and not one for each symbol");
    }
    return column;
  }

 private:
  bool assumes(const std::string& symbol) const {
    return symbols_.size() == 1 && symbol == "asset";
  }

  /// Passing over a column of numbers would take all the rows for one symbol's.
  void sort_rows(const envrack_column& names, const std::string& parameter) {
    if (table_.rows() > 0 && (names.categories == nullptr || names.width != 1)) {
      throw Refusal(parameter,
                    kit::concat("column '", names.name, "' of table '", table_.name(),
                                "' holds numbers, so its rows cannot be told apart by symbol; "
                                "write the symbols as text, or rename the column"));
    }
    symbols_ = kit::names_of(names.categories);
    rows_by_symbol_.resize(symbols_.size());
    const auto* codes = static_cast<const std::int32_t*>(names.values);
    for (std::size_t row = 0; row < table_.rows(); ++row) {
      rows_by_symbol_.at(static_cast<std::size_t>(codes[row])).push_back(row);
    }
  }

  void find_labels() {
    for (const std::string& name : table_.column_names()) {
      if (symbols_.empty()) symbols_ = kit::names_of(table_.column(name).labels);
    }
    const envrack_column* flags = table_.find_column("traded");
    if (flags == nullptr || flags->type != ENVRACK_FLAG) return;
    if (flags->width == 1 || flags->width == symbols_.size()) traded_ = flags;
  }

  Table table_;
  std::int64_t delay_;
  bool is_long_ = false;
  std::vector<std::string> symbols_;
  std::vector<std::vector<std::size_t>> rows_by_symbol_;  // Of a long table.
  const envrack_column* traded_ = nullptr;                // Of a wide one.
};

}  // namespace envrack::trading
