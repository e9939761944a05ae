// A dict for each lane, which is how Stable-Baselines3 wants `info`.
#pragma once

#include "python/interpreter.hpp"

namespace envrack::host::python {

/// Makes each item of `rows` a dict of that row's cells. `columns` has, by key, a list or a dense
/// array of one axis, as long as `rows`. Allocating costs several times what a step does, so a dict
/// or a float that nothing else refers to is written over, where nobody can see that.
void fill_rows(const nb::list& rows, const nb::dict& columns);

}  // namespace envrack::host::python
