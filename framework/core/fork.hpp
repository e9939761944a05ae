// What a process that may be forked needs to know.
#pragma once

#include <cstdint>
#include <mutex>

namespace envrack::host {

/// Changes in the child of a fork, which has none of the parent's threads.
std::uint64_t fork_generation();

/// Like fork(), but it runs no library's fork handlers. That of OpenBLAS hangs if another thread is
/// in a matrix product. So the child may find a lock of the C library taken. Windows lacks it.
int fork_unannounced();

/// Guards what the whole process shares. A fork waits for it, so a child never finds it taken. Hold
/// it briefly, and run no plugin's code meanwhile.
std::mutex& process_mutex();

}  // namespace envrack::host
