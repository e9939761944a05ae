// What decides the meaning of a composition's signals. ext/outline.h has the form.
#pragma once

#include "core/json.hpp"
#include "runtime/composition.hpp"

namespace envrack::host {

/// It serves a composition that is still being built, too. New rows change nothing in it.
Json outline_of(const Composition& composition);

}  // namespace envrack::host
