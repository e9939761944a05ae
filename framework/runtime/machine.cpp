#include "runtime/machine.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>
#include <thread>

#include <envrack/lanes.h>

#include <envrack/kit/text.hpp>

#include "core/error.hpp"

#ifndef _WIN32
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>
#endif

namespace envrack::host {
namespace {

constexpr std::array vector_names{"baseline", "avx2", "avx512"};

std::uint32_t vectors_of_cpu() {
#if defined(__GNUC__) && defined(__x86_64__) && !defined(_WIN32)
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw")) {
    return ENVRACK_VECTORS_AVX512;
  }
  if (__builtin_cpu_supports("avx2")) return ENVRACK_VECTORS_AVX2;
#endif
  return ENVRACK_VECTORS_BASELINE;
}

}  // namespace

std::size_t usable_cores(const Cgroups& cgroups) {
  std::size_t cores = std::max(1U, std::thread::hardware_concurrency());
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
    cores = static_cast<std::size_t>(CPU_COUNT(&allowed));
  }
#endif
  return std::min(cores, cgroups.core_limit());
}

void prefer_large_pages([[maybe_unused]] void* memory, [[maybe_unused]] std::size_t size) {
#ifdef MADV_HUGEPAGE
  if (std::align(large_page, large_page, memory, size) != nullptr) {
    madvise(memory, size / large_page * large_page, MADV_HUGEPAGE);
  }
#endif
}

std::uint32_t widest_vectors() {
  const char* cap = std::getenv("ENVRACK_VECTORS");
  if (cap == nullptr || *cap == '\0') return vectors_of_cpu();
  for (std::uint32_t level = 0; level < vector_names.size(); ++level) {
    if (vectors_name(level) == cap) return std::min(level, vectors_of_cpu());
  }
  throw InputError("ENVRACK_VECTORS: " +
                   kit::unknown_name("value", cap, {vector_names.begin(), vector_names.end()}));
}

std::string vectors_name(std::uint32_t vectors) { return vector_names.at(vectors); }

}  // namespace envrack::host
