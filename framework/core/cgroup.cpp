#include "core/cgroup.hpp"

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <string>

namespace envrack::host {
namespace {

/// The least that `read(folder, is_version_2)` gives for any group that `controller` limits.
template <class Read>
std::size_t tightest(const Cgroups& cgroups, const std::string& controller, const Read& read) {
  std::size_t least = SIZE_MAX;
  std::ifstream groups(cgroups.membership);
  std::string number;
  std::string controllers;
  std::string group;
  while (std::getline(groups, number, ':') && std::getline(groups, controllers, ':') &&
         std::getline(groups, group)) {
    const bool version_2 = controllers.empty();
    if (!version_2 && ("," + controllers + ",").find("," + controller + ",") == std::string::npos) {
      continue;
    }
    // A container may see its own group at the mount's root, under the name that the host gave it.
    for (auto at = std::filesystem::path(group).relative_path();; at = at.parent_path()) {
      least = std::min(least, read(cgroups.mount / controllers / at, version_2));
      // Controllers that share a mount are found under their list, or through a link of their own.
      if (!version_2) least = std::min(least, read(cgroups.mount / controller / at, false));
      if (at.empty()) break;
    }
  }
  return least;
}

}  // namespace

std::size_t Cgroups::memory_limit() const {
  return tightest(*this, "memory", [](const std::filesystem::path& folder, bool version_2) {
    std::ifstream file(folder / (version_2 ? "memory.max" : "memory.limit_in_bytes"));
    std::size_t limit = 0;
    return file >> limit ? limit : SIZE_MAX;
  });
}

std::size_t Cgroups::core_limit() const {
  return tightest(*this, "cpu", [](const std::filesystem::path& folder, bool version_2) {
    // No quota is "max" in version 2, and -1 in version 1.
    std::int64_t quota = 0;
    std::int64_t period = 0;
    if (version_2) {
      std::ifstream(folder / "cpu.max") >> quota >> period;
    } else {
      std::ifstream(folder / "cpu.cfs_quota_us") >> quota;
      std::ifstream(folder / "cpu.cfs_period_us") >> period;
    }
    return quota > 0 && period > 0 ? static_cast<std::size_t>((quota - 1) / period + 1) : SIZE_MAX;
  });
}

}  // namespace envrack::host
