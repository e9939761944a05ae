// Feature `leak_audit`: records what the agent sees at each bar, and searches that for leaks.
#include <algorithm>
#include <envrack/kit/table_tools.hpp>
#include <envrack/trading/bars.hpp>
#include <map>
#include <set>

#include "audit_entry.hpp"
#include "observed_cells.hpp"

namespace envrack::audits {
namespace {

using kit::concat;

constexpr std::size_t most_cells = 16384;
constexpr std::size_t most_recorded = 1024 * most_cells;
constexpr std::size_t most_compared = 256 * most_cells;
constexpr std::size_t most_listed = 8;

/// The cells' values at each bar that some lane has stood on.
struct Recording {
  std::map<std::size_t, std::size_t> places;  // By bar: its place in each series.
  std::vector<std::vector<float>> series;     // By cell.
};

class LeakAuditor {
 public:
  static constexpr About about{
      .kind = Kind::feature,
      .name = "leak_audit",
      .summary =
          "Finds observations that know the future. `envrack check` adds it, and it does nothing "
          "elsewhere."};

  explicit LeakAuditor(Setup& setup)
      : ends_(trading::execution_bars(setup).known_at()),
        bar_(setup.input<std::int64_t>("bar")),
        cells_(observed_cells(setup)),
        search_(setup, scope(setup)) {
    find_stray_marks(setup);
    intended_ =
        std::erase_if(cells_, [&](const auto& cell) { return search_.is_intended(cell.column); });
    if (cells_.size() <= most_cells) return;
    left_out_ = cells_.size() - most_cells;
    // A fixed stride could keep missing one column of every symbol.
    Random random(0);
    std::size_t left = cells_.size();
    std::size_t wanted = most_cells;
    std::vector<ObservedCell> kept;
    for (ObservedCell& cell : cells_) {
      if (random.below(left--) >= wanted) continue;
      kept.push_back(std::move(cell));
      --wanted;
    }
    cells_ = std::move(kept);
  }

  Recording open_scratch() const { return {{}, std::vector<std::vector<float>>(cells_.size())}; }

  void inspect(const Lanes& lanes, const envrack_value& /*events*/) const {
    auto& record = lanes.scratch<Recording>();
    if (record.places.size() * cells_.size() >= most_recorded) return;
    const std::size_t bar = trading::bar_row(lanes, bar_, lanes.first(), ends_.size());
    if (!record.places.emplace(bar, record.places.size()).second) return;
    for (std::size_t i = 0; i < cells_.size(); ++i) {
      const ObservedCell& cell = cells_[i];
      const double value = lanes.number(cell.signal, lanes.first() * cell.count + cell.index);
      record.series[i].push_back(static_cast<float>(value));
    }
  }

  Summary conclude(const Lanes& lanes) const {
    const auto& record = lanes.scratch<Recording>();
    std::vector<std::int64_t> times;
    std::vector<std::size_t> places;
    for (const auto& [bar, place] : record.places) {
      times.push_back(ends_[bar]);
      places.push_back(place);
    }
    trading::LeakSearch search = search_;
    std::vector<double> values(times.size());
    std::size_t judged = 0;
    for (std::size_t i = 0; i < cells_.size(); ++i) {
      std::ranges::transform(places, values.begin(), [&](auto at) { return record.series[i][at]; });
      if (search.examine(cells_[i].column, times, values)) ++judged;
    }
    Summary summary = summarise(search, judged, times.size());
    if (judged > 0 && judged < cells_.size()) {
      summary.text += concat("; ", cells_.size() - judged, " changed too seldom to be judged");
    }
    if (intended_ > 0) summary.text += concat("; ", intended_, " marked as intended");
    if (left_out_ > 0) summary.text += concat("; ", left_out_, " more were not tried");
    if (stray_marks_.empty()) return summary;
    if (summary.outcome != ENVRACK_AUDIT_FAILED) summary.outcome = ENVRACK_AUDIT_WARNING;
    summary.text += stray_marks_;
    return summary;
  }

 private:
  trading::LeakSearch::Scope scope(const Setup& setup) const {
    const std::size_t columns = std::clamp<std::size_t>(cells_.size(), 1, most_cells);
    trading::LeakSearch::Scope scope{.columns = columns};
    scope.samples = std::min(most_compared / columns, scope.samples);
    scope.may_lack_period = std::ranges::any_of(kit::table_names(setup), [&](const auto& name) {
      const Table table = setup.table(name);
      return table.timed() && table.period() == 0;
    });
    return scope;
  }

  void find_stray_marks(const Setup& setup) {
    std::set<std::string> names;
    for (const ObservedCell& cell : cells_) {
      names.insert({cell.column.observation, cell.column.name()});
    }
    for (const std::string& mark : setup.constant(ENVRACK_INTENDED_LEAKS).texts()) {
      // One that is kept from the agent may be marked for the sake of its notice.
      const envrack_signal* signal = setup.find_signal(mark.substr(0, mark.find('.')));
      if (names.contains(mark) || (signal != nullptr && (signal->flags & flags::observed) == 0))
        continue;
      stray_marks_ += concat("; intended_leaks: ", kit::unknown_name("observed column", mark,
                                                                     {names.begin(), names.end()}));
    }
  }

  Summary summarise(const trading::LeakSearch& search, std::size_t judged, std::size_t bars) const {
    if (cells_.empty()) return {"there is no column to try", ENVRACK_AUDIT_SKIPPED};
    if (judged == 0) {
      return {concat("no column changed often enough in ", bars, " bars"), ENVRACK_AUDIT_SKIPPED};
    }
    const std::vector<trading::Leak> leaks = search.leaks();
    if (leaks.empty()) {
      const std::string nearest = search.strongest();
      return {concat("none in ", judged, judged == 1 ? " column" : " columns", " over ", bars,
                     " bars", nearest.empty() ? "" : "; the nearest is ", nearest)};
    }
    Summary summary{leaks[0].text(),
                    leaks[0].is_certain ? ENVRACK_AUDIT_FAILED : ENVRACK_AUDIT_WARNING};
    for (std::size_t i = 1; i < std::min(leaks.size(), most_listed); ++i) {
      summary.text += concat(". Also, ", leaks[i].finding, ": ", leaks[i].evidence);
    }
    if (leaks.size() > most_listed) {
      summary.text += concat(". So may ", leaks.size() - most_listed, " more");
    }
    return summary;
  }

  std::span<const std::int64_t> ends_;
  Input<std::int64_t> bar_;
  std::vector<ObservedCell> cells_;
  trading::LeakSearch search_;
  std::size_t intended_ = 0;
  std::size_t left_out_ = 0;
  std::string stray_marks_;
};

}  // namespace
}  // namespace envrack::audits

extern "C" ENVRACK_EXPORT const envrack_plugin* envrack_entry() {
  return envrack::audits::AuditEntry<envrack::audits::LeakAuditor>::plugin();
}
