// What `envrack run` prints at the end.
#pragma once

#include <string>
#include <vector>

#include "cli/run/runner.hpp"

namespace envrack::host::cli {

std::string summary_text(const RunPlan& plan, const RunResult& result,
                         const Composition& composition);
std::string summary_json(const RunPlan& plan, const RunResult& result,
                         const Composition& composition);

}  // namespace envrack::host::cli
