// Action masks. signal.h has their contract.
#pragma once

#include <cstddef>

#include "runtime/composition.hpp"

namespace envrack::host {

/// How many values each element of an integer action can take.
std::size_t choices_of(const SignalInfo& action);

/// Sets the `mask` of each action that has one, or throws what is wrong with a mask.
void connect_masks(Composition& composition);

}  // namespace envrack::host
