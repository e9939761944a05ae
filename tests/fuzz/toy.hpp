// A rack for the targets that need one.
#pragma once

#include <memory>

#include "runtime/rack.hpp"

namespace envrack::fuzz {

/// Its env has the actions `side` (sell, hold or buy) and `size` (two numbers from -1 to 1), a
/// setting, and an object a lane. It has been reset.
std::unique_ptr<host::Rack> toy_rack(std::size_t lanes);

}  // namespace envrack::fuzz
