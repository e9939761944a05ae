// Conformance checks on a library or a manifest. No plugin's code runs in the calling process.
#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "check/verdict.hpp"
#include "manifest/manifest.hpp"

namespace envrack::host {

struct CheckOptions {
  std::vector<std::filesystem::path> plugin_paths{};
  std::vector<Edit> overrides{};
  /// How long composing, or one step, may take before it counts as a hang.
  std::chrono::milliseconds timeout{30'000};
  std::vector<std::filesystem::path> package_paths{};
  std::function<bool()> cancelled{};
};

struct CheckLine {
  std::string subject;  // A file, or a component and the manifest that it was tried in.
  std::string check;
  Verdict verdict;
};

/// Throws an InputError if `target` is missing, or is a manifest that cannot be composed.
std::vector<CheckLine> run_checks(const std::filesystem::path& target, const CheckOptions& options);

/// For a manifest that needs more than its file. `command` starts a program that has all of it, and
/// calls make_checks with the number that is added as its last word.
std::vector<CheckLine> check_manifest(const Manifest& manifest, const std::string& subject,
                                      const std::vector<std::string>& command,
                                      const CheckOptions& options);

}  // namespace envrack::host
