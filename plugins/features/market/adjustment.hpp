// Takes the jumps of splits and dividends out of bars, by scaling what comes after each. So no row
// depends on a later action.
#pragma once

#include <cstddef>
#include <envrack/kit/series.hpp>
#include <envrack/trading/corporate_actions.hpp>
#include <string>
#include <vector>

namespace envrack::market {

/// How corporate actions change a column.
enum class Scale { none, price, volume };

Scale scale_of(const std::string& column);

/// What each of one symbol's rows is multiplied by.
struct Factors {
  kit::Series price;
  kit::Series volume;

  const kit::Series& of(Scale scale) const { return scale == Scale::price ? price : volume; }
};

/// `rows` are rows of the table that the actions were read for, in order.
Factors factors_of(const std::vector<trading::CorporateAction>& actions, std::size_t symbol,
                   const std::vector<std::size_t>& rows);

}  // namespace envrack::market
