// Runs the trial program on a manifest, and turns its crashes and hangs into verdicts.
#pragma once

#include <filesystem>
#include <vector>

#include "check/check.hpp"

namespace envrack::host {

/// Starts the program envrack-trial on a manifest's file.
std::vector<std::string> trial_command(const std::filesystem::path& manifest,
                                       const CheckOptions& options);

/// One verdict for each of `trial_checks`. The command gets the number of the first to make.
std::vector<Verdict> run_trial(const std::vector<std::string>& command,
                               const CheckOptions& options);

}  // namespace envrack::host
