// Bars of a coarser timeframe.
//
//   const Resampled coarse(setup.table("bars"), 4 * kit::hour, "execute_on");
//   const Table published = setup.publish(kit::to_publish(coarse.table()), "execution_bars");
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "../kit/table_tools.hpp"
#include "bins.hpp"

namespace envrack::trading {

/// How a bin's values become one.
enum class Aggregate { first, highest, lowest, last, sum };

/// The rule for a column of this name. Open, high, low and volume are joined as in a bar, and any
/// other column takes its last value.
inline Aggregate aggregate_of(std::string_view column) {
  const std::string name = kit::lower_case(column);
  if (name == "open") return Aggregate::first;
  if (name == "high") return Aggregate::highest;
  if (name == "low") return Aggregate::lowest;
  return name == "volume" ? Aggregate::sum : Aggregate::last;
}

/// Joins rows x width values into bins x width. It passes over NaN, and over cells where `traded`
/// (which may be null) is 0. A bin with nothing else takes its last row's value.
inline std::vector<double> aggregate(const Bins& bins, Aggregate rule, const double* values,
                                     std::size_t width, const Flag* traded) {
  std::vector<double> result(bins.stamps.size() * width);
  for (std::size_t bin = 0; bin < bins.stamps.size(); ++bin) {
    const std::size_t stop = bins.first_row[bin + 1] * width;
    for (std::size_t place = 0; place < width; ++place) {
      double joined = values[stop - width + place];
      bool any = false;
      for (std::size_t cell = bins.first_row[bin] * width + place; cell < stop; cell += width) {
        const double value = values[cell];
        if (std::isnan(value) || (traded != nullptr && traded[cell] == 0)) continue;
        if (!any || rule == Aggregate::last) joined = value;
        if (any && rule == Aggregate::sum) joined += value;
        if (rule == Aggregate::highest) joined = std::max(joined, value);
        if (rule == Aggregate::lowest) joined = std::min(joined, value);
        any = true;
      }
      result[bin * width + place] = joined;
    }
  }
  return result;
}

/// A table at a coarser period; bins.hpp has the rules of time. At the table's own period it is the
/// table itself. Of an open table, the last bin is left out until no further row can fall in it, so
/// a row of the result never changes as the table grows.
class Resampled {
 public:
  /// Refuses a period finer than the table's, blaming `parameter`.
  Resampled(const Table& source, std::int64_t period, const std::string& parameter,
            const BinClock& clock = {})
      : table_(source) {
    if (period == source.period()) return;
    if (period <= 0 || period < source.period()) {
      throw Refusal(parameter,
                    kit::concat(kit::format_duration(period), " is finer than the ",
                                kit::format_duration(source.period()), " rows of table '",
                                source.name(), "'; choose a longer period or finer data"));
    }
    bins_ = bin_rows(source.stamps(), source.known_at(), period, clock);
    if (source.open() && source.rows() > 0) {
      const std::int64_t last_row_end =
          kit::saturating_add(source.stamps().back(), source.period());
      if (std::min(last_row_end, source.known_at().back()) < bins_.last_end) drop_last_bin();
    }
    for (const std::string& name : source.column_names()) add_column(source, name);
    for (const envrack_column& column : columns_) column_list_.push_back(&column);
    column_list_.push_back(nullptr);
    const bool empty = bins_.stamps.empty();  // Null stamps would mean a table with no times.
    plain_ = {sizeof plain_,         source.flags(),
              bins_.stamps.size(),   empty ? source.stamps().data() : bins_.stamps.data(),
              bins_.known_at.data(), period,
              column_list_.data()};
    table_ = Table(plain_, source.name());
  }

  Resampled(const Resampled&) = delete;
  Resampled& operator=(const Resampled&) = delete;

  /// Valid as long as this object lives.
  const Table& table() const { return table_; }
  /// Which of the source's rows each row joins. Empty at the source's own period.
  const Bins& bins() const { return bins_; }

 private:
  void drop_last_bin() {
    bins_.stamps.pop_back();
    bins_.known_at.pop_back();
    bins_.first_row.pop_back();
  }

  void add_column(const Table& source, const std::string& name) {
    envrack_column column = source.column(name);
    if (column.type == ENVRACK_F64) {
      const envrack_column* traded = source.find_column("traded");
      const bool masked =
          traded != nullptr && traded->type == ENVRACK_FLAG && traded->width == column.width;
      numbers_.push_back(aggregate(bins_, aggregate_of(name),
                                   static_cast<const double*>(column.values), column.width,
                                   masked ? static_cast<const Flag*>(traded->values) : nullptr));
      column.values = numbers_.back().data();
    } else {
      others_.push_back(join_bytes(column, column.type == ENVRACK_FLAG && name == "traded"));
      column.values = others_.back().data();
    }
    columns_.push_back(column);
  }

  /// Each bin's last row, or with `any` the flags that any of its rows has.
  std::vector<Flag> join_bytes(const envrack_column& column, bool any) const {
    const std::size_t size = column.width * kit::bytes_of(column.type);
    const auto* bytes = static_cast<const Flag*>(column.values);
    std::vector<Flag> result(bins_.stamps.size() * size);
    for (std::size_t bin = 0; bin < bins_.stamps.size(); ++bin) {
      const std::size_t stop = bins_.first_row[bin + 1];
      for (std::size_t row = any ? bins_.first_row[bin] : stop - 1; row < stop; ++row) {
        for (std::size_t i = 0; i < size; ++i) result[bin * size + i] |= bytes[row * size + i];
      }
    }
    return result;
  }

  Table table_;
  Bins bins_;
  std::vector<std::vector<double>> numbers_;
  std::vector<std::vector<Flag>> others_;
  std::vector<envrack_column> columns_;
  std::vector<const envrack_column*> column_list_;
  envrack_table plain_{};
};

}  // namespace envrack::trading
