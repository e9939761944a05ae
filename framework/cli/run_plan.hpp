// All that decides a run's numbers, so that a record of it can be played again.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "manifest/manifest.hpp"

namespace envrack::host::cli {

struct PlannedSwap {
  std::uint64_t step;  // Made once this many steps of the run have been played.
  std::vector<Edit> edits;

  Manifest applied_to(Manifest manifest) const {
    for (const Edit& edit : edits) manifest = manifest.with_swap(edit);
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
};

}  // namespace envrack::host::cli
