#include "core/fork.hpp"

#include <atomic>

#ifndef _WIN32
#include <pthread.h>
#endif

namespace envrack::host {
namespace {

std::atomic<std::uint64_t> forks = 0;
std::mutex shared_state;

#ifndef _WIN32
[[maybe_unused]] const int watching_forks =
    pthread_atfork([] { shared_state.lock(); }, [] { shared_state.unlock(); },
                   [] {
                     ++forks;
                     shared_state.unlock();
                   });
#endif

}  // namespace

std::uint64_t fork_generation() { return forks.load(std::memory_order_relaxed); }

std::mutex& process_mutex() { return shared_state; }

}  // namespace envrack::host
