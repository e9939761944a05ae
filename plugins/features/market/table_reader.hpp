// Which table a feature reads, and for which symbols.
#pragma once

#include <cstddef>
#include <cstdint>
#include <envrack/kit/parameters.hpp>
#include <envrack/kit/series.hpp>
#include <envrack/kit/table_slice.hpp>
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
struct PickedRows : trading::SymbolRows {
  /// 0 in rows where only other symbols traded.
  std::vector<Flag> present;
};

class TableReader {
 public:
  /// Reads the table that `parameter` names, or else the env's, and the parameters of schema.hpp.
  /// With `symbols_of` it takes that reader's symbols.
  TableReader(Setup& setup, const std::string& parameter, const TableReader* symbols_of = nullptr);

  /// Reads the parameter `corporate_actions`, by which the rows are then adjusted.
  void read_corporate_actions(Setup& setup, const kit::Zone& zone);
  bool adjusts() const { return listed_ != nullptr; }
  const std::vector<trading::CorporateAction>& actions() const { return actions_; }

  const Table& table() const { return table_; }
  bool reads_envs_bars() const { return envs_own_; }
  /// Whether the table or the env's bars may gain rows.
  bool is_live() const { return table_.open() || execution_.open(); }
  std::int64_t delayed(std::int64_t time) const { return kit::saturating_add(time, side_.delay()); }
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

  /// How far a precomputed result has read.
  struct Progress {
    std::size_t rows = 0;
    std::size_t bars = 0;
    std::vector<trading::CorporateAction> actions{};
  };
  /// Whether the rows until then have other corporate actions now.
  bool has_late_actions(const Progress& done) const;
  /// Whether a row has come since then that one of the bars until then would have shown.
  bool has_late_rows(const Progress& done) const;

  /// The rows that have come since some progress, which it moves on to the present.
  class NewRows {
   public:
    NewRows(const TableReader& reader, Progress& done);
    /// Its rows are numbered as in the whole table.
    PickedRows of(std::size_t symbol) const;

   private:
    const TableReader& reader_;
    std::size_t first_;
    kit::TableSlice part_;
    trading::SideTable side_;
    std::vector<std::size_t> shared_rows_;  // Of a wide table: those in which any symbol traded.
  };

 private:
  void choose_symbols(Setup& setup, const TableReader* symbols_of);
  void warn_of_unbooked_actions(Setup& setup) const;

  Table execution_;
  std::string parameter_;
  std::string symbol_column_;  // If the user names it.
  Table table_;
  kit::TableSlice first_row_;
  trading::SideTable side_;  // Of that row, whose columns start where the table's do.
  bool envs_own_ = false;
  std::optional<std::int64_t> max_age_;
  std::vector<std::string> symbols_;
  const trading::CorporateActions* listed_ = nullptr;
  std::vector<trading::CorporateAction> actions_;
};

}  // namespace envrack::market
