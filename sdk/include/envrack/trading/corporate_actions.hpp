// Splits and dividends, each on its bar. docs/reference/components/features.md has the rules.
//
//   const Table bars = execution_bars(setup);
//   CorporateActions actions;
//   actions.update(setup, bars, symbols, env_zone);
//   for (const CorporateAction& action : actions.before(bars.rows())) {
//     // Before the bar `action.row` opens:
//     quantity[action.asset] *= action.split;
//     cash += quantity[action.asset] * action.dividend;
//   }
//
// This constant extends the trading contract:
//
//   trading.corporate_actions  From the venue: which of "split" and "dividend" it books. Left out,
//                              it books both if it has the signal `split_ratio`, and else neither.
#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "../kit/table_slice.hpp"
#include "adjusted.hpp"
#include "detail/ex_date_placer.hpp"

#define ENVRACK_TRADING_CORPORATE_ACTIONS "trading.corporate_actions"

namespace envrack::trading {

/// One of a schema's "properties", for kit::join_schema.
inline constexpr char corporate_actions_parameter[] = R"json(
  "corporate_actions": {"type": "object",
    "description": "For unadjusted prices: names the columns that hold their splits and dividends.",
    "properties": {
      "dividend": {"type": "string",
        "description": "The column of cash for each share, on the ex-date's row. After a split on that date, it is for each new share."},
      "split": {"type": "string",
        "description": "The column of new shares for each old one, on the ex-date's row. 0, 1 and a gap mean none."},
      "table": {"type": "string",
        "description": "The table with those columns, which may list the ex-dates alone. Default: the bars."}}})json";

/// All that takes effect before one bar of one symbol opens: the split, and then the dividend.
/// The symbol trades in that bar, and in an earlier one.
struct CorporateAction {
  std::size_t asset;  // Among the symbols.
  std::size_t row;
  double split;       // New shares for each old one. 1: none.
  double dividend;    // Cash for each new share. 0: none.
  double last_close;  // Of an old share.

  bool operator==(const CorporateAction&) const = default;
};

/// Whether a price jumped, up or down, by as much as a split of three for two less a day's move.
inline bool looks_like_a_split(double last_close, double open) {
  constexpr double least = 1.4;
  return open / last_close >= least || open / last_close <= 1 / least;
}

/// What the component's parameter `corporate_actions` lists. Keep it in a result of
/// kit::precompute: `update` then reads only the new live rows, unless they bring an action or
/// reach one.
class CorporateActions {
 public:
  /// Lists the actions for the rows of `bars`, and gives any notices. Dates are those of `zone`,
  /// which should be the env's. If `bars` are execution bars that join several rows, an action
  /// between two rows of one bar is refused. Later calls differ only in that tables have grown.
  void update(Setup& setup, const Table& bars, const std::vector<std::string>& symbols,
              const kit::Zone& zone);

  /// The actions on the rows before `end`, by symbol and then by row. An action may be listed late,
  /// so compare them before you extend what was computed from them.
  std::vector<CorporateAction> before(std::size_t end) const {
    std::vector<CorporateAction> some = all_;
    std::erase_if(some, [&](const CorporateAction& action) { return action.row >= end; });
    return some;
  }

 private:
  struct Given {
    const Value& parameter;
    const Table& bars;
    const Table& fine;  // The rows that `bars` join, or `bars`.
    const Table& from;  // Where the actions are written.
    const std::vector<std::string>& symbols;
    const kit::Zone& zone;
  };

  static constexpr char path[] = "corporate_actions";

  bool may_have_changed(const Given& given) const;
  void list(const Given& given);

  std::vector<CorporateAction> all_;
  std::vector<std::string> notices_;
  std::map<std::string, detail::ExDate> next_;  // By symbol: what no row has reached.
  bool waits_for_bar_ = false;                  // An action lies in a bar that is not complete.
  std::size_t bar_rows_ = 0, fine_rows_ = 0, from_rows_ = 0;
};

inline void CorporateActions::update(Setup& setup, const Table& bars,
                                     const std::vector<std::string>& symbols,
                                     const kit::Zone& zone) {
  const Value parameter = setup.parameter(path);
  if (!parameter.exists()) return;
  const Value origin = setup.constant(ENVRACK_TRADING_BARS);
  const bool derived = bars.name() == ENVRACK_TRADING_EXECUTION_BARS && origin.is_text();
  const Table fine = derived ? setup.table(origin.text()) : bars;
  if (prices_are_adjusted(setup, fine)) {
    parameter.refuse(
        "the prices are adjusted already, so each action would count twice; remove this, or load "
        "the prices with no adjustment");
  }
  const Table from = parameter["table"].exists()
                         ? setup.table(parameter["table"].text(), "corporate_actions.table")
                         : fine;
  const Given given{parameter, bars, fine, from, symbols, zone};
  if (may_have_changed(given)) {
    *this = {};
    list(given);
  }
  bar_rows_ = bars.rows();
  fine_rows_ = fine.rows();
  from_rows_ = from.rows();
  for (const std::string& notice : notices_) setup.notice(notice);
  if (fine.open() && !from.open()) {
    setup.notice(
        kit::concat("table '", from.name(),
                    "' will not grow with the live bars, so it must list the actions to come"));
  }
}

inline bool CorporateActions::may_have_changed(const Given& given) const {
  // An action may fall inside a bar of more than a day, which no later row then reaches.
  if (fine_rows_ == 0 || given.fine.period() > kit::day) return true;
  if (waits_for_bar_ && given.bars.rows() > bar_rows_) return true;
  const kit::TableSlice written(given.from, from_rows_);
  const kit::TableSlice traded(given.fine, fine_rows_);
  detail::ExDateReader reader(given.parameter, written.table(), path, given.zone);
  const detail::ExDatePlacer placer(given.parameter, traded.table(), path, given.zone);
  return std::ranges::any_of(given.symbols, [&](const std::string& symbol) {
    return !reader.read(symbol).empty() ||
           (next_.contains(symbol) && placer.reaches(next_.at(symbol), given.from, symbol));
  });
}

inline void CorporateActions::list(const Given& given) {
  const auto& [parameter, bars, fine, from, symbols, zone] = given;
  const bool derived = bars.name() != fine.name();
  detail::ExDateReader reader(parameter, from, path, zone);
  detail::ExDatePlacer placer(parameter, fine, path, zone);
  const std::string where = kit::concat("table '", from.name(), "' ");
  if (symbols.size() > 1 && !reader.tells_symbols_apart()) {
    parameter["table"].refuse(where + "does not say whose each action is; add a column `symbol`");
  }

  std::vector<std::string> missing;
  for (std::size_t asset = 0; asset < symbols.size(); ++asset) {
    const std::string& symbol = symbols[asset];
    if (!reader.side().find(symbol)) missing.push_back(symbol);
    for (const auto& [row, row_before, action, last_close] :
         placer.place(reader.read(symbol), from, symbol)) {
      std::size_t bar = row;
      if (derived) {
        const auto ends = bars.known_at();
        bar = static_cast<std::size_t>(
            std::lower_bound(ends.begin(), ends.end(), fine.known_at()[row]) - ends.begin());
        waits_for_bar_ = waits_for_bar_ || bar == bars.rows();
        if (bar == bars.rows()) break;
        if (fine.stamps()[row_before] >= bars.stamps()[bar]) {
          parameter.refuse(kit::concat("the action of ", action.of(symbol), " falls inside a ",
                                       kit::format_duration(bars.period()),
                                       " bar, which so mixes two prices; choose an `execute_on` "
                                       "and a `timezone` for the env that start a bar there"));
        }
      }
      all_.push_back({asset, bar, action.split, action.dividend, last_close});
    }
  }

  if (missing == std::vector<std::string>{"asset"} && !reader.side().symbols().empty()) {
    parameter["table"].refuse(where + "has several symbols; name what is traded in env.symbols");
  }
  if (!missing.empty()) {
    notices_.push_back(kit::concat(where, "has no split or dividend for ", kit::join(missing)));
  }
  if (reader.repeats()) {
    notices_.push_back(where +
                       "repeats a split or a dividend on the bars of one day; it counts once");
  }
  placer.report(notices_);
  next_ = placer.next();
}

}  // namespace envrack::trading
