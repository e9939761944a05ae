#include "bars/jumps.hpp"

#include <algorithm>
#include <envrack/kit/text.hpp>
#include <envrack/trading/corporate_actions.hpp>
#include <utility>

#include "bars/bar_reader.hpp"
#include "report.hpp"

namespace envrack::files {
namespace {

const char* advice(bool adjusted, bool booked) {
  if (adjusted) return ", even after `adjust`; if it is one, the adjusted close has missed it";
  if (booked) {
    return ", in a symbol that is not traded; a feature that shows it needs `corporate_actions` "
           "of its own";
  }
  return "; a split counts as a gain or a loss unless the exchange's `corporate_actions` lists it";
}

bool splits_are_booked(const Setup& setup) {
  const Value traded = setup.constant("detail.given_bars");
  return traded.is_text() && traded.text() == setup.constant(ENVRACK_OWN_KEY).text() &&
         std::ranges::count(setup.constant(ENVRACK_TRADING_CORPORATE_ACTIONS).texts(), "split") > 0;
}

}  // namespace

Jumps::Jumps(const ParsedRows& bars, const std::vector<SymbolRange>& series,
             const std::vector<std::string>& symbols, bool adjusted)
    : adjusted_(adjusted) {
  for (std::size_t k = 0; k < series.size(); ++k) {
    OfSymbol jumps;
    for (std::size_t row = series[k].first + 1; row < series[k].first + series[k].size; ++row) {
      const double last_close = bars.columns[close_at].numbers[row - 1];
      if (!trading::looks_like_a_split(last_close, bars.columns[open_at].numbers[row])) continue;
      if (jumps.count++ == 0) jumps.first = bars.place_of(row);
    }
    if (series.size() > 1) jumps.symbol = symbols[k];
    if (jumps.count > 0) found_.push_back(std::move(jumps));
  }
}

void Jumps::give_notice(Setup& setup) const {
  const bool booked = splits_are_booked(setup);
  const std::vector<std::string> traded = setup.constant(ENVRACK_TRADING_SYMBOLS).texts();
  std::size_t count = 0;
  std::string first;
  for (const OfSymbol& jumps : found_) {
    if (booked && (jumps.symbol.empty() || std::ranges::count(traded, jumps.symbol) > 0)) continue;
    if (count == 0) first = jumps.first;
    count += jumps.count;
  }
  if (count == 0) return;
  const std::string remark =
      kit::concat("opened with a jump the size of a split", advice(adjusted_, booked));
  setup.notice(describe_rows(count, remark, first));
}

}  // namespace envrack::files
