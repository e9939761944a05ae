#include "core/memory.hpp"

#include <algorithm>
#include <cstdint>
#include <fstream>

#include <envrack/kit/text.hpp>

#include "core/cgroup.hpp"
#include "core/error.hpp"

#ifndef _WIN32
#include <sys/resource.h>
#include <unistd.h>
#endif
#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace envrack::host {
namespace {

using kit::concat;

constexpr std::size_t mebibyte = std::size_t{1} << 20U;

/// What one limit leaves.
struct Headroom {
  std::size_t bytes = SIZE_MAX;
  const char* limit = "";

  void narrow(std::size_t most, std::size_t used, const char* name) {
    const std::size_t left = most - std::min(most, used);
    if (left < bytes) *this = {left, name};
  }
};

#ifndef _WIN32

bool capped = false;  // `ulimit -d` is ours, and not the user's.

/// In bytes. All are 0 where there is no /proc.
struct Usage {
  std::size_t mapped = 0;
  std::size_t resident = 0;
  std::size_t data = 0;
};

std::size_t page_size() { return static_cast<std::size_t>(sysconf(_SC_PAGESIZE)); }

Usage present_usage() {
  Usage pages;
  std::size_t other = 0;
  std::ifstream("/proc/self/statm") >> pages.mapped >> pages.resident >> other >> other >> other >>
      pages.data;
  return {pages.mapped * page_size(), pages.resident * page_size(), pages.data * page_size()};
}

template <class Resource>
rlimit limit_on(Resource resource) {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(resource, &limit);
  return limit;
}

Headroom real_room(const Usage& usage) {
  // The rest is for page tables, the kernel and the neighbours.
  const auto usable = [](std::size_t limit) { return limit - limit / 16; };
  Headroom room;
  if (const long pages = sysconf(_SC_PHYS_PAGES); pages > 0) {
    room.narrow(usable(static_cast<std::size_t>(pages) * page_size()), usage.resident,
                "the machine's memory");
  }
  room.narrow(usable(Cgroups().memory_limit()), usage.resident, "the container's memory limit");
  return room;
}

#endif

Headroom room_left() {
#ifdef _WIN32
  return {};  // Windows grants only what it has.
#else
  const Usage usage = present_usage();
  Headroom room = real_room(usage);
  room.narrow(limit_on(RLIMIT_AS).rlim_cur, usage.mapped, "`ulimit -v`");
  if (!capped) room.narrow(limit_on(RLIMIT_DATA).rlim_cur, usage.data, "`ulimit -d`");
  return room;
#endif
}

}  // namespace

void require_memory(std::size_t bytes, const std::string& what, const std::string& advice) {
  // Asking the system takes longer than making something small.
  if (bytes < 8 * mebibyte) return;
  const Headroom room = room_left();
  if (bytes <= room.bytes) return;
  throw InputError(concat(what, " would take ", bytes / mebibyte, " MiB, and ", room.limit,
                          " leaves ", room.bytes / mebibyte, " MiB; ", advice));
}

void release_freed_memory() {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

void cap_memory([[maybe_unused]] std::size_t threads) {
#ifdef __linux__
  const Usage usage = present_usage();
  const std::size_t room = real_room(usage).bytes;
  rlimit limit = limit_on(RLIMIT_DATA);
  if (limit.rlim_cur != RLIM_INFINITY || usage.data == 0 || room > SIZE_MAX / 2) return;
  // Stacks count against the limit, though they are hardly touched.
  const std::size_t stack = std::min<rlim_t>(limit_on(RLIMIT_STACK).rlim_cur, 64 * mebibyte);
  limit.rlim_cur = usage.data + room + threads * stack;
  capped = setrlimit(RLIMIT_DATA, &limit) == 0;
#endif
}

}  // namespace envrack::host
