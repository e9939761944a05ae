// The child's side of a trial: it makes the checks, and writes their verdicts as verdict.hpp says.
#pragma once

#include <cstddef>
#include <functional>

#include "runtime/composition.hpp"

namespace envrack::host {

struct TrialSubject {
  Manifest manifest;
  ComposeOptions options{};
};

/// Keeps standard output for the verdicts, and lets a crash end the process quietly. Call it first.
void begin_trial();

/// Makes `trial_checks` from number `first` on. What `load` throws is the verdict of `compose`.
/// Returns the process's exit code.
int make_checks(std::size_t first, const std::function<TrialSubject()>& load);

}  // namespace envrack::host
