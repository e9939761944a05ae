// Makes bars of trades.
#pragma once

#include <envrack/trading/bins.hpp>

#include "parsing/parsed_rows.hpp"

namespace envrack::files {

/// Turns a file that runs from the newest trade to the oldest, so that those with one stamp are in
/// the order in which they happened.
void put_oldest_first(ParsedRows& trades);

/// Joins trades, each read as a bar with one price, into a bar for each symbol and bin. Returns the
/// bins, which are counted from midnight in `zone`.
trading::Bins join_trades(ParsedRows& trades, std::int64_t period, const kit::Zone& zone);

}  // namespace envrack::files
