// Makes the bars that lanes step through, from the table that the manifest names.
#pragma once

#include <envrack/kit/precompute.hpp>

namespace envrack::trading {

/// Picks the symbols, resamples to `execute_on`, and publishes the bars and constants of the
/// contract. Returns the execution bars.
Table publish_execution_bars(Setup& setup);

/// Envs that differ only in their episodes share what they work out from the bars.
template <class T, class Extend>
const T& precompute(Setup& setup, const char* name, const Extend& extend) {
  return kit::precompute<T>(setup, name, {"episode", "bankrupt_below"}, extend);
}

}  // namespace envrack::trading
