// The side that a rule takes in each symbol after each bar, from that bar and earlier ones alone.
#pragma once

#include <cstddef>
#include <envrack/kit/series.hpp>
#include <functional>
#include <vector>

#include "steering.hpp"

namespace envrack::policies {

struct SideRule {
  std::size_t bars;  // It reads so many closes, the newest included.
  /// One for each of a symbol's closes. Those with too few before them are not used.
  std::function<std::vector<Stance>(const kit::Series& closes)> sides;
};

/// By row of the execution bars, and then by symbol: flat until a symbol has the history, and
/// `keep` where it has no bar. It lasts as long as the model. States the warm-up.
const Stance* sides_of(Setup& setup, const SideRule& rule);

}  // namespace envrack::policies
