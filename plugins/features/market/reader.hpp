// Which table a feature reads, for which symbols, and at what timeframe.
#pragma once

#include <cstddef>
#include <cstdint>
#include <envrack/kit/parameters.hpp>
#include <envrack/kit/series.hpp>
#include <envrack/trading/bins.hpp>
#include <envrack/trading/side_table.hpp>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "adjustment.hpp"

namespace envrack::market {

using kit::Series;

/// The place in `known` of each name in a list of outputs. Refuses any other name.
std::vector<std::size_t> choose(const Value& list, const std::vector<std::string>& known);

/// In nanoseconds. `from` is no later than `to`.
inline double elapsed(std::int64_t from, std::int64_t to) {
  return static_cast<double>(static_cast<std::uint64_t>(to) - static_cast<std::uint64_t>(from));
}

/// The rows of one symbol. Those of a wide table are the same for all the symbols shown.
struct Selection : trading::SymbolRows {
  /// 0 in rows where only other symbols traded.
  std::vector<Flag> present;
};

/// Some columns of one symbol, at one timeframe.
struct Track {
  std::vector<std::int64_t> known_at;
  std::vector<Flag> present;
  std::vector<Series> columns;  // Gaps hold the last value, and NaN before the first.
  Factors factors;              // Empty if nothing is adjusted.
};

class Reader {
 public:
  /// Reads the table that `parameter` names, or else the env's, and the parameters of schema.hpp.
  /// With `symbols_of` it takes that reader's symbols.
  Reader(Setup& setup, const std::string& parameter, const Reader* symbols_of = nullptr);

  /// Reads the parameter `corporate_actions`, by which tracks are then adjusted.
  void read_corporate_actions(Setup& setup, const kit::Zone& zone);
  bool adjusts() const { return adjusts_; }

  const Table& table() const { return side_.table(); }
  /// The ends of the env's bars: the only moments at which a feature is looked at.
  std::span<const std::int64_t> clock() const { return execution_.known_at(); }
  std::int64_t execution_period() const { return execution_.period(); }
  std::optional<std::int64_t> max_age() const { return max_age_; }

  std::size_t symbol_count() const { return symbols_.size(); }
  /// The labels of the symbol axis. With one symbol there is none.
  std::vector<std::string> axis() const;

  const envrack_column* find_column(const std::string& name) const {
    return kit::find_any_column(table(), {name});
  }
  const envrack_column& numbers(const std::string& name, const std::string& parameter) const {
    return side_.numbers(name, parameter);
  }

  Selection select(std::size_t symbol) const;
  Track track(std::size_t symbol, const std::vector<const envrack_column*>& columns,
              std::int64_t timeframe, const trading::BinClock& clock) const;

 private:
  void choose_symbols(Setup& setup, const Reader* symbols_of);
  void warn_of_unbooked_actions(Setup& setup) const;
  void find_shared_rows();
  void join(Track& track, const Selection& chosen,
            const std::vector<const envrack_column*>& columns, std::int64_t timeframe,
            const trading::BinClock& clock) const;

  Table execution_;
  trading::SideTable side_;
  bool envs_own_ = false;
  std::optional<std::int64_t> max_age_;
  std::vector<std::string> symbols_;
  std::vector<std::size_t> shared_rows_;  // Of a wide table: those in which any symbol traded.
  bool adjusts_ = false;
  std::vector<trading::CorporateAction> actions_;
};

}  // namespace envrack::market
