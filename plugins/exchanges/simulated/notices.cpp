#include "notices.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <envrack/kit/time.hpp>
#include <envrack/trading/adjusted.hpp>
#include <envrack/trading/corporate_actions.hpp>
#include <envrack/trading/orders.hpp>
#include <envrack/trading/per_symbol.hpp>
#include <envrack/trading/side_table.hpp>
#include <utility>

namespace envrack::simulated {
namespace {

void warn_of_no_costs(Setup& setup, const Settings& settings, const Market& market) {
  const bool quoted =
      market.bid != nullptr &&
      !std::equal(market.bid, market.bid + market.cell(market.bars.rows(), 0), market.ask);
  if (settings.free_of_costs() && !quoted) {
    setup.notice(
        "trading costs are all zero, which flatters a policy that trades often; set the "
        "exchange's fee, spread or slippage");
  }
}

void warn_of_adjusted_units(Setup& setup, const Settings& settings) {
  std::vector<std::string> by_unit;
  if (settings.cost(Cost::fee_per_unit).high > 0) by_unit.emplace_back("fee_per_unit");
  if (settings.volume_share > 0) by_unit.emplace_back("max_volume_share");
  if (settings.has_impact) by_unit.emplace_back("impact");
  if (by_unit.empty() || !trading::prices_are_adjusted(setup)) return;
  setup.notice(kit::concat(
      "the prices are adjusted, so a sum of money buys another number of units than it really did, "
      "and that number is wrong for ",
      kit::join(by_unit, " and "),
      "; trade the real prices, and give the exchange their corporate_actions"));
}

void warn_of_borrowed_actions(Setup& setup) {
  const Value table = setup.parameter("corporate_actions")["table"];
  if (!table.exists() || trading::symbols_of(setup) != std::vector<std::string>{"asset"}) return;
  const trading::SideTable side(setup.table(table.text()), "corporate_actions.table", 0);
  if (side.symbols().size() != 1) return;
  setup.notice(kit::concat("the splits and dividends of '", side.symbols()[0],
                           "' are booked on bars that have no name; if that is right, name them "
                           "so in env.symbols"));
}

/// A source leaves this to an exchange that books splits. It looks at the rows as they were before
/// the env joined any, since a jump may lie inside a joined bar.
void warn_of_unlisted_splits(Setup& setup, const Market& market) {
  const Value origin = setup.constant(ENVRACK_TRADING_BARS);
  if (!setup.parameter("corporate_actions")["split"].exists() || !origin.is_text()) return;
  const Table rows = setup.table(origin.text());
  if (rows.open()) return;  // Live bars would be read again for each new row.
  const envrack_column* opens = rows.find_column("open");
  const envrack_column* closes = rows.find_column("close");
  const envrack_column* traded = rows.find_column("traded");
  if (opens == nullptr || closes == nullptr) return;
  const std::vector<std::string> labels = kit::names_of(opens->labels);
  const auto ends = market.bars.known_at();
  std::size_t count = 0;
  std::string first;
  for (std::size_t asset = 0; asset < market.width; ++asset) {
    const std::string& symbol = market.assets[asset].symbol;
    const std::size_t place =
        opens->width == 1 ? 0 : std::ranges::find(labels, symbol) - labels.begin();
    double last_close = 0;
    std::int64_t last_end = 0;
    for (std::size_t row = 0; row < rows.rows() && place < opens->width; ++row) {
      const auto at = [&](const envrack_column* column) {
        return number_at(column->values, column->type, row * column->width + place);
      };
      if (traded != nullptr && traded->width == opens->width && at(traded) == 0) continue;
      const double before = std::exchange(last_close, at(closes));
      const std::int64_t end_before = std::exchange(last_end, rows.known_at()[row]);
      if (before == 0 || !trading::looks_like_a_split(before, at(opens))) continue;
      const std::size_t bar = std::ranges::lower_bound(ends, last_end) - ends.begin();
      if (bar == ends.size()) break;
      const std::size_t cell = market.cell(bar, asset);
      // A bar's actions come before its first row, and a split's ratio has a check of its own.
      const bool starts_bar = bar > 0 && end_before <= ends[bar - 1];
      if (starts_bar && market.splits[cell] != 1) continue;
      const double open = at(opens) + (starts_bar ? market.dividends[cell] : 0);
      if (trading::looks_like_a_split(before, open) && count++ == 0)
        first = kit::concat("'", symbol, "' at ", kit::format_time(rows.stamps()[row]));
    }
  }
  if (count == 0) return;
  setup.notice(kit::concat(first, " opened with a jump the size of a split",
                           count > 1 ? kit::concat(" (one of ", count, ")") : "",
                           ", which `corporate_actions` does not explain; it counts as a gain or a "
                           "loss"));
}

/// As a person writes it: 0.0007 and 7, and not 7e-04 and 7.000000000000001.
std::string plain(double number) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), number,
                                     std::chars_format::general, 6)
                           .ptr};
}

/// The parameter is a number, a range, or an object with one number a symbol.
void warn_of_percent(Setup& setup, const char* name, double unheard_of, const char* of_what) {
  const Value given = setup.parameter(name);
  double largest = given.is_number() ? given.number() : 0;
  for (const Value& item : given.items()) {
    if (std::abs(item.number()) > std::abs(largest)) largest = item.number();
  }
  if (std::abs(largest) < unheard_of) return;
  setup.notice(kit::concat("`", name, "` is a share, so ", plain(largest), " means ",
                           plain(largest * 100), "% ", of_what, "; for ", plain(largest),
                           "%, write ", plain(largest / 100)));
}

void warn_of_percents(Setup& setup, const Settings& settings) {
  for (const char* rate : {"cash_rate", "borrow_rate", "short_rate", "instrument.swap_long",
                           "instrument.swap_short"}) {
    warn_of_percent(setup, rate, 1, "a year");
  }
  // Trading a cheap option can cost much of its price.
  if (settings.instrument == Instrument::option) return;
  for (const char* fee : {"fee", "taker_fee", "maker_fee"}) {
    warn_of_percent(setup, fee, 0.05, "of each fill");
  }
  for (const char* cost : {"spread", "slippage", "stop_loss_slippage"}) {
    warn_of_percent(setup, cost, 0.1, "of the price");
  }
}

}  // namespace

void give_notices(Setup& setup, const Settings& settings, const Market& market) {
  warn_of_no_costs(setup, settings, market);
  warn_of_adjusted_units(setup, settings);
  warn_of_borrowed_actions(setup);
  warn_of_unlisted_splits(setup, market);
  warn_of_percents(setup, settings);
}

}  // namespace envrack::simulated
