// The limits that a container sets, through Linux's control groups of version 1 or 2.
#pragma once

#include <cstddef>
#include <filesystem>

namespace envrack::host {

/// Each limit is the tightest on the process's groups and those above them, or the largest size_t.
struct Cgroups {
  std::filesystem::path membership = "/proc/self/cgroup";
  std::filesystem::path mount = "/sys/fs/cgroup";

  /// In bytes.
  std::size_t memory_limit() const;
  /// The CPU quota, rounded up to whole cores.
  std::size_t core_limit() const;
};

}  // namespace envrack::host
