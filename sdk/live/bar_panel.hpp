// The bars of several symbols on one clock, laid out as the source `bars` lays out a file's.
#pragma once

#include <array>
#include <cstdint>
#include <envrack/live/market_data.hpp>
#include <envrack/setup.hpp>
#include <optional>
#include <string>
#include <vector>

namespace envrack::live {

/// Each symbol's bars, oldest first.
using BarsBySymbol = std::vector<std::vector<Bar>>;

/// The stamps at which any symbol has a bar, oldest first.
std::vector<std::int64_t> stamps_in(const BarsBySymbol& bars);

class BarPanel {
 public:
  BarPanel(std::size_t width, std::int64_t period) : width_(width), period_(period) {}

  bool empty() const { return stamps_.empty(); }
  std::int64_t last_stamp() const { return stamps_.back(); }
  bool is_new(std::int64_t stamp) const { return empty() || stamp > last_stamp(); }
  /// None if the symbol has no bar in the last row.
  std::optional<Bar> last_bar(std::size_t symbol) const;

  /// Adds a row for each new stamp. A symbol with no bar there keeps its last close, or 0 before
  /// its first bar.
  void append(const BarsBySymbol& bars);

  Table publish(Setup& setup, const std::vector<std::string>& labels, bool open) const;

  /// The bars of a table's symbols, in its order, and only where they traded.
  static BarsBySymbol bars_of(const Table& table, const std::string& parameter);

 private:
  void refuse_overlap(std::int64_t stamp, const std::vector<const Bar*>& row) const;

  std::size_t width_;
  std::int64_t period_;
  std::vector<std::int64_t> stamps_;
  std::vector<std::int64_t> ends_;
  std::array<std::vector<double>, 5> columns_;
  std::vector<Flag> traded_;
};

}  // namespace envrack::live
