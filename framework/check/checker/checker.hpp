// The child process's side: it makes the checks, and writes their verdicts as verdict.hpp says.
#pragma once

#include <cstddef>
#include <functional>

#include "runtime/composition.hpp"

namespace envrack::host {

struct CheckSubject {
  Manifest manifest;
  ComposeOptions options{};
};

/// Keeps standard output for the verdicts, and lets a crash end the process quietly. Call it first.
void begin_checks();

/// Makes `check_names` from number `first` on. What `load` throws is the verdict of `compose`.
/// Returns the process's exit code.
int make_checks(std::size_t first, const std::function<CheckSubject()>& load);

}  // namespace envrack::host
