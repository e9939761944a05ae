#include "runtime/guard/forked_child.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <new>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include <envrack/kit/text.hpp>
#include <envrack/kit/time.hpp>

#include "core/error.hpp"
#include "core/fork.hpp"
#include "loader/child_side.hpp"
#include "loader/process.hpp"

#ifdef __linux__
#include <dlfcn.h>
#include <link.h>
#include <linux/futex.h>
#include <malloc.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#endif

namespace envrack::host {

bool Watchdog::has_expired() {
  const auto now = std::chrono::steady_clock::now();
  waited_ += std::min<std::chrono::nanoseconds>(now - last_, std::chrono::milliseconds(250));
  last_ = now;
  return waited_ > limit_;
}

std::string Watchdog::verdict() const {
  return kit::concat("did not finish within ", kit::format_duration(limit_.count()),
                     " (guard.timeout)");
}

bool ForkedChild::is_ours() const { return generation_ == fork_generation(); }

#ifdef __linux__

namespace {

[[noreturn]] void refuse_child(int error) {
  throw Failure(kit::concat(
      "a process to guard a plugin could not be started: ", std::generic_category().message(error),
      "; free some memory, or set ", "guard.trial to false and isolate nothing"));
}

/// A description of its own, so that the child neither moves the parent's offset nor holds its
/// lock. Gives -1 for a file that the child should not have.
int open_again(int descriptor, bool may_write) {
  int flags = fcntl(descriptor, F_GETFL) & (O_ACCMODE | O_APPEND);
  if ((flags & O_ACCMODE) == O_WRONLY) {
    if (!may_write) return -1;
    flags |= O_APPEND;  // A later child must not write over an earlier one's log.
  }
  const int own =
      open(kit::concat("/proc/self/fd/", descriptor).c_str(), may_write ? flags : O_RDONLY);
  if (own >= 0) lseek(own, lseek(descriptor, 0, SEEK_CUR), SEEK_SET);
  return own;
}

void part_from_descriptors(ForkedChild::Streams output) {
  std::vector<int> inherited;
  std::error_code no_proc;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", no_proc)) {
    inherited.push_back(std::stoi(entry.path().filename().string()));
  }
  // They are replaced and not closed, since code that still uses one must not meet another file.
  const int nothing = open("/dev/null", O_RDWR);
  dup2(nothing, STDIN_FILENO);
  for (const int descriptor : inherited) {
    struct stat file {};
    if (descriptor <= STDERR_FILENO || fstat(descriptor, &file) != 0) continue;
    if (S_ISSOCK(file.st_mode) || S_ISFIFO(file.st_mode)) dup2(nothing, descriptor);
    if (!S_ISREG(file.st_mode)) continue;
    const int own = open_again(descriptor, output == ForkedChild::Streams::shared);
    dup2(own >= 0 ? own : nothing, descriptor);
    if (own >= 0) close(own);
  }
}

/// Takes each lock of the C library in turn. It never returns if another thread held one at the
/// fork.
void try_library_locks() {
#if defined(__GLIBC__) && (__GLIBC__ > 2 || __GLIBC_MINOR__ >= 33)
  mallinfo2();
#endif
  Dl_info unused;
  dladdr(&unused, &unused);
  dl_iterate_phdr([](dl_phdr_info*, std::size_t, void*) { return 1; }, nullptr);
  std::fflush(stdout);
  std::fflush(stderr);
}

/// If memory runs out, the kernel then ends the child and not the run.
void volunteer_for_memory() { std::ofstream("/proc/self/oom_score_adj") << 1000; }

enum ChildProgress : std::uint32_t { stalled, running, abandoned };

pid_t parent_process = 0;

void die_with_parent() {
  // The signal also comes when only the thread that forked has ended.
  struct sigaction action {};
  action.sa_handler = [](int) {
    if (getppid() != parent_process) _exit(1);
  };
  action.sa_flags = SA_RESTART;
  sigaction(SIGRTMAX - 1, &action, nullptr);
  prctl(PR_SET_PDEATHSIG, SIGRTMAX - 1);
  action.sa_handler(0);
}

void become_child(pid_t parent, ForkedChild::Streams output, int kept_output) {
  for (const int crash : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT}) std::signal(crash, SIG_DFL);
  for (const int stop : {SIGINT, SIGTERM, SIGHUP}) std::signal(stop, SIG_IGN);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  end_quietly();
  parent_process = parent;
  die_with_parent();
  try_library_locks();
  if (kept_output >= 0) {
    dup2(kept_output, STDOUT_FILENO);
    dup2(kept_output, STDERR_FILENO);
  }
  part_from_descriptors(output);
  volunteer_for_memory();
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  // A plugin that calls exit() must not run the parent's exit handlers.
#ifdef __GLIBC__
  on_exit([](int status, void*) { _exit(status); }, nullptr);
#else
  std::atexit([] { _exit(1); });
#endif
}

long futex(const std::atomic<std::uint32_t>& counter, int operation, std::uint32_t value,
           const timespec* limit) {
  return syscall(SYS_futex, &counter, operation, value, limit, nullptr, 0);
}

}  // namespace

SharedPages::SharedPages(std::size_t bytes) : bytes_(bytes), generation_(fork_generation()) {
  void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                     MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages == MAP_FAILED) refuse_child(errno);
  data_ = static_cast<std::byte*>(pages);
}

SharedPages::~SharedPages() {
  // A later fork lacks the pages, and may have put others at their address.
  if (generation_ == fork_generation()) munmap(data_, bytes_);
}

std::size_t SharedPages::page_size() { return static_cast<std::size_t>(sysconf(_SC_PAGESIZE)); }

void SharedPages::stop_sharing() const { madvise(data_, bytes_, MADV_DONTFORK); }

void SharedPages::forbid_writes(std::size_t begin, std::size_t end) const {
  mprotect(data_ + begin, end - begin, PROT_READ);
}

void sleep_while(const std::atomic<std::uint32_t>& counter, std::uint32_t value,
                 std::chrono::nanoseconds limit) {
  const timespec span{limit.count() / kit::second, limit.count() % kit::second};
  futex(counter, FUTEX_WAIT, value, limit.count() > 0 ? &span : nullptr);
}

void wake_sleeper(const std::atomic<std::uint32_t>& counter) {
  futex(counter, FUTEX_WAKE, 1, nullptr);
}

ForkedChild::ForkedChild(Streams output, const std::function<void()>& work)
    : generation_(fork_generation()) {
  const SharedPages pages(sizeof(std::atomic<std::uint32_t>));
  auto& progress = *new (pages.data()) std::atomic<std::uint32_t>(stalled);
  const auto announced_work = [&] {
    // The parent may just have given this child up.
    if (progress.exchange(running) == abandoned) return;
    wake_sleeper(progress);
    work();
  };
  // A child that met a lock which was taken at the fork stalls before its work, and is replaced.
  for (std::chrono::milliseconds patience(250); patience.count() <= 16'000; patience *= 2) {
    progress = stalled;
    start(output, announced_work);
    Watchdog watchdog(patience);
    while (progress == stalled && !watchdog.has_expired()) {
      sleep_while(progress, stalled, std::chrono::milliseconds(10));
    }
    if (progress.exchange(abandoned) == running) return;
    kill();
    ending_.clear();
    if (output_ >= 0) close(std::exchange(output_, -1));
  }
  refuse_child(ETIMEDOUT);
}

void ForkedChild::start(Streams output, const std::function<void()>& work) {
  std::array ends{-1, -1};
  if (output == Streams::kept && pipe2(ends.data(), O_CLOEXEC) != 0) refuse_child(errno);
  // Or the child would write what is buffered a second time. Not every stream: another thread may
  // hold one for ever, as while it reads standard input.
  std::fflush(stdout);
  const pid_t parent = getpid();
  id_ = fork_unannounced();
  if (id_ == 0) {
    try {
      become_child(parent, output, ends[1]);
      work();
    } catch (...) {
      _exit(1);
    }
    _exit(0);
  }
  const int error = errno;
  output_ = ends[0];
  if (output_ >= 0) {
    close(ends[1]);
    fcntl(output_, F_SETFL, O_NONBLOCK);
  }
  if (id_ > 0) return;
  if (output_ >= 0) close(output_);
  refuse_child(error);
}

ForkedChild::~ForkedChild() {
  if (is_ours()) kill();
  if (output_ >= 0) close(output_);
}

const std::string& ForkedChild::ending() {
  ProcessResult result;
  if (ending_.empty() && reap(id_, result)) ending_ = result.ending;
  return ending_;
}

void ForkedChild::kill() {
  if (ending().empty()) ::kill(id_, SIGKILL);
  while (ending().empty()) std::this_thread::sleep_for(std::chrono::microseconds(100));
}

const std::string& ForkedChild::last_words() {
  constexpr std::size_t longest = 600;
  std::array<char, std::size_t{1} << 16U> block{};
  const ssize_t size = output_ >= 0 ? read(output_, block.data(), block.size()) : 0;
  if (size > 0) last_words_.append(block.data(), static_cast<std::size_t>(size));
  if (last_words_.size() > longest) last_words_.erase(0, last_words_.size() - longest);
  return last_words_;
}

#else

SharedPages::SharedPages(std::size_t bytes) : bytes_(bytes), generation_(0) {
  throw Failure("only Linux can run a plugin in a copy of the process");
}
SharedPages::~SharedPages() = default;
std::size_t SharedPages::page_size() { return 1; }
void SharedPages::stop_sharing() const {}
void SharedPages::forbid_writes(std::size_t, std::size_t) const {}
void sleep_while(const std::atomic<std::uint32_t>&, std::uint32_t, std::chrono::nanoseconds) {}
void wake_sleeper(const std::atomic<std::uint32_t>&) {}
ForkedChild::ForkedChild(Streams, const std::function<void()>&) : generation_(0) { SharedPages(0); }
ForkedChild::~ForkedChild() = default;
const std::string& ForkedChild::ending() { return ending_; }
void ForkedChild::kill() {}
const std::string& ForkedChild::last_words() { return last_words_; }

#endif

}  // namespace envrack::host
