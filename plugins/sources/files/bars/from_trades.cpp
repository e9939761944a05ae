#include "bars/from_trades.hpp"

#include <algorithm>

#include "bars/bar_reader.hpp"

namespace envrack::files {

void put_oldest_first(ParsedRows& trades) {
  std::int64_t falls = 0;
  for (std::size_t row = 1; row < trades.rows(); ++row) {
    const std::int64_t before = trades.stamps[row - 1];
    falls += int{trades.stamps[row] < before} - int{trades.stamps[row] > before};
  }
  if (falls <= 0) return;
  RowList order = all_rows(trades.rows());
  std::ranges::reverse(order);
  // Joining files relies on lines that rise, and a sound trade's own is not needed again.
  const RowList lines = trades.lines;
  trades.keep(order);
  trades.lines = lines;
}

trading::Bins join_trades(ParsedRows& trades, std::int64_t period, const kit::Zone& zone) {
  trades.sort_by_time();
  trading::Bins bins = trading::bin_rows(trades.stamps, trades.stamps, period, {zone});
  const std::size_t symbols =
      trades.symbol == no_column ? 1 : trades.columns[trades.symbol].categories.size();
  // A symbol's first trade in a bin becomes its bar.
  std::vector<std::size_t> bar_of(symbols, no_column);
  RowList bars;
  const auto at = [&](std::size_t column, std::size_t row) -> double& {
    return trades.columns[column].numbers[row];
  };
  for (std::size_t bin = 0; bin < bins.stamps.size(); ++bin) {
    for (std::size_t row = bins.first_row[bin]; row < bins.first_row[bin + 1]; ++row) {
      std::size_t& bar = bar_of[trades.symbol_of(row)];
      if (bar == no_column || bar < bins.first_row[bin]) {
        bars.push_back(bar = row);
        trades.stamps[bar] = bins.stamps[bin];
        continue;
      }
      at(high_at, bar) = std::max(at(high_at, bar), at(high_at, row));
      at(low_at, bar) = std::min(at(low_at, bar), at(low_at, row));
      at(close_at, bar) = at(close_at, row);
      at(volume_at, bar) += at(volume_at, row);
    }
  }
  trades.keep(bars);
  return bins;
}

}  // namespace envrack::files
