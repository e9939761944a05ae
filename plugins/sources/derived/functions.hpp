// The functions that `derived` adds to the language. No value depends on a later moment.
#pragma once

#include <cstddef>
#include <envrack/trading/indicators.hpp>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "panel.hpp"

namespace envrack::derived {

/// What one use of a function or an indicator remembers of a symbol's earlier rows.
struct SymbolPast {
  Series x, y;  // The last inputs, from a multiple of n rows on.
  trading::Indicator::Memory indicator;
};

/// The rows are new ones, which follow those that `pasts` has seen.
struct FunctionArguments {
  const Panel& panel;
  const Series& x;
  const Series& y;  // If it takes two series.
  std::size_t n;
  std::vector<SymbolPast>& pasts;  // By symbol.
};

struct SeriesFunction {
  std::string_view name;
  std::size_t series;
  /// Present if a number of rows follows the series.
  std::optional<std::size_t> least_n;
  /// Every value that it takes or gives is finite or kit::no_value.
  Series (*compute)(const FunctionArguments& given);
  bool compares_symbols = false;
};

std::span<const SeriesFunction> functions();

/// Runs over each symbol's rows in which every input has a value. The rest become gaps.
Series indicator_of(const trading::Indicator& indicator, const Panel& panel,
                    const std::vector<const Series*>& inputs,
                    const std::vector<Series trading::PriceHistory::*>& roles,
                    std::vector<SymbolPast>& pasts);

}  // namespace envrack::derived
