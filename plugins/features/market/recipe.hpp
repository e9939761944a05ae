// What a window shows, and which of the table's columns that takes.
#pragma once

#include <envrack/trading/indicators.hpp>
#include <envrack/trading/normalization.hpp>
#include <optional>
#include <string>
#include <vector>

#include "reader.hpp"

namespace envrack::market {

class Recipe {
 public:
  /// `parameter` lists the names. `has_rows` is whether a window has two rows or more.
  Recipe(Setup& setup, const Reader& reader, const std::string& parameter, bool has_rows);

  const std::vector<trading::WindowColumn>& columns() const { return columns_; }
  const std::vector<const envrack_column*>& inputs() const { return inputs_; }

  /// Any column of the table may hold prices, but for flags and the volume.
  bool shows_levels() const;

  /// `track` holds the inputs.
  trading::WindowRows rows_of(Track track) const;

  /// When the first full window is known. Gaps in a file's column do not hold it up.
  std::int64_t warm_at(const trading::WindowRows& rows, std::size_t length) const;

 private:
  struct Origin {
    std::optional<trading::Indicator> indicator;
    std::vector<std::size_t> inputs;  // For an indicator, those that it reads of a History's four.
    Scale scale;
  };

  std::size_t input(const std::string& name, const std::string& parameter);
  void add(const std::string& name, const std::string& parameter);
  void read_methods(const Value& given, bool has_rows);
  void warn_of_short_history(Setup& setup) const;

  const Reader& reader_;
  std::string close_column_;
  bool warms_up_;  // The table's columns, like indicators, start with gaps for want of history.
  std::vector<std::string> names_;
  std::vector<trading::WindowColumn> columns_;
  std::vector<Origin> origins_;
  std::vector<const envrack_column*> inputs_;
  std::optional<std::size_t> close_;
};

}  // namespace envrack::market
