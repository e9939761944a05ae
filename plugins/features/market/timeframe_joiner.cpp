#include "timeframe_joiner.hpp"

#include <algorithm>
#include <cmath>
#include <envrack/trading/resample.hpp>
#include <utility>

namespace envrack::market {
namespace {

TimeframeRows read(const TimeframeJoiner::Wanted& wanted, std::size_t symbol,
                   const PickedRows& chosen) {
  const bool adjusts = wanted.reader.adjusts();
  TimeframeRows joined;
  if (adjusts) joined.factors = factors_of(wanted.reader.actions(), symbol, chosen.rows);
  for (const envrack_column* column : wanted.columns) {
    const Scale scale = adjusts ? scale_of(column->name) : Scale::none;
    joined.columns.push_back(kit::series_of(chosen.size(), [&](std::size_t i) {
      return chosen.value(*column, i) * (scale == Scale::none ? 1 : joined.factors.of(scale)[i]);
    }));
  }
  return joined;
}

void join(TimeframeRows& joined, const TimeframeJoiner::Wanted& wanted, const trading::Bins& bins,
          const Flag* present) {
  for (std::size_t i = 0; i < joined.columns.size(); ++i) {
    joined.columns[i] = trading::aggregate(bins, trading::aggregate_of(wanted.columns[i]->name),
                                           joined.columns[i].data(), 1, present);
  }
  for (Series* factors : {&joined.factors.price, &joined.factors.volume}) {
    if (factors->empty()) continue;
    *factors = trading::aggregate(bins, trading::Aggregate::last, factors->data(), 1, nullptr);
  }
  for (std::size_t bin = 0; bin < bins.known_at.size(); ++bin) {
    joined.known_at.push_back(wanted.reader.delayed(bins.known_at[bin]));
    joined.present.push_back(
        *std::max_element(present + bins.first_row[bin], present + bins.first_row[bin + 1]));
  }
}

template <class T>
void put_before(const std::vector<T>& older, std::vector<T>& values) {
  values.insert(values.begin(), older.begin(), older.end());
}

}  // namespace

std::optional<TimeframeRows> TimeframeJoiner::extend(const Wanted& wanted, std::size_t symbol,
                                                     PickedRows added) {
  const Table& table = wanted.reader.table();
  TimeframeRows joined;
  if (wanted.timeframe == table.period()) {
    joined = read(wanted, symbol, added);
    joined.known_at = std::move(added.known_at);
    joined.present = std::move(added.present);
  } else {
    if (added.size() > 0 && table.stamps()[added.rows[0]] < closed_until_) return std::nullopt;
    put_before(waiting_.rows, added.rows);
    put_before(waiting_.present, added.present);
    waiting_ = std::move(added);
    const trading::Bins bins = finished_bins(wanted);
    joined = read(wanted, symbol, waiting_);
    join(joined, wanted, bins, waiting_.present.data());
    const std::size_t left = waiting_.size() - bins.first_row.back();
    PickedRows rest;
    rest.rows.assign(waiting_.rows.end() - static_cast<std::ptrdiff_t>(left), waiting_.rows.end());
    rest.present.assign(waiting_.present.end() - static_cast<std::ptrdiff_t>(left),
                        waiting_.present.end());
    waiting_ = std::move(rest);
  }
  newest_.resize(joined.columns.size(), kit::no_value);
  for (std::size_t i = 0; i < newest_.size() && !joined.known_at.empty(); ++i) {
    Series& values = joined.columns[i];
    if (std::isnan(values.front())) values.front() = newest_[i];
    values = kit::filled_forward(std::move(values));
    newest_[i] = values.back();
  }
  return joined;
}

trading::Bins TimeframeJoiner::finished_bins(const Wanted& wanted) {
  const TableReader& reader = wanted.reader;
  const Table& table = reader.table();
  std::vector<std::int64_t> stamps(waiting_.size());
  std::vector<std::int64_t> known_at(waiting_.size());
  for (std::size_t i = 0; i < waiting_.size(); ++i) {
    stamps[i] = table.stamps()[waiting_.rows[i]];
    known_at[i] = table.known_at()[waiting_.rows[i]];
  }
  if (!first_stamp_ && !stamps.empty()) first_stamp_ = stamps.front();
  trading::BinClock clock = wanted.clock;
  clock.first = first_stamp_;
  trading::Bins bins = trading::bin_rows(stamps, known_at, wanted.timeframe, clock);
  if (stamps.empty() || !table.open()) return bins;

  // The last bin is not shown before its end, or before the end of a bar that may yet start in it.
  const bool overhangs = !reader.reads_envs_bars() && table.period() > 0;
  const std::int64_t overhang = overhangs ? (stamps.back() - bins.last_end) % table.period() : 0;
  if (overhang != 0) {
    bins.known_at.back() =
        std::max(bins.known_at.back(), bins.last_end + table.period() + overhang);
  }
  if (!reader.clock().empty() && reader.delayed(bins.known_at.back()) <= reader.clock().back()) {
    closed_until_ = overhang != 0 ? INT64_MAX : bins.last_end;  // Any row would end that wait.
    return bins;
  }
  bins.stamps.pop_back();
  bins.known_at.pop_back();
  bins.first_row.pop_back();
  return bins;
}

}  // namespace envrack::market
