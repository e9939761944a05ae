// All that decides a run's numbers, so that a record of it can be played again.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "manifest/manifest.hpp"

namespace envrack::host::cli {

struct PlannedSwap {
  std::uint64_t step;  // Made once this many steps of the run have been played.
  std::vector<Edit> edits;
  /// From a record, whose edits repeat whole entries and so do not say where each value came from.
  std::optional<Lineage> lineage{};

  Manifest applied_to(Manifest manifest) const {
    for (const Edit& edit : edits) manifest = manifest.with_swap(edit);
    if (!lineage) return manifest;
    manifest = manifest.flattened();
    manifest.lineage = *lineage;
    return manifest;
  }
};

struct RunPlan {
  Manifest manifest{};
  std::size_t lanes = 1;
  std::uint64_t seed = 0;
  std::uint64_t episodes = UINT64_MAX;  // A lane.
  std::uint64_t steps = UINT64_MAX;
  std::string policy = "random";
  std::filesystem::path actions{};      // Stands in for the policy.
  std::vector<std::string> settings{};  // NAME=VALUE
  std::vector<PlannedSwap> swaps{};     // In order.
  /// The recorded run meant to go on, so it reset the lanes that ended in its last step.
  bool cut_short = false;
};

}  // namespace envrack::host::cli
