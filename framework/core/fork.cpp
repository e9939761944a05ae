#include "core/fork.hpp"

#include <atomic>

#ifndef _WIN32
#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>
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

#ifndef _WIN32
int fork_unannounced() {
#ifdef __SANITIZE_THREAD__
  return fork();
#else
  // It came with glibc 2.34. On an older system, the fork handlers do run.
  static const auto bare_fork = reinterpret_cast<pid_t (*)()>(dlsym(RTLD_DEFAULT, "_Fork"));
  if (bare_fork == nullptr) return fork();
  const std::lock_guard lock(shared_state);
  const pid_t child = bare_fork();
  if (child == 0) ++forks;
  return child;
#endif
}
#endif

std::uint64_t fork_generation() { return forks.load(std::memory_order_relaxed); }

std::mutex& process_mutex() { return shared_state; }

}  // namespace envrack::host
