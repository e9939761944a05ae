// What the two sources do, apart from their schemas.
#pragma once

#include <envrack/setup.hpp>

#include "bars/jumps.hpp"

namespace envrack::files {

/// Returns the jumps that may be splits, which an exchange may yet explain.
Jumps publish_bars(Setup& setup);
/// Publishes nothing, and returns false, if it is to `follow` a list with no times.
bool publish_table(Setup& setup, bool follow);

}  // namespace envrack::files
