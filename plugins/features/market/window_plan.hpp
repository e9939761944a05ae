// What a window shows, and which of the table's columns that takes.
#pragma once

#include <envrack/trading/indicators.hpp>
#include <envrack/trading/normalization.hpp>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "timeframe_joiner.hpp"

namespace envrack::market {

class WindowPlan {
 public:
  /// `parameter` lists the names. `has_rows` is whether a window has two rows or more.
  WindowPlan(Setup& setup, const TableReader& reader, const std::string& parameter, bool has_rows);

  const std::vector<trading::WindowColumn>& columns() const { return columns_; }
  const std::vector<const envrack_column*>& inputs() const { return inputs_; }

  /// Any column of the table may hold prices, but for flags and the volume.
  bool shows_levels() const;

  /// What one symbol's earlier rows leave to the later ones.
  struct Past {
    struct ColumnPast {
      trading::Indicator::Memory memory;
      double held = kit::no_value;  // An indicator's newest value.
      std::size_t cold_rows = 0;    // Before its first value, if windows wait for that.
    };
    std::vector<ColumnPast> columns;
    std::size_t rows = 0;
    bool listed = false;
    /// When the first full window is known. Gaps in a file's column do not hold it up.
    std::int64_t warm = std::numeric_limits<std::int64_t>::max();
  };

  /// `joined` holds the inputs of the rows that follow `past`, for windows of `length` rows.
  trading::WindowRows rows_of(TimeframeRows joined, std::size_t length, Past& past) const;

 private:
  struct ColumnSource {
    std::optional<trading::Indicator> indicator;
    std::vector<std::size_t>
        inputs;  // For an indicator, those that it reads of a PriceHistory's four.
    Scale scale;
  };

  void note_warm_up(const trading::WindowRows& rows, std::size_t length, Past& past) const;
  std::size_t input(const std::string& name, const std::string& parameter);
  void add(const std::string& name, const std::string& parameter);
  void read_methods(const Value& given, bool has_rows);
  void warn_of_short_history(Setup& setup) const;

  const TableReader& reader_;
  std::string close_column_;
  bool warms_up_;  // The table's columns, like indicators, start with gaps for want of history.
  std::vector<std::string> names_;
  std::vector<trading::WindowColumn> columns_;
  std::vector<ColumnSource> sources_;
  std::vector<const envrack_column*> inputs_;
  std::optional<std::size_t> close_;
};

}  // namespace envrack::market
