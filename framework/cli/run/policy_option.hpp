// Reads the option --policy.
#pragma once

#include <string>

#include "cli/command.hpp"

namespace envrack::host::cli {

inline constexpr const char* policy_help =
    "random, constant:A[,B...], a policy's type, its entry in JSON, or a training folder "
    "(default: the manifest's, or else random)";

/// Empty if there is no `--policy`.
std::string policy_option(const Arguments& arguments);

/// Gives the manifest the policy that `--policy` names, or takes its own away for random and
/// constant actions. Returns the name for `named_policy`.
std::string choose_policy(const std::string& given, Manifest& manifest);

}  // namespace envrack::host::cli
