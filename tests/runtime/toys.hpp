// Small components that live in the test program, and short ways to drive a rack.
#pragma once

#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "core/error.hpp"
#include "runtime/rack.hpp"

namespace envrack::host::test {

/// Composes the members of a manifest, with the shipped plugins and these toys:
///   env     walk     `place` moves by action - 1, plus a draw with `noisy`. It terminates at
///                    `goal` and truncates after `limit` steps; `repeat` passes make a step. It
///                    refuses action 2 from place 7, starts at its setting `origin`, and counts
///                    `resets`.
///   feature echo     `size` copies of its input x `scale`, which is harmless.
///   reward  total    The running sum of `place` x `factor`. It throws at the place `trap`.
///   reward  moved    place - previous place; it also publishes `gain`, place - initial place.
///   reward  diary    The length of a string that a lane object grows by one each step.
CompositionPtr compose_toys(const std::string& members, const envrack_component* extra = nullptr);

/// A synthetic market with these members, which replace the defaults of the same name.
CompositionPtr compose_market(const std::vector<std::string>& assignments = {});

int open_diaries();

void play(Rack& rack, const std::vector<std::int64_t>& actions, Mask mask = {},
          const Outputs& outputs = {});
std::vector<double> numbers(const Rack& rack, const std::string& signal);

/// The bytes of every public signal of one lane.
std::string lane_bytes(const Rack& rack, std::size_t lane);
/// Plays random actions, and returns lane_bytes for each lane and step.
std::vector<std::string> random_trace(Rack& rack, std::size_t steps);

/// Passes if `work` throws an `Expected` whose message holds every word.
template <class Expected, class Work>
testing::AssertionResult throws(const Work& work, const std::vector<std::string>& words) {
  try {
    work();
  } catch (const Expected& error) {
    for (const std::string& word : words) {
      if (std::string(error.what()).find(word) != std::string::npos) continue;
      return testing::AssertionFailure() << "'" << word << "' is not in: " << error.what();
    }
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

using Numbers = std::vector<double>;
using Bytes = std::vector<std::uint8_t>;

}  // namespace envrack::host::test
