// Spreads numbered tasks over threads, with the caller as worker 0.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace envrack::host {

/// Each worker starts on its own share, so a tile stays in one core's cache from step to step, and
/// then helps the others. The caller never waits for a worker that has not taken a task, so busy
/// cores cost little. Threads start on first use, and again after a fork.
class ThreadPool {
 public:
  explicit ThreadPool(std::size_t workers);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  std::size_t workers() const { return workers_; }

  /// Calls `task(worker, index)` for each index below `count`. It must not throw.
  template <class Task>
  void run(std::size_t count, const Task& task) {
    if (workers_ == 1 || count == 1) {
      for (std::size_t index = 0; index < count; ++index) task(0, index);
      return;
    }
    share(count, &task, [](const void* erased, std::size_t worker, std::size_t index) {
      (*static_cast<const Task*>(erased))(worker, index);
    });
  }

 private:
  using Invoke = void (*)(const void* task, std::size_t worker, std::size_t index);
  class Crew;

  void share(std::size_t count, const void* task, Invoke invoke);
  void abandon_if_forked();

  std::size_t workers_;
  std::unique_ptr<Crew> crew_;
  std::uint64_t generation_ = 0;
};

}  // namespace envrack::host
