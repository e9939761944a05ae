#include "carrier.hpp"

#include <cmath>

namespace envrack::derived {

Carrier::CarriedRows Carrier::carry(const Table& table, const Panel& panel,
                                    const std::vector<Series>& cells) {
  const auto* codes = static_cast<const std::int32_t*>(trading::find_symbol_column(table)->values);
  newest_.resize(panel.symbols().size());
  CarriedRows rows;
  rows.cells.resize(cells.size());
  std::size_t row = 0;
  for (std::size_t moment = 0; moment < panel.moments(); ++moment) {
    for (const std::size_t end = row + panel.places_at(moment).size(); row < end; ++row) {
      Series& newest = newest_[static_cast<std::size_t>(codes[row])];
      newest.resize(cells.size(), kit::no_value);
      for (std::size_t i = 0; i < cells.size(); ++i) {
        if (!std::isnan(cells[i][row])) newest[i] = cells[i][row];
      }
    }
    for (std::size_t symbol = 0; symbol < newest_.size(); ++symbol) {
      if (newest_[symbol].empty()) continue;
      rows.stamps.push_back(table.stamps()[row - 1]);
      rows.known_at.push_back(table.known_at()[row - 1]);
      rows.symbols.push_back(static_cast<std::int32_t>(symbol));
      for (std::size_t i = 0; i < cells.size(); ++i) rows.cells[i].push_back(newest_[symbol][i]);
    }
  }
  return rows;
}

}  // namespace envrack::derived
