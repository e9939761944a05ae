// How much memory this process may use. The system grants more than it has, and kills the process
// that touches it, so large needs are weighed beforehand.
#pragma once

#include <cstddef>
#include <string>

namespace envrack::host {

/// Throws an InputError, "`what` would take ...; `advice`", unless `bytes` more fit within the
/// machine's memory, the limit of the process's cgroup, `ulimit -v` and `ulimit -d`.
void require_memory(std::size_t bytes, const std::string& what, const std::string& advice);

/// Makes any allocation past those limits fail, a plugin's too, leaving room for that many threads.
/// It sets `ulimit -d` on Linux unless the user has, so it is for a program that owns its process.
void cap_memory(std::size_t threads);

/// Hands memory that has been freed back to the system. It takes up to a few milliseconds.
void release_freed_memory();

}  // namespace envrack::host
