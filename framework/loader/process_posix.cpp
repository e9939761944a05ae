#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <system_error>
#include <thread>
#include <utility>

#include "core/error.hpp"
#include "core/interrupt.hpp"
#include "loader/process.hpp"

extern char** environ;

namespace envrack::host {
namespace {

using Clock = std::chrono::steady_clock;
using End = ProcessResult::End;

constexpr std::size_t errors_kept = 1 << 16;

std::string system_message(int number) { return std::generic_category().message(number); }

std::vector<char*> c_words(const std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

class Pipe {
 public:
  Pipe() = default;
  Pipe(const Pipe&) = delete;
  Pipe& operator=(const Pipe&) = delete;
  ~Pipe() {
    close_end(0);
    close_end(1);
  }

  void open() {
#ifdef __APPLE__
    const bool made = pipe(ends_.data()) == 0;
    for (const int end : ends_) fcntl(end, F_SETFD, FD_CLOEXEC);
#else
    const bool made = pipe2(ends_.data(), O_CLOEXEC) == 0;
#endif
    if (!made) throw Failure("cannot start a child process (" + system_message(errno) + ")");
    fcntl(reader(), F_SETFL, O_NONBLOCK);
  }

  int reader() const { return ends_[0]; }
  int writer() const { return ends_[1]; }
  void close_writer() { close_end(1); }

  /// Appends what is waiting, and says whether there was any.
  bool read_into(std::string& text) {
    if (reader() < 0) return false;
    std::array<char, 1 << 16> chunk;
    const ssize_t size = read(reader(), chunk.data(), chunk.size());
    if (size == 0) close_end(0);
    if (size > 0) text.append(chunk.data(), static_cast<std::size_t>(size));
    return size > 0;
  }

 private:
  void close_end(std::size_t end) {
    if (ends_[end] >= 0) close(std::exchange(ends_[end], -1));
  }

  std::array<int, 2> ends_{-1, -1};
};

/// Returns 0 or an error number. Spawning, unlike forking, is as quick from a large process.
int spawn(pid_t& child, const std::vector<std::string>& words, const Pipe& output,
          const Pipe& errors) {
  const std::vector<char*> pointers = c_words(words);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (output.writer() >= 0) {
    posix_spawn_file_actions_adddup2(&actions, output.writer(), STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, errors.writer(), STDERR_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  }
  const int error = posix_spawnp(&child, pointers[0], &actions, nullptr, pointers.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

}  // namespace

bool reap(int child, ProcessResult& result) {
  int status = 0;
  const pid_t found = waitpid(child, &status, WNOHANG);
  if (found == 0) return false;
  if (found < 0) {  // The system discards the status when SIGCHLD is ignored.
    result.end = End::exited;
    result.code = -1;
    result.ending = "ended with an unknown status";
  } else if (WIFSIGNALED(status)) {
    result.end = End::crashed;
    result.code = WTERMSIG(status);
    result.ending = std::string("crashed (") + strsignal(result.code) + ")";
  } else {
    result.end = End::exited;
    result.code = WEXITSTATUS(status);
    result.ending = "exited with status " + std::to_string(result.code);
  }
  return true;
}

ProcessResult run_process(const std::vector<std::string>& words, const ProcessOptions& options) {
  ProcessResult result;
  Pipe output;
  Pipe errors;
  if (options.capture) {
    output.open();
    errors.open();
  }
  pid_t child = 0;
  result.code = spawn(child, words, output, errors);
  if (result.code != 0) {
    result.ending = "could not be started (" + system_message(result.code) + ")";
    return result;
  }
  output.close_writer();
  errors.close_writer();

  // The child's end decides, and not the pipes': a grandchild may hold those open.
  Clock::time_point deadline = Clock::now() + options.timeout;
  std::chrono::microseconds pause(50);
  while (!reap(child, result)) {
    if (output.reader() >= 0 || errors.reader() >= 0) {
      std::array<pollfd, 2> waits{{{output.reader(), POLLIN, 0}, {errors.reader(), POLLIN, 0}}};
      poll(waits.data(), waits.size(), 20);
    } else {
      std::this_thread::sleep_for(pause);
      pause = std::min(pause * 2, std::chrono::microseconds(20'000));
    }
    if (output.read_into(result.output) && options.output_extends_timeout) {
      deadline = Clock::now() + options.timeout;
    }
    errors.read_into(result.errors);
    if (result.errors.size() > errors_kept) {
      result.errors.erase(0, result.errors.size() - errors_kept);
    }
    if (interrupted() || (options.cancelled && options.cancelled()) ||
        (options.timeout.count() > 0 && Clock::now() > deadline)) {
      kill(child, SIGKILL);
      while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) continue;
      result.end = End::timed_out;
      result.ending = "did not finish in time";
      break;
    }
  }
  throw_if_interrupted();
  // Sixteen reads empty the largest pipe.
  for (int reads = 0; reads < 16; ++reads) {
    output.read_into(result.output);
    errors.read_into(result.errors);
  }
  return result;
}

std::string become_process(const std::vector<std::string>& words) {
  const std::vector<char*> pointers = c_words(words);
  std::fflush(nullptr);
  execvp(pointers[0], pointers.data());
  return system_message(errno);
}

/// A socket, since writing to a pipe whose reader has died would raise SIGPIPE.
struct PipedProcess::Handles {
  /// Repeats `step`, which is send or recv, until `size` bytes have moved.
  template <class Step>
  bool move(std::size_t size, short event, const Cancelled& cancelled, const Step& step) const {
    for (std::size_t done = 0; done < size;) {
      const ssize_t moved = step(done);
      if (moved == 0 || (moved < 0 && errno != EAGAIN && errno != EINTR)) return false;
      if (moved > 0) {
        done += static_cast<std::size_t>(moved);
        continue;
      }
      if (cancelled()) throw Interrupted("interrupted");
      pollfd wait{socket, event, 0};
      poll(&wait, 1, 20);
    }
    return true;
  }

  int socket = -1;
  pid_t child = 0;  // 0 once it has ended.
  pid_t parent = getpid();
};

PipedProcess::PipedProcess(const std::vector<std::string>& words)
    : handles_(std::make_unique<Handles>()) {
  const std::vector<char*> pointers = c_words(words);
  std::array<int, 2> ends{};
#ifdef __APPLE__
  const bool made = socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) == 0;
  for (const int end : ends) fcntl(end, F_SETFD, FD_CLOEXEC);
#else
  const bool made = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0;
#endif
  if (!made) throw Failure("cannot start a child process (" + system_message(errno) + ")");
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  posix_spawnattr_t own_group;
  posix_spawnattr_init(&own_group);
  posix_spawnattr_setflags(&own_group, POSIX_SPAWN_SETPGROUP);
  const int error =
      posix_spawnp(&handles_->child, pointers[0], &actions, &own_group, pointers.data(), environ);
  posix_spawnattr_destroy(&own_group);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  handles_->socket = ends[0];
  if (error == 0) return;
  handles_->child = 0;
  result_.ending = "could not be started (" + system_message(error) + ")";
}

PipedProcess::~PipedProcess() {
  close(handles_->socket);
  if (handles_->child == 0 || !is_ours()) return;
  kill(handles_->child, SIGKILL);
  while (waitpid(handles_->child, nullptr, 0) < 0 && errno == EINTR) continue;
}

bool PipedProcess::write(const void* bytes, std::size_t size, const Cancelled& cancelled) {
  return handles_->move(size, POLLOUT, cancelled, [&](std::size_t done) {
    return send(handles_->socket, static_cast<const char*>(bytes) + done, size - done,
                MSG_DONTWAIT | MSG_NOSIGNAL);
  });
}

bool PipedProcess::read(void* bytes, std::size_t size, const Cancelled& cancelled) {
  return handles_->move(size, POLLIN, cancelled, [&](std::size_t done) {
    return recv(handles_->socket, static_cast<char*>(bytes) + done, size - done, MSG_DONTWAIT);
  });
}

std::string PipedProcess::ending() {
  // Its streams close a little before it ends.
  for (int tries = 0; handles_->child != 0 && tries < 400; ++tries) {
    if (reap(handles_->child, result_)) handles_->child = 0;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  return handles_->child == 0 ? result_.ending : "stopped answering";
}

bool PipedProcess::is_ours() const { return getpid() == handles_->parent; }

}  // namespace envrack::host
