#include "leak_notices.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace envrack::market {
namespace {

constexpr std::size_t most_series = 1024;  // A series is one column of one symbol.
constexpr std::size_t most_samples = 4096;
constexpr std::size_t all_samples = 256 * most_series;
constexpr std::size_t shortest_run = 128;
constexpr std::size_t most_runs = 4;
constexpr std::size_t passed_over_a_sample = 256;
constexpr std::size_t most_live_bars = 512;
constexpr std::size_t most_notices = 3;

/// Those define the returns, so what is computed from them as they come can leak nothing.
bool are_traded_bars(const Setup& setup, const Table& table,
                     const std::vector<const envrack_column*>& inputs) {
  const Value bars = setup.constant(ENVRACK_TRADING_BARS);
  if (table.name() != ENVRACK_TRADING_EXECUTION_BARS &&
      !(bars.is_text() && table.name() == bars.text())) {
    return false;
  }
  const std::vector<std::string> names{"open", "high", "low", "close", "volume", "traded"};
  return !inputs.empty() && std::ranges::all_of(inputs, [&](const envrack_column* input) {
    return std::ranges::count(names, input->name) > 0;
  });
}

/// A column, and the ends of the bars at which the agent looks at it.
struct ColumnView {
  std::span<const std::int64_t> clock;
  std::span<const std::int64_t> known_at;
  const std::function<double(std::size_t)>& value_in;

  std::size_t known_by(std::int64_t time) const {
    return static_cast<std::size_t>(std::ranges::upper_bound(known_at, time) - known_at.begin());
  }
};

struct Sample {
  std::vector<std::int64_t> times;
  std::vector<double> values;
  std::size_t changes = 0;

  bool would_change_to(double value) const {
    return std::isfinite(value) && (values.empty() || value != values.back());
  }
};

/// Takes runs of the rows that the agent sees, each with the first bar at whose end it does. It
/// passes over up to `repeats` rows that change nothing. It reads each of those: a search that
/// leapt ahead would choose rows by what came after them, and so find a leak of its own making.
Sample sample_of(const ColumnView& rows, std::size_t size, std::size_t repeats) {
  const std::size_t first = std::max<std::size_t>(rows.known_by(rows.clock.front()), 1) - 1;
  const std::size_t end = rows.known_by(rows.clock.back());
  const std::size_t runs = std::min(size / shortest_run, most_runs);
  Sample sample;
  std::size_t row = first;
  for (std::size_t run = 0; run < runs; ++run) {
    row = std::max(row, first + run * (end - first) / runs);
    std::size_t passed_over = 0;
    while (row < end && sample.times.size() < (run + 1) * size / runs) {
      if (repeats > 0 && !sample.would_change_to(rows.value_in(row))) {
        if (++passed_over > repeats / runs) break;
        ++row;
        continue;
      }
      const std::int64_t time = *std::ranges::lower_bound(rows.clock, rows.known_at[row]);
      const bool is_newest = row + 1 == end || rows.known_at[row + 1] > time;
      row = is_newest ? row + 1 : rows.known_by(time);
      const double value = rows.value_in(row - 1);
      if (sample.would_change_to(value)) ++sample.changes;
      sample.times.push_back(time);
      sample.values.push_back(value);
    }
  }
  return sample;
}

}  // namespace

LeakNotices::LeakNotices(Setup& setup, const TableReader& reader,
                         const std::vector<const envrack_column*>& inputs)
    : clock_(reader.clock()), symbols_(reader.axis()) {
  if (clock_.empty() || are_traded_bars(setup, reader.table(), inputs)) return;
  const envrack_signal* shown = setup.find_signal("");
  if (shown == nullptr) return;
  observation_ = shown->name;
  labels_ = kit::names_of(shown->labels[shown->rank - 1]);
  symbols_.resize(reader.symbol_count());
  // The first bars stay the same as more arrive, and so then do the cost and the notices.
  live_ = trading::execution_bars(setup).open();
  if (live_) clock_ = clock_.first(std::min(std::bit_floor(clock_.size()), most_live_bars));
  const std::size_t all = symbols_.size() * labels_.size();
  every_ = (all + most_series - 1) / most_series;
  const std::size_t series = (all + every_ - 1) / every_;
  samples_ = std::min(all_samples / series, most_samples);
  search_.emplace(setup, trading::LeakSearch::Scope{series, samples_, clock_.back(),
                                                    reader.table().period() == 0});
}

void LeakNotices::examine(std::size_t symbol, const trading::WindowRows& rows) {
  for (std::size_t column = 0; search_ && column < labels_.size(); ++column) {
    examine(symbol, column, rows.known_at,
            [&](std::size_t row) { return rows.columns[column][row]; });
  }
}

void LeakNotices::examine(std::span<const float> by_bar) {
  const std::size_t width = symbols_.size() * labels_.size();
  for (std::size_t cell = 0; search_ && cell < width; ++cell) {
    examine(cell / labels_.size(), cell % labels_.size(), clock_,
            [&](std::size_t bar) { return by_bar[bar * width + cell]; });
  }
}

void LeakNotices::examine(std::size_t symbol, std::size_t column,
                          std::span<const std::int64_t> known_at,
                          const std::function<double(std::size_t)>& value_in) {
  if (!search_ || (column * symbols_.size() + symbol) % every_ != 0) return;
  const trading::ObservedColumn observed{observation_, labels_[column], symbols_[symbol]};
  if (search_->is_intended(observed)) return;
  const ColumnView rows{clock_, known_at, value_in};
  const Sample each = sample_of(rows, samples_, 0);
  search_->examine(observed, each.times, each.values);
  // A day's value that is repeated for every minute fills the sample with a few days.
  if (known_at.size() <= samples_ || 4 * each.changes >= each.values.size()) return;
  const Sample changes = sample_of(rows, samples_, samples_ * passed_over_a_sample);
  search_->examine(observed, changes.times, changes.values);
}

std::vector<std::string> LeakNotices::notices() const {
  if (!search_) return {};
  const std::vector<trading::Leak> leaks = search_->leaks();
  std::vector<std::string> all;
  for (std::size_t i = 0; i < std::min(leaks.size(), most_notices); ++i) {
    all.push_back(live_ ? leaks[i].finding + "; run `envrack check` on its history"
                        : leaks[i].text());
  }
  if (leaks.size() > most_notices) {
    all.emplace_back("more of its columns may know the future; `envrack check` lists them");
  }
  return all;
}

void notice_leaks(Setup& setup, const TableReader& reader, std::span<const float> by_bar) {
  LeakNotices leaks(setup, reader);
  leaks.examine(by_bar);
  for (const std::string& notice : leaks.notices()) setup.notice(notice);
}

}  // namespace envrack::market
