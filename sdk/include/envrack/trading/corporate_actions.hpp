// Splits and dividends, laid out bar by bar. docs/components/features.md has the rules.
//
//   const Table bars = execution_bars(setup);
//   const CorporateActions actions = read_corporate_actions(setup, bars, symbols, env_zone);
//   const std::size_t cell = row * symbols.size() + asset;  // Before this bar opens:
//   quantity *= actions.splits[cell];
//   cash += quantity * actions.dividends[cell];
//
// This constant extends the trading contract:
//
//   trading.corporate_actions  From the venue: which of "split" and "dividend" it books. Left out,
//                              it books both if it has the signal `split_ratio`, and else neither.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

#include "adjusted.hpp"
#include "detail/action_placer.hpp"

#define ENVRACK_TRADING_CORPORATE_ACTIONS "trading.corporate_actions"

namespace envrack::trading {

/// One of a schema's "properties", for kit::joined.
inline constexpr char corporate_actions_parameter[] = R"json(
  "corporate_actions": {"type": "object",
    "description": "The splits and dividends that go with unadjusted prices.",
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
};

/// Reads the component's parameter `corporate_actions`, for the rows of `bars`. Dates are those of
/// `zone`, which should be the env's. If `bars` are execution bars that join several rows, an
/// action between two rows of one bar is refused. The list goes by symbol, and then by row. As live
/// bars grow, their earlier rows keep their actions.
inline std::vector<CorporateAction> list_corporate_actions(Setup& setup, const Table& bars,
                                                           const std::vector<std::string>& symbols,
                                                           const kit::Zone& zone) {
  const std::string path = "corporate_actions";
  const Value parameter = setup.parameter(path);
  if (!parameter.exists()) return {};
  const Value origin = setup.constant(ENVRACK_TRADING_BARS);
  const bool derived = bars.name() == ENVRACK_TRADING_EXECUTION_BARS && origin.is_text();
  const Table fine = derived ? setup.table(origin.text()) : bars;
  if (prices_are_adjusted(setup, fine)) {
    parameter.refuse(
        "the prices are adjusted already, so each action would count twice; remove this, or load "
        "the prices with no adjustment");
  }
  const Table from =
      parameter["table"].exists() ? setup.table(parameter["table"].text(), path + ".table") : fine;
  detail::ExDateReader reader(parameter, from, path, zone);
  detail::ActionPlacer placer(parameter, fine, path, zone);
  const std::string where = kit::concat("table '", from.name(), "' ");
  if (symbols.size() > 1 && !reader.tells_symbols_apart()) {
    parameter["table"].refuse(where + "does not say whose each action is; add a column `symbol`");
  }

  std::vector<CorporateAction> all;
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
        if (bar == bars.rows()) break;  // Its live bar is not complete yet.
        if (fine.stamps()[row_before] >= bars.stamps()[bar]) {
          parameter.refuse(kit::concat("the action of ", action.of(symbol), " falls inside a ",
                                       kit::format_duration(bars.period()),
                                       " bar, which so mixes two prices; choose an `execute_on` "
                                       "and a `timezone` for the env that start a bar there"));
        }
      }
      all.push_back({asset, bar, action.split, action.dividend, last_close});
    }
  }

  if (missing == std::vector<std::string>{"asset"} && !reader.side().symbols().empty()) {
    parameter["table"].refuse(where + "has several symbols; name what is traded in env.symbols");
  }
  if (!missing.empty()) {
    setup.notice(kit::concat(where, "has no split or dividend for ", kit::join(missing)));
  }
  if (reader.repeats()) {
    setup.notice(where + "repeats a split or a dividend on the bars of one day; it counts once");
  }
  if (fine.open() && !from.open()) {
    setup.notice(where + "will not grow with the live bars, so it must list the actions to come");
  }
  placer.report(setup);
  return all;
}

/// Rows x symbols each, or empty if the parameter is absent.
struct CorporateActions {
  std::vector<double> splits;     // 1: none.
  std::vector<double> dividends;  // 0: none.

  bool empty() const { return splits.empty(); }
};

/// The same list, laid out for looking up.
inline CorporateActions read_corporate_actions(Setup& setup, const Table& bars,
                                               const std::vector<std::string>& symbols,
                                               const kit::Zone& zone) {
  if (!setup.parameter("corporate_actions").exists()) return {};
  const std::size_t cells = bars.rows() * symbols.size();
  CorporateActions all{std::vector<double>(cells, 1), std::vector<double>(cells, 0)};
  for (const CorporateAction& action : list_corporate_actions(setup, bars, symbols, zone)) {
    all.splits[action.row * symbols.size() + action.asset] = action.split;
    all.dividends[action.row * symbols.size() + action.asset] = action.dividend;
  }
  return all;
}

}  // namespace envrack::trading
