// A copy of this process, in which code may crash or hang without harm. Only Linux has one: on
// other systems, the constructors below throw.
#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>

namespace envrack::host {

#ifdef __linux__
inline constexpr bool can_fork = true;
#else
inline constexpr bool can_fork = false;
#endif

/// Zeroed memory that the next child shares. Pages that are never touched cost nothing.
class SharedPages {
 public:
  explicit SharedPages(std::size_t bytes);
  SharedPages(const SharedPages&) = delete;
  SharedPages& operator=(const SharedPages&) = delete;
  ~SharedPages();

  static std::size_t page_size();
  std::byte* data() const { return data_; }
  /// Keeps it from any later child.
  void stop_sharing() const;
  /// For this process alone. The offsets are multiples of the page size.
  void forbid_writes(std::size_t begin, std::size_t end) const;

 private:
  std::byte* data_ = nullptr;
  std::size_t bytes_;
  std::uint64_t generation_;
};

/// Sleeps while a counter in shared pages has that value, and at most `limit` unless that is zero.
void sleep_while(const std::atomic<std::uint32_t>& counter, std::uint32_t value,
                 std::chrono::nanoseconds limit = {});
void wake_sleeper(const std::atomic<std::uint32_t>& counter);

/// The child has none of this process's sockets and pipes, ignores Ctrl-C, and dies with its
/// parent.
class ForkedChild {
 public:
  enum class Streams {
    shared,  // It writes to this process's streams and open files.
    kept     // What it prints is kept, and it cannot write to those files.
  };

  /// Runs `work` in the child, which ends when that returns.
  ForkedChild(Streams output, const std::function<void()>& work);
  ForkedChild(const ForkedChild&) = delete;
  ForkedChild& operator=(const ForkedChild&) = delete;
  ~ForkedChild();

  /// Empty while it runs, and then such as "crashed (Segmentation fault)".
  const std::string& ending();
  void kill();
  /// False in a later fork of this process, whose child it is not.
  bool is_ours() const;
  /// The end of the output that was kept. Ask often, or a child that prints much will block.
  const std::string& last_words();

 private:
  void start(Streams output, const std::function<void()>& work);

  int id_ = 0;
  int output_ = -1;
  std::uint64_t generation_;
  std::string ending_;
  std::string last_words_;
};

/// Counts only time in which this process ran, so that Ctrl-Z or a debugger makes no hang.
class Watchdog {
 public:
  explicit Watchdog(std::chrono::nanoseconds limit) : limit_(limit) {}

  /// Ask at least every 50 ms.
  bool has_expired();
  std::chrono::nanoseconds waited() const { return waited_; }
  /// "did not finish within 10s (guard.timeout)"
  std::string verdict() const;

 private:
  std::chrono::nanoseconds limit_;
  std::chrono::nanoseconds waited_{};
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
};

}  // namespace envrack::host
