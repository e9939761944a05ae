// The functions that `derived` adds to the language. No value depends on a later moment.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "panel.hpp"

namespace envrack::derived {

struct Arguments {
  const Panel& panel;
  const Series& x;
  const Series& y;  // If it takes two series.
  std::size_t n;
};

struct Function {
  std::string_view name;
  std::size_t series;
  /// Present if a number of rows follows the series.
  std::optional<std::size_t> least_n;
  /// Every value that it takes or gives is finite or kit::no_value.
  Series (*compute)(const Arguments& given);
};

std::span<const Function> functions();

/// Gives `compute` each symbol's rows in which every input has a value. The rest become gaps.
Series over_whole_rows(const Panel& panel, const std::vector<const Series*>& inputs,
                       const std::function<Series(const std::vector<Series>&)>& compute);

}  // namespace envrack::derived
