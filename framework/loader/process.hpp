// Runs other programs. No shell is involved, so every word arrives as it was given.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace envrack::host {

struct ProcessOptions {
  /// The child is killed after this long. Zero means never.
  std::chrono::milliseconds timeout{0};
  /// Whether anything on standard output starts the timeout afresh.
  bool output_extends_timeout = false;
  /// If false, the child shares this process's streams. If true, its input is empty.
  bool capture = true;
  /// Polled. Once it is true the child is killed, as at the timeout.
  std::function<bool()> cancelled{};
};

struct ProcessResult {
  enum class End { exited, crashed, timed_out, not_started };

  End end = End::not_started;
  int code = 0;        // The exit status, the signal, or the system's error number.
  std::string ending;  // Such as "exited with status 3" or "crashed (Segmentation fault)".
  std::string output;
  std::string errors;  // The end of standard error.

  bool succeeded() const { return end == End::exited && code == 0; }
};

/// Runs a program to its end. The words are UTF-8, and the first names the program, which is looked
/// for on the PATH if it has no folder. On Ctrl-C it ends the program, and throws Interrupted.
ProcessResult run_process(const std::vector<std::string>& words,
                          const ProcessOptions& options = {});

/// Whether a child has ended, and if so, how. It does not wait. Windows lacks it.
bool reap(int child, ProcessResult& result);

/// Hands this process, with its streams and signals, over to a program. Returns only if that cannot
/// be started, and then says why.
std::string become_process(const std::vector<std::string>& words);

/// A program that is written to and read from as it runs. It shares standard error, and does not
/// get the terminal's Ctrl-C. It is killed with this object.
class PipedProcess {
 public:
  /// Polled while waiting. If it returns true, Interrupted is thrown.
  using Cancelled = std::function<bool()>;

  explicit PipedProcess(const std::vector<std::string>& words);
  PipedProcess(const PipedProcess&) = delete;
  PipedProcess& operator=(const PipedProcess&) = delete;
  ~PipedProcess();

  /// Each moves all the bytes, or returns false if the program is gone.
  bool write(const void* bytes, std::size_t size, const Cancelled& cancelled);
  bool read(void* bytes, std::size_t size, const Cancelled& cancelled);
  /// Once it is gone: as ProcessResult::ending.
  std::string ending();
  /// False after a fork, in the copy. That leaves the program alone.
  bool is_ours() const;

 private:
  struct Handles;

  std::unique_ptr<Handles> handles_;
  ProcessResult result_;
};

}  // namespace envrack::host
