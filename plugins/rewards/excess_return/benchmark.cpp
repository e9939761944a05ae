#include "benchmark.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <envrack/kit/precompute.hpp>
#include <envrack/kit/table_slice.hpp>
#include <envrack/trading/bars.hpp>
#include <envrack/trading/corporate_actions.hpp>
#include <envrack/trading/episode_span.hpp>
#include <envrack/trading/find_zone.hpp>
#include <envrack/trading/side_table.hpp>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace envrack::rewards {
namespace {

using kit::concat;
using kit::format_time;

/// A 3-for-2 split changes a price by more than this factor, and an ordinary day by less.
constexpr double suspect_jump = 1.45;

Table envs_bars(const Setup& setup) {
  const Value name = setup.constant(ENVRACK_TRADING_BARS);
  return name.is_text() ? setup.table(name.text()) : trading::execution_bars(setup);
}

std::vector<std::string> symbols_in(const Table& table) {
  const envrack_column* close = table.find_column("close");
  return kit::names_of(close != nullptr ? close->labels : nullptr);
}

/// A symbol that is not traded has been left out of the env's bars, so other bars are searched.
Table find_table(const Setup& setup) {
  const Value named = setup.parameter("table");
  const Value symbol = setup.parameter("symbol");
  if (named.exists()) return setup.table(named.text(), "table");
  std::vector<std::string> known = setup.constant(ENVRACK_TRADING_SYMBOLS).texts();
  if (!symbol.exists() || std::ranges::count(known, symbol.text()) > 0) return envs_bars(setup);
  std::vector<std::string> holders;
  for (const std::string& name : kit::table_names(setup)) {
    for (const std::string& other : symbols_in(setup.table(name))) {
      if (other == symbol.text()) holders.push_back(name);
      if (std::ranges::count(known, other) == 0) known.push_back(other);
    }
  }
  if (holders.size() == 1) return setup.table(holders[0]);
  symbol.refuse(holders.empty() ? kit::unknown_name("symbol", symbol.text(), known) +
                                      ". For one that is not among bars, name its `table`"
                                : concat("the tables ", kit::join(holders, " and "), " have '",
                                         symbol.text(), "'; choose one in `table`"));
}

/// One member's values, oldest first.
struct MemberLevels {
  kit::GrowingArray<std::int64_t> known_at;
  kit::GrowingArray<double> levels;
  double shares = 1;
  double cash = 0;  // Dividends wait for a price at which to be reinvested.
  std::int64_t longest_gap = 0;
  std::optional<std::int64_t> first, last;  // Of `known_at`, which is kept only for live data.
  std::size_t known = 0;                    // The values that are known at the newest bar's end.
  std::size_t just_missed = 0;              // The bars that ended just before a value came.
};

/// The benchmark as far as it has been computed.
struct BenchmarkSoFar {
  std::size_t rows = 0;  // Of its table, which had these actions.
  std::vector<trading::CorporateAction> actions;
  std::vector<MemberLevels> tracks;
  Benchmark benchmark;
  std::string first_jump;
};

template <class T, class Extend>
const T& precompute(Setup& setup, const char* name, const Extend& extend) {
  return kit::precompute<T>(setup, name, {"measure", "floor"}, extend);
}

class BenchmarkReader {
 public:
  explicit BenchmarkReader(Setup& setup)
      : setup_(setup),
        bars_(trading::execution_bars(setup)),
        table_(find_table(setup)),
        first_row_(table_, 0, 1),
        side_(first_row_.table(), "table", trading::read_delay(table_, setup.parameter("delay"))),
        column_(table_.column(side_.numbers(setup.parameter("column").text(), "column").name)),
        symbols_(choose_symbols()) {
    if (!setup.parameter("corporate_actions").exists()) {
      check_unadjusted();
    } else if (&column_ != kit::find_any_column(table_, {"close"})) {
      throw Refusal("column",
                    "`corporate_actions` adjusts the column close alone, and an adjusted column "
                    "needs none; remove one of the two");
    }
    const kit::Zone zone = trading::env_zone(setup);
    actions_ = &precompute<trading::CorporateActions>(setup, "actions", [&](auto& so_far) {
      so_far.update(setup, table_, symbols_, zone);
      return true;
    });
    check_timing();
  }

  Benchmark read() {
    const auto& all = precompute<BenchmarkSoFar>(
        setup_, "levels", [&](BenchmarkSoFar& so_far) { return extend(so_far); });
    std::int64_t first = std::numeric_limits<std::int64_t>::max();
    for (const MemberLevels& track : all.tracks) {
      first = std::min(first, track.first.value_or(first));
      if (!buys_the_market()) check_span(track);
      if (2 * track.just_missed > std::min(track.known, bars_.rows()) &&
          table_.period() <= bars_.period()) {
        tell_of_lag();
      }
    }
    if (!all.first_jump.empty()) {
      setup_.notice(concat(all.first_jump,
                           "; if that is a split it would count as a return, so give ",
                           "`corporate_actions`, or adjusted prices"));
    }
    setup_.warm_at(first);
    return all.benchmark;
  }

 private:
  /// False if a row or an action has come that an earlier bar would have used.
  bool extend(BenchmarkSoFar& all) const {
    const std::size_t old_bars = all.benchmark.bars;
    const bool late = old_bars > 0 && all.rows < table_.rows() &&
                      kit::saturating_add(table_.known_at()[all.rows], side_.delay()) <=
                          bars_.known_at()[old_bars - 1];
    if (late || actions_->before(all.rows) != all.actions) return false;
    all.actions = actions_->before(table_.rows());
    const kit::TableSlice part(table_, all.rows);
    const trading::SideTable added(part.table(), "table", side_.delay());
    const auto ends = bars_.known_at().subspan(old_bars);
    all.tracks.resize(symbols_.size());
    all.benchmark.levels.append(ends.size() * symbols_.size(), [&](double* levels) {
      for (std::size_t member = 0; member < symbols_.size(); ++member) {
        if (setup_.cancelled()) throw Cancelled();
        take_in(member, added.rows_of(symbols_[member]), all);
        MemberLevels& track = all.tracks[member];
        lay_out(track, ends, levels + member);
        if (table_.open() || bars_.open()) continue;
        track.known_at = {};
        track.levels = {};
      }
    });
    all.rows = table_.rows();
    all.benchmark.members = symbols_.size();
    all.benchmark.bars = bars_.rows();
    return true;
  }

  void lay_out(MemberLevels& track, std::span<const std::int64_t> ends, double* levels) const {
    std::size_t& known = track.known;
    for (std::size_t bar = 0; bar < ends.size(); ++bar) {
      const std::int64_t end = ends[bar];
      while (known < track.levels.size() && track.known_at[known] <= end) ++known;
      if (known == 0) continue;
      levels[bar * symbols_.size()] = track.levels[known - 1];
      const std::int64_t half = bars_.period() / 2;
      const bool is_old = track.known_at[known - 1] < end - half;
      if (is_old && known < track.levels.size() && track.known_at[known] - half < end) {
        ++track.just_missed;
      }
    }
  }

  bool buys_the_market() const {
    return !setup_.parameter("table").exists() && !setup_.parameter("symbol").exists();
  }

  std::vector<std::string> choose_symbols() const {
    if (buys_the_market()) return setup_.constant(ENVRACK_TRADING_SYMBOLS).texts();
    const Value symbol = setup_.parameter("symbol");
    const std::vector<std::string>& offered = side_.symbols();
    const std::string where = concat("table '", table_.name(), "'");
    if (!symbol.exists()) {
      if (offered.size() <= 1) return {offered.empty() ? "asset" : offered[0]};
      symbol.refuse(concat("missing; ", where, " has ", offered.size(), " symbols, such as ",
                           offered[0], ", so name the benchmark's"));
    }
    // The env may have named its one asset, of which the table knows nothing.
    const bool named_by_env = offered.empty() && !setup_.parameter("table").exists();
    if (named_by_env || std::ranges::count(offered, symbol.text()) > 0) return {symbol.text()};
    symbol.refuse(concat(where, ": ", kit::unknown_name("symbol", symbol.text(), offered)));
  }

  void tell_of_lag() const {
    setup_.notice(concat("most values in table '", table_.name(),
                         "' are known just after a bar's end, and so count one bar late; if the "
                         "two markets close together, give the sources the same `session`, or "
                         "shorten `delay`"));
  }

  void check_timing() const {
    if (table_.period() == 0 && !setup_.parameter("delay").exists()) {
      throw Refusal("table", concat("table '", table_.name(),
                                    "' has no period, so each close would count from its bar's "
                                    "start; read it with the source `bars`, or give that table a "
                                    "`period`. If each value is known at its stamp, state "
                                    "\"delay\": 0"));
    }
    if (table_.dates_only() && side_.delay() == 0) {
      setup_.notice(concat("with no delay, each day's value in table '", table_.name(),
                           "' counts from the start of that day; if it is a close, that is the "
                           "future, so set `delay` to the hour of the close, or to 1d"));
    }
  }

  /// With no `corporate_actions`, looks for signs that the prices need them.
  void check_unadjusted() const {
    const auto mentions = [](const std::string& name, const char* word) {
      return kit::lower_case(name).find(word) != std::string::npos;
    };
    if (trading::prices_are_adjusted(setup_, table_) || mentions(column_.name, "adj")) return;
    const std::vector<std::string> booked =
        setup_.constant(ENVRACK_TRADING_CORPORATE_ACTIONS).texts();
    const std::vector<std::string> traded = setup_.constant(ENVRACK_TRADING_SYMBOLS).texts();
    const bool is_traded = table_.name() == envs_bars(setup_).name() ||
                           (table_.period() > 0 && std::ranges::count(traded, symbols_[0]) > 0 &&
                            !side_.symbols().empty());
    if (!booked.empty() && is_traded && &column_ == table_.find_column("close")) {
      throw Refusal("corporate_actions",
                    concat("missing; the exchange books each ", kit::join(booked, " and "),
                           ", which the benchmark would take for a loss; give this reward the "
                           "exchange's `corporate_actions`"));
    }
    for (const std::string& name : table_.column_names()) {
      if (!mentions(name, "split") && !mentions(name, "dividend") && !mentions(name, "adj"))
        continue;
      setup_.notice(concat("table '", table_.name(), "' has a column '", name,
                           "', and the benchmark takes '", column_.name,
                           "' as it stands; if that leaves out splits or dividends, give "
                           "`corporate_actions` or an adjusted `column`"));
      return;
    }
  }

  /// `own` are the member's new rows, numbered from the first new row of the table.
  void take_in(std::size_t member, trading::SymbolRows own, BenchmarkSoFar& all) const {
    for (std::size_t& row : own.rows) row += all.rows;
    auto action = std::ranges::partition_point(all.actions, [&](const auto& one) {
      return std::pair(one.asset, one.row) < std::pair(member, all.rows);
    });
    const envrack_column* rolls = table_.find_column("roll_from");
    if (&column_ != table_.find_column("close")) rolls = nullptr;
    MemberLevels& track = all.tracks[member];
    double before = track.levels.empty() ? 0 : track.levels.back();
    std::vector<std::int64_t> known_at;
    std::vector<double> levels;
    for (std::size_t i = 0; i < own.size(); ++i) {
      for (; action != all.actions.end() && action->asset == member && action->row <= own.rows[i];
           ++action) {
        track.shares *= action->split;
        track.cash += track.shares * action->dividend;
      }
      if (rolls != nullptr && own.value(*rolls, i) > 0) {
        track.shares *= own.value(*rolls, i) / own.value(side_.numbers("open", "table"), i);
      }
      const double price = own.value(column_, i);
      if (std::isnan(price)) continue;
      track.shares += std::exchange(track.cash, 0) / price;
      const double level = levels.emplace_back(track.shares * price);
      check(member, table_.stamps()[own.rows[i]], price, level, std::exchange(before, level),
            all.first_jump);
      const std::int64_t time = known_at.emplace_back(own.known_at[i]);
      track.longest_gap =
          std::max(track.longest_gap, kit::saturating_add(time, -track.last.value_or(time)));
      track.first = track.first.value_or(time);
      track.last = time;
    }
    track.known_at.append(known_at);
    track.levels.append(levels);
  }

  /// `before` is the level of the row before, or 0.
  void check(std::size_t member, std::int64_t stamp, double price, double level, double before,
             std::string& first_jump) const {
    const auto where = [&] {
      return concat("'", column_.name, "'",
                    side_.symbols().empty() ? "" : " of " + symbols_[member], " in table '",
                    table_.name(), "' is ", price, " at ", format_time(stamp));
    };
    if (!(price > 0)) {
      throw Refusal("column",
                    where() + "; a benchmark is a price or a level above 0, and no return");
    }
    if (!(level > 1e-100 && level < 1e100)) {
      throw Refusal("column", where() + "; with any splits it must lie from 1e-100 to 1e100");
    }
    if (before == 0 || !first_jump.empty()) return;
    const double change = level / before;
    if (std::max(change, 1 / change) < suspect_jump) return;
    first_jump = concat(where(), ", a jump of ", std::round(100 * (change - 1)), "%");
  }

  /// A day or two may be missing at the end as anywhere else. More is worth a word.
  void check_span(const MemberLevels& track) const {
    const std::string where = concat("the benchmark in table '", table_.name(), "' ");
    if (table_.open() || bars_.rows() == 0) return;
    if (!track.last) throw Refusal("column", where + "has no value in any row");
    const trading::EpisodeSpan span = trading::episode_span(setup_);
    const std::int64_t last = *track.last;
    const std::string ends = concat(where, "ends at ", format_time(last));
    if (last <= std::max(span.from, bars_.known_at().front())) {
      throw Refusal("table", ends + ", before any episode's first step; give one for these bars");
    }
    const std::int64_t needed = bars_.open() ? span.to : std::min(span.to, bars_.known_at().back());
    if (needed <= kit::saturating_add(
                      last, std::min(track.longest_gap, std::max(7 * kit::day, table_.period()))))
      return;
    setup_.notice(ends +
                  ", and episodes go on; from then it stands still, so the reward is the plain "
                  "return. Give more of it, or set env.episode.to");
  }

  Setup& setup_;
  Table bars_;
  Table table_;
  kit::TableSlice first_row_;
  trading::SideTable side_;  // Of that row, whose columns start where the table's do.
  const envrack_column& column_;
  std::vector<std::string> symbols_;
  const trading::CorporateActions* actions_ = nullptr;
};

}  // namespace

Benchmark read_benchmark(Setup& setup) { return BenchmarkReader(setup).read(); }

}  // namespace envrack::rewards
