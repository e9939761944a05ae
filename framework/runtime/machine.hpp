// What the machine offers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "core/cgroup.hpp"
#include "core/fork.hpp"

namespace envrack::host {

/// The cores that this process may run on, and at most its container's CPU quota.
std::size_t usable_cores(const Cgroups& cgroups = {});

inline constexpr std::size_t large_page = std::size_t{2} << 20U;

/// Asks for large pages in memory that is not yet touched. A step visits more small pages than the
/// CPU can keep addresses for.
void prefer_large_pages(void* memory, std::size_t size);

/// The widest ENVRACK_VECTORS_* that the CPU has, capped by the variable ENVRACK_VECTORS.
std::uint32_t widest_vectors();
std::string vectors_name(std::uint32_t vectors);

}  // namespace envrack::host
