// The parameter `carry`: a row for every symbol of a long table, at each of its moments.
#pragma once

#include <cstdint>
#include <vector>

#include "panel.hpp"

namespace envrack::derived {

class Carrier {
 public:
  struct CarriedRows {
    std::vector<std::int64_t> stamps, known_at;
    std::vector<std::int32_t> symbols;
    std::vector<Series> cells;  // By column.
  };

  /// Takes rows that follow those that it has seen, with each column's `cells`. A symbol has rows
  /// from its first on, which hold each column's newest value.
  CarriedRows carry(const Table& table, const Panel& panel, const std::vector<Series>& cells);

 private:
  std::vector<Series> newest_;  // By symbol and column. Empty before the symbol's first row.
};

}  // namespace envrack::derived
