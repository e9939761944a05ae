// One symbol's past, as indicators and normalisations take it.
#pragma once

#include <algorithm>
#include <cstddef>

#include "../kit/series.hpp"

namespace envrack::trading {

/// The bars of one symbol, with no gaps. A column that an indicator does not read may be empty.
struct PriceHistory {
  kit::Series high{}, low{}, close{}, volume{};
  /// What RSI, MFI and the stochastic read when nothing has moved. TA-Lib says 0.
  double at_rest = 0;

  std::size_t rows() const { return std::max(close.size(), volume.size()); }
  /// The "typical price" of a bar.
  double typical(std::size_t row) const { return (high[row] + low[row] + close[row]) / 3; }
};

/// How a value relates to the price, which decides how it is normalised. A moving average is a
/// `price`, the ATR is a `distance` between two prices, and the RSI is `other`.
enum class Measure { price, distance, other };

}  // namespace envrack::trading
