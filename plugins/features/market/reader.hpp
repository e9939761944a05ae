// The one place that decides which rows of a table a feature may see, and when.
#pragma once

#include <cstddef>
#include <cstdint>
#include <envrack/setup.hpp>
#include <envrack/trading/bars.hpp>
#include <envrack/trading/detail/bins.hpp>
#include <envrack/trading/detail/columns.hpp>
#include <envrack/trading/detail/rolling.hpp>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "lookup.hpp"

namespace envrack::market {

using detail::Series;

/// The zone in the parameter `timezone`, or else the env's, or else UTC.
detail::UtcOffset read_zone(const Setup& setup);

/// A duration, if the parameter is there.
std::optional<std::int64_t> read_duration(const Setup& setup, const std::string& parameter);

/// The place in `known` of each name in a list of outputs. Refuses any other name.
std::vector<std::size_t> choose(const Value& list, const std::vector<std::string>& known);

/// In nanoseconds. `from` is no later than `to`.
inline double elapsed(std::int64_t from, std::int64_t to) {
  return static_cast<double>(static_cast<std::uint64_t>(to) - static_cast<std::uint64_t>(from));
}

/// The rows of one symbol.
struct Selection {
  std::vector<std::size_t> rows;
  std::vector<std::int64_t> known_at;  // With the delay.
  /// 0 in rows where only other symbols traded.
  std::vector<Flag> present;
  std::size_t place = 0;  // Within the rows of a wide column.

  double value(const envrack_column& column, std::size_t index) const {
    return number_at(column.values, column.type,
                     rows[index] * column.width + (column.width > 1 ? place : 0));
  }
};

/// Some columns of one symbol, at one timeframe.
struct Track {
  std::vector<std::int64_t> known_at;
  std::vector<Flag> present;
  std::vector<Series> columns;  // Gaps hold the last value, and NaN before the first.
};

class Reader {
 public:
  /// Reads the table that `parameter` names, or else the env's, and the parameters of schema.hpp.
  /// With `symbols_of` it takes that reader's symbols.
  Reader(Setup& setup, const std::string& parameter, const Reader* symbols_of = nullptr);

  const Table& table() const { return table_; }
  /// The ends of the env's bars: the only moments at which a feature is looked at.
  std::span<const std::int64_t> clock() const { return execution_.known_at(); }
  std::int64_t execution_period() const { return execution_.period(); }
  std::optional<std::int64_t> max_age() const { return max_age_; }

  std::size_t symbol_count() const { return symbols_.size(); }
  /// The labels of the symbol axis. With one symbol there is none.
  std::vector<std::string> axis() const;

  const envrack_column* find_column(const std::string& name) const {
    return detail::find_any_column(table_, {name});
  }
  /// Refuses anything but a column of numbers, blaming `parameter`.
  const envrack_column& numbers(const std::string& name, const std::string& parameter) const;

  Selection select(std::size_t symbol) const;
  Track track(std::size_t symbol, const std::vector<const envrack_column*>& columns,
              std::int64_t timeframe, const detail::UtcOffset& zone) const;

  /// 0 for a bar at which the newest row is too old.
  RowCounts rows_by_bar(const std::vector<std::int64_t>& known_at) const;

 private:
  void read_timing(const Setup& setup);
  void find_layout(const Setup& setup, const std::string& parameter);
  void choose_symbols(Setup& setup, const Reader* symbols_of);
  void find_rows();

  Table execution_;
  Table table_;
  bool envs_own_ = false;
  std::int64_t delay_ = 0;
  std::optional<std::int64_t> max_age_;

  const envrack_column* symbol_column_ = nullptr;  // Of a long table.
  const envrack_column* traded_ = nullptr;         // Of a wide one.
  std::vector<std::string> offered_;               // The table's symbols.
  std::vector<std::string> symbols_;
  std::vector<std::size_t> places_;             // In `offered_`, or beyond it.
  std::vector<std::vector<std::size_t>> rows_;  // For each symbol of a long table; otherwise one.
};

}  // namespace envrack::market
