// What was seen of a run, and where two runs differ.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "runtime/composition.hpp"

namespace envrack::host {

/// One lane at one moment, by signal: a scalar's bits, an array's hash, or 0 if it is not public.
/// If there is a policy, a hash of what it would do now comes last.
using Frame = std::vector<std::uint64_t>;
using Run = std::vector<Frame>;

/// Where the first signal differs, and how; or "" if the frames are equal.
std::string difference(const Composition& composition, const Frame& expected, const Frame& found);
/// The same, over as many frames as both have.
std::string difference(const Composition& composition, const Run& expected, const Run& found);
std::string difference(const Composition& composition, const std::vector<Run>& expected,
                       const std::vector<Run>& found);

}  // namespace envrack::host
