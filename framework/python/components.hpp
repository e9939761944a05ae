// Components that live in this module or in Python, behind the same C ABI as plugins.
#pragma once

#include <memory>
#include <string>

#include "loader/registry.hpp"
#include "python/interpreter.hpp"

namespace envrack::host::python {

struct Code {
  std::shared_ptr<const LoadedComponent> loaded;
};

/// The feature `time_limit`, which truncates episodes at its parameter `steps`.
Code time_limit();

/// Adds Code, HostCall and LanesCall to the module.
void bind_components(nb::module_& module);

}  // namespace envrack::host::python
