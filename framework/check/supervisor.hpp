// Runs the checker on a manifest, and turns its crashes and hangs into verdicts.
#pragma once

#include <filesystem>
#include <vector>

#include "check/check.hpp"

namespace envrack::host {

/// Starts the program envrack-checker on a manifest's file.
std::vector<std::string> checker_command(const std::filesystem::path& manifest,
                                         const CheckOptions& options);

/// One verdict for each of `check_names`. The command gets the number of the first to make.
std::vector<Verdict> run_checker(const std::vector<std::string>& command,
                                 const CheckOptions& options);

}  // namespace envrack::host
