#include "benchmark.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <envrack/trading/bars.hpp>
#include <envrack/trading/corporate_actions.hpp>
#include <envrack/trading/episode_span.hpp>
#include <envrack/trading/side_table.hpp>
#include <envrack/trading/zones.hpp>
#include <limits>
#include <string>
#include <utility>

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
struct Track {
  std::vector<std::int64_t> known_at;
  std::vector<double> levels;
};

class BenchmarkReader {
 public:
  explicit BenchmarkReader(Setup& setup)
      : setup_(setup),
        bars_(trading::execution_bars(setup)),
        table_(find_table(setup)),
        side_(table_, "table", trading::read_delay(table_, setup.parameter("delay"))),
        column_(side_.numbers(setup.parameter("column").text(), "column")),
        symbols_(choose_symbols()) {
    if (!setup.parameter("corporate_actions").exists()) {
      check_unadjusted();
    } else if (&column_ != kit::find_any_column(table_, {"close"})) {
      throw Refusal("column",
                    "`corporate_actions` adjusts the column close alone, and an adjusted column "
                    "needs none; remove one of the two");
    }
    actions_ = trading::list_corporate_actions(setup, table_, symbols_, trading::env_zone(setup));
    check_timing();
  }

  Benchmark read() {
    Benchmark all{symbols_.size(), bars_.rows(), {}};
    all.levels.resize(all.bars * all.members);
    std::int64_t first = std::numeric_limits<std::int64_t>::max();
    for (std::size_t member = 0; member < all.members; ++member) {
      if (setup_.cancelled()) throw Cancelled();
      const Track track = track_of(member);
      if (!track.levels.empty()) first = std::min(first, track.known_at[0]);
      if (!buys_the_market()) check_span(track);
      std::size_t known = 0;
      std::size_t just_missed = 0;
      for (std::size_t bar = 0; bar < all.bars; ++bar) {
        const std::int64_t end = bars_.known_at()[bar];
        while (known < track.levels.size() && track.known_at[known] <= end) ++known;
        if (known == 0) continue;
        all.levels[bar * all.members + member] = track.levels[known - 1];
        const std::int64_t half = bars_.period() / 2;
        const bool is_old = track.known_at[known - 1] < end - half;
        if (is_old && known < track.levels.size() && track.known_at[known] - half < end) {
          ++just_missed;
        }
      }
      if (2 * just_missed > std::min(known, all.bars) && table_.period() <= bars_.period()) {
        tell_of_lag();
      }
    }
    if (!first_jump_.empty()) {
      setup_.notice(concat(first_jump_, "; if that is a split it would count as a return, so give ",
                           "`corporate_actions`, or adjusted prices"));
    }
    setup_.warm_at(first);
    return all;
  }

 private:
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

  Track track_of(std::size_t member) {
    const trading::SymbolRows own = side_.rows_of(symbols_[member]);
    auto action = std::ranges::partition_point(
        actions_, [&](const trading::CorporateAction& one) { return one.asset < member; });
    const envrack_column* rolls = table_.find_column("roll_from");
    if (&column_ != table_.find_column("close")) rolls = nullptr;
    Track track;
    double shares = 1;
    double cash = 0;  // Dividends wait for a price at which to be reinvested.
    for (std::size_t i = 0; i < own.size(); ++i) {
      for (; action != actions_.end() && action->asset == member && action->row <= own.rows[i];
           ++action) {
        shares *= action->split;
        cash += shares * action->dividend;
      }
      if (rolls != nullptr && own.value(*rolls, i) > 0) {
        shares *= own.value(*rolls, i) / own.value(side_.numbers("open", "table"), i);
      }
      const double price = own.value(column_, i);
      if (std::isnan(price)) continue;
      shares += std::exchange(cash, 0) / price;
      check(member, table_.stamps()[own.rows[i]], price, shares * price, track);
      track.known_at.push_back(own.known_at[i]);
      track.levels.push_back(shares * price);
    }
    return track;
  }

  void check(std::size_t member, std::int64_t stamp, double price, double level,
             const Track& past) {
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
    if (past.levels.empty() || !first_jump_.empty()) return;
    const double change = level / past.levels.back();
    if (std::max(change, 1 / change) < suspect_jump) return;
    first_jump_ = concat(where(), ", a jump of ", std::round(100 * (change - 1)), "%");
  }

  /// A day or two may be missing at the end as anywhere else. More is worth a word.
  void check_span(const Track& track) const {
    const std::string where = concat("the benchmark in table '", table_.name(), "' ");
    if (table_.open() || bars_.rows() == 0) return;
    if (track.levels.empty()) throw Refusal("column", where + "has no value in any row");
    const trading::EpisodeSpan span = trading::episode_span(setup_);
    const std::int64_t last = track.known_at.back();
    const std::string ends = concat(where, "ends at ", format_time(last));
    if (last <= std::max(span.from, bars_.known_at().front())) {
      throw Refusal("table", ends + ", before any episode's first step; give one for these bars");
    }
    std::int64_t longest_gap = 0;
    for (std::size_t i = 1; i < track.known_at.size(); ++i) {
      longest_gap =
          std::max(longest_gap, kit::saturating_add(track.known_at[i], -track.known_at[i - 1]));
    }
    const std::int64_t needed = bars_.open() ? span.to : std::min(span.to, bars_.known_at().back());
    if (needed <=
        kit::saturating_add(last, std::min(longest_gap, std::max(7 * kit::day, table_.period()))))
      return;
    setup_.notice(ends +
                  ", and episodes go on; from then it stands still, so the reward is the plain "
                  "return. Give more of it, or set env.episode.to");
  }

  Setup& setup_;
  Table bars_;
  Table table_;
  trading::SideTable side_;
  const envrack_column& column_;
  std::vector<std::string> symbols_;
  std::vector<trading::CorporateAction> actions_;
  std::string first_jump_;
};

}  // namespace

Benchmark read_benchmark(Setup& setup) { return BenchmarkReader(setup).read(); }

}  // namespace envrack::rewards
