#include "runtime/step/thread_pool.hpp"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

#include "runtime/machine.hpp"

namespace envrack::host {
namespace {

/// A value that threads wait on: briefly by spinning, since the next step usually comes within
/// microseconds, and then asleep.
class Counter {
 public:
  std::uint64_t value() const { return value_; }

  void add(std::uint64_t amount) {
    value_ += amount;
    if (sleepers_ == 0) return;
    const std::lock_guard lock(mutex_);
    changed_.notify_all();
  }

  template <class Test>
  void wait_until(const Test& test) {
    using Clock = std::chrono::steady_clock;
    if (test(value_)) return;
    const auto deadline = Clock::now() + std::chrono::microseconds(60);
    while (Clock::now() < deadline) {
      if (test(value_)) return;
#if defined(__GNUC__) && defined(__x86_64__)
      __builtin_ia32_pause();
#endif
    }
    std::unique_lock lock(mutex_);
    ++sleepers_;
    changed_.wait(lock, [&] { return test(value_); });
    --sleepers_;
  }

 private:
  alignas(64) std::atomic<std::uint64_t> value_ = 0;
  std::atomic<int> sleepers_ = 0;
  std::mutex mutex_;
  std::condition_variable changed_;
};

}  // namespace

class ThreadPool::Crew {
 public:
  explicit Crew(std::size_t workers) : shares_(workers) {
    threads_.reserve(workers);
    try {
      for (std::size_t worker = 1; worker < workers; ++worker) {
        threads_.emplace_back([this, worker] { serve(worker); });
      }
    } catch (const std::system_error&) {
      // The workers that did start take over the other shares.
    }
  }

  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;

  ~Crew() {
    stopping_ = true;
    jobs_.add(1);
    for (std::thread& thread : threads_) thread.join();
  }

  void run(std::size_t count, const void* task, Invoke invoke) {
    const std::uint64_t goal = given_ += count;
    for (std::size_t worker = 0; worker < shares_.size(); ++worker) {
      Share& share = shares_[worker];
      share.task = task;
      share.invoke = invoke;
      const std::uint64_t first = count * worker / shares_.size();
      const std::uint64_t end = count * (worker + 1) / shares_.size();
      share.left.store(end << 32U | first, std::memory_order_release);
    }
    jobs_.add(1);
    work(0);
    done_.wait_until([goal](std::uint64_t done) { return done == goal; });
  }

 private:
  /// One cache line, since each that passes between cores can cost as much as ten lanes. Only a
  /// worker that has taken an index reads the task, and the job cannot end before it is done.
  struct alignas(64) Share {
    std::atomic<std::uint64_t> left = 0;  // The end in the high half, the next index in the low.
    const void* task = nullptr;
    Invoke invoke = nullptr;
  };

  void serve(std::size_t worker) {
    for (std::uint64_t seen = 0;;) {
      jobs_.wait_until([seen](std::uint64_t jobs) { return jobs != seen; });
      seen = jobs_.value();
      if (stopping_) return;
      work(worker);
    }
  }

  void work(std::size_t worker) {
    for (std::size_t offset = 0; offset < shares_.size(); ++offset) {
      Share& share = shares_[(worker + offset) % shares_.size()];
      std::uint64_t done = 0;
      for (bool more = true; more;) {
        const std::uint64_t left = share.left++;
        const std::uint64_t index = left & UINT32_MAX;
        if (index >= left >> 32U) break;
        share.invoke(share.task, worker, index);
        ++done;
        more = index + 1 < left >> 32U;
      }
      if (done > 0) done_.add(done);
    }
  }

  Counter jobs_;
  Counter done_;
  alignas(64) std::uint64_t given_ = 0;  // Tasks, over all jobs.
  alignas(64) std::vector<Share> shares_;
  std::vector<std::thread> threads_;
  std::atomic<bool> stopping_ = false;
};

ThreadPool::ThreadPool(std::size_t workers) : workers_(workers) {}

ThreadPool::~ThreadPool() { abandon_if_forked(); }

void ThreadPool::share(std::size_t count, const void* task, Invoke invoke) {
  abandon_if_forked();
  if (!crew_) {
    generation_ = fork_generation();
    crew_ = std::make_unique<Crew>(workers_);
  }
  crew_->run(count, task, invoke);
}

void ThreadPool::abandon_if_forked() {
  // The child has the crew's locks but not its threads, so joining them would hang.
  if (crew_ && generation_ != fork_generation()) {
    [[maybe_unused]] const Crew* leaked = crew_.release();
  }
}

}  // namespace envrack::host
