// Signed flows of orders and trades, added up over a span of time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <envrack/kit/growing_array.hpp>
#include <vector>

#include "table_reader.hpp"

namespace envrack::market {

/// Adds up the rows that became known in (time - span, time].
class Flow {
 public:
  void add(const std::vector<std::int64_t>& known_at, const Series& amounts);

  struct Totals {
    double net = 0;
    double gross = 0;
  };
  Totals over(std::int64_t time, std::int64_t span) const;

 private:
  kit::GrowingArray<std::int64_t> known_at_;
  kit::GrowingArray<double> amounts_;
};

/// Adds each trade's amount: positive where the taker bought, and negative where the taker sold.
void add_trades(const TableReader& trades, const PickedRows& rows, Flow& flow);

}  // namespace envrack::market
