// What was seen of a run, and where two runs differ.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "runtime/composition.hpp"

namespace envrack::host {

/// One lane at one moment, by signal: a scalar's bits, an array's hash, or 0 if it is not public.
/// If there is a policy, a hash of what it would do now comes last.
using Digest = std::vector<std::uint64_t>;
using Recording = std::vector<Digest>;

/// Where the first signal differs, and how; or "" if the digests are equal.
std::string difference(const Composition& composition, const Digest& expected, const Digest& found);
/// The same, over as many digests as both have.
std::string difference(const Composition& composition, const Recording& expected,
                       const Recording& found);
std::string difference(const Composition& composition, const std::vector<Recording>& expected,
                       const std::vector<Recording>& found);

}  // namespace envrack::host
