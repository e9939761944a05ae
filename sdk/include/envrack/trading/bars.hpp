// The env's bars and the row that a lane stands on. The env may be anyone's, so both are checked.
#pragma once

#include <cstddef>
#include <cstdint>

#include "../lanes.hpp"
#include "../setup.hpp"
#include "contract.h"

namespace envrack::detail {

[[noreturn, gnu::noinline]] inline void refuse_bar(std::size_t lane, std::int64_t row,
                                                   std::size_t least, std::size_t rows) {
  throw Refusal(lane, kit::concat("the env's signal 'bar' is ", row, ", and here it must be from ",
                                  least, " to ", static_cast<std::int64_t>(rows) - 1,
                                  " to be a row of its execution bars; the fault is the env's"));
}

}  // namespace envrack::detail

namespace envrack::trading {

/// The bars that a lane can stand on. Refuses an env that has none.
inline Table execution_bars(const Setup& setup) {
  const auto table = setup.find_table(ENVRACK_TRADING_EXECUTION_BARS);
  if (table && (table->timed() || table->rows() == 0)) return *table;
  throw Refusal(
      "this needs an env that steps through bars with times, such as `trading`; remove it or "
      "change the env");
}

/// The lane's row among `rows` bars. `least` is 1 for a stage that also reads the bar before.
inline std::size_t bar_row(const Lanes& lanes, Input<std::int64_t> bar, std::size_t lane,
                           std::size_t rows, std::size_t least = 0) {
  const auto row = static_cast<std::uint64_t>(lanes[bar][lane]);
  if (row < least || row >= rows) detail::refuse_bar(lane, lanes[bar][lane], least, rows);
  return static_cast<std::size_t>(row);
}

}  // namespace envrack::trading
