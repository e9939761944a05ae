// What a window shows, and how it is normalised: by nothing later than the window's last row.
// docs/reference/components/features.md has the formulas.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "../signal.hpp"
#include "../value.hpp"
#include "price_history.hpp"

namespace envrack::trading {

enum class Normalization { none, log_return, relative, zscore, minmax, rolling_zscore };

/// Reads a parameter that holds one of those names.
inline Normalization read_normalization(const Value& value) {
  const std::vector<std::string> names{"none",   "log_return", "relative",
                                       "zscore", "minmax",     "rolling_zscore"};
  const auto found = std::find(names.begin(), names.end(), value.text());
  if (found == names.end()) value.refuse(kit::unknown_name("method", value.text(), names));
  return static_cast<Normalization>(found - names.begin());
}

/// One column of a window.
struct WindowColumn {
  std::string name{};
  Normalization method = Normalization::none;
  /// `relative` and `log_return` measure a price or a distance against the close.
  Measure measure = Measure::other;
  std::size_t lookback = 100;  // The rows over which `rolling_zscore` measures.
  /// For a column with no method, whose values were scaled for splits. Each window is divided by
  /// its last row's WindowRows::factors, so that row shows the price that was really traded.
  bool rebased = false;

  /// How many rows before a row its normalisation reads.
  std::size_t history() const {
    if (method == Normalization::rolling_zscore) return lookback - 1;
    return method == Normalization::log_return ? 1 : 0;
  }
  /// Whether WindowRows::close must be given.
  bool needs_close() const {
    return measure != Measure::other &&
           (method == Normalization::relative || method == Normalization::log_return);
  }
};

/// The rows of one symbol, oldest first. NaN shows as 0.
struct WindowRows {
  std::vector<std::int64_t> known_at{};  // Never decreasing.
  std::vector<kit::Series> columns{};
  kit::Series close{};  // If a column needs it.
  /// 0 in rows where only other symbols traded, which normalisations pass over. Empty: all 1.
  std::vector<Flag> present{};
  /// For each column that is rebased, what its values were multiplied by. Empty for the others.
  std::vector<kit::Series> factors{};
};

}  // namespace envrack::trading
