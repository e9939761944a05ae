// Finds the benchmark that a reward's parameters name, and lays it out on the env's bars.
#pragma once

#include <cstddef>
#include <envrack/kit/growing_array.hpp>
#include <envrack/setup.hpp>

namespace envrack::rewards {

/// What one share of each member has grown to, with its splits and its dividends reinvested.
struct Benchmark {
  std::size_t members = 0;
  std::size_t bars = 0;
  /// Bars x members: the newest value that is known at the bar's end, or 0 if there is none yet.
  kit::GrowingArray<double> levels;
};

/// Also states the warm-up, which lasts until there is a value.
Benchmark read_benchmark(Setup& setup);

}  // namespace envrack::rewards
