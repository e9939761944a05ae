// What is worked out for every bar is shared by exchanges that differ only in their terms.
#pragma once

#include <envrack/kit/growing_array.hpp>
#include <envrack/kit/precompute.hpp>

namespace envrack::simulated {

/// `extend` must not depend on the parameters listed here, nor on the settings made from them.
template <class T, class Extend>
const T& precompute(Setup& setup, const std::string& name, const Extend& extend) {
  return kit::precompute<T>(setup, name.c_str(),
                            {"cash",
                             "leverage",
                             "short",
                             "maintenance_rate",
                             "margin",
                             "fee",
                             "taker_fee",
                             "maker_fee",
                             "fee_per_unit",
                             "spread",
                             "slippage",
                             "stop_loss_slippage",
                             "gap_fills",
                             "tick",
                             "lot",
                             "rebalance_band",
                             "min_rebalance",
                             "unaffordable",
                             "max_open_orders",
                             "borrow_rate",
                             "short_rate",
                             "cash_rate",
                             "delist_after",
                             "delist_recovery"},
                            extend);
}

/// `value_at(row)` for each row, where that never changes as rows are added.
template <class T, class ValueAt>
kit::GrowingArray<T> for_each_row(Setup& setup, const char* name, std::size_t rows,
                                  const ValueAt& value_at) {
  return precompute<kit::GrowingArray<T>>(setup, name, [&](kit::GrowingArray<T>& all) {
    const std::size_t first = all.size();
    all.append(rows - first, [&](T* added) {
      for (std::size_t row = first; row < rows; ++row) added[row - first] = value_at(row);
    });
    return true;
  });
}

}  // namespace envrack::simulated
