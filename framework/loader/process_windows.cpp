#include <windows.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <system_error>
#include <utility>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/hash.hpp"
#include "core/interrupt.hpp"
#include "loader/process.hpp"

namespace envrack::host {
namespace {

using Clock = std::chrono::steady_clock;
using End = ProcessResult::End;

constexpr std::size_t errors_kept = 1 << 16;

/// Quotes each word so that the C runtime's parser gives it back.
std::wstring command_line(const std::vector<std::string>& words) {
  std::wstring line;
  for (const std::string& word : words) {
    line += line.empty() ? L"\"" : L" \"";
    std::size_t backslashes = 0;
    for (const wchar_t letter : from_utf8(word).wstring()) {
      if (letter == L'"') line.append(backslashes + 1, L'\\');
      backslashes = letter == L'\\' ? backslashes + 1 : 0;
      line += letter;
    }
    line.append(backslashes, L'\\') += L'"';
  }
  return line;
}

class Pipe {
 public:
  Pipe() {
    if (CreatePipe(&reader_, &writer_, nullptr, 1 << 20) == 0) {
      throw Failure("cannot make a pipe for a child process");
    }
  }
  Pipe(const Pipe&) = delete;
  Pipe& operator=(const Pipe&) = delete;
  ~Pipe() {
    if (reader_ != nullptr) CloseHandle(reader_);
    if (writer_ != nullptr) CloseHandle(writer_);
  }

  HANDLE reader() const { return reader_; }
  HANDLE writer() const { return writer_; }
  void close_reader() { CloseHandle(std::exchange(reader_, nullptr)); }
  void close_writer() { CloseHandle(std::exchange(writer_, nullptr)); }

  /// Appends what is waiting, and says whether there was any.
  bool read_into(std::string& text) const {
    DWORD size = 0;
    if (PeekNamedPipe(reader_, nullptr, 0, nullptr, &size, nullptr) == 0 || size == 0) return false;
    std::string chunk(size, '\0');
    if (ReadFile(reader_, chunk.data(), size, &size, nullptr) == 0) return false;
    text.append(chunk, 0, size);
    return true;
  }

 private:
  HANDLE reader_ = nullptr;
  HANDLE writer_ = nullptr;
};

HANDLE inheritable(HANDLE handle) {
  SetHandleInformation(handle, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
  return handle;
}

void record_end(HANDLE child, ProcessResult& result) {
  DWORD status = 0;
  GetExitCodeProcess(child, &status);
  const bool is_exception = status >= 0x80000000U && status < 0xD0000000U;
  result.end = is_exception ? End::crashed : End::exited;
  result.code = static_cast<int>(status);
  result.ending = is_exception ? "crashed (exception 0x" + to_hex(status).substr(8) + ")"
                               : "exited with status " + std::to_string(result.code);
}

}  // namespace

ProcessResult run_process(const std::vector<std::string>& words, const ProcessOptions& options) {
  Pipe input;
  Pipe output;
  Pipe errors;
  input.close_writer();
  STARTUPINFOW startup{};
  startup.cb = sizeof startup;
  if (options.capture) {
    startup.dwFlags = STARTF_USESTDHANDLES;
    startup.hStdInput = inheritable(input.reader());
    startup.hStdOutput = inheritable(output.writer());
    startup.hStdError = inheritable(errors.writer());
  }
  ProcessResult result;
  PROCESS_INFORMATION child{};
  std::wstring line = command_line(words);
  if (CreateProcessW(nullptr, line.data(), nullptr, nullptr, TRUE, 0, nullptr, nullptr, &startup,
                     &child) == 0) {
    result.code = static_cast<int>(GetLastError());
    result.ending = "could not be started (" + std::system_category().message(result.code) + ")";
    return result;
  }

  Clock::time_point deadline = Clock::now() + options.timeout;
  for (bool ended = false; !ended;) {
    ended = WaitForSingleObject(child.hProcess, 5) != WAIT_TIMEOUT;
    if (output.read_into(result.output) && options.output_extends_timeout) {
      deadline = Clock::now() + options.timeout;
    }
    errors.read_into(result.errors);
    if (result.errors.size() > errors_kept) {
      result.errors.erase(0, result.errors.size() - errors_kept);
    }
    if (ended) {
      record_end(child.hProcess, result);
    } else if (interrupted() || (options.cancelled && options.cancelled()) ||
               (options.timeout.count() > 0 && Clock::now() > deadline)) {
      TerminateProcess(child.hProcess, 1);
      WaitForSingleObject(child.hProcess, INFINITE);
      result.end = End::timed_out;
      result.ending = "did not finish in time";
      ended = true;
    }
  }
  CloseHandle(child.hThread);
  CloseHandle(child.hProcess);
  throw_if_interrupted();
  return result;
}

std::string become_process(const std::vector<std::string>& words) {
  std::fflush(nullptr);
  const ProcessResult result = run_process(words, {.capture = false});
  if (result.end == End::not_started) return std::system_category().message(result.code);
  std::exit(result.code);
}

struct PipedProcess::Handles {
  Pipe input;
  Pipe output;
  HANDLE child = nullptr;
};

PipedProcess::PipedProcess(const std::vector<std::string>& words)
    : handles_(std::make_unique<Handles>()) {
  STARTUPINFOW startup{};
  startup.cb = sizeof startup;
  startup.dwFlags = STARTF_USESTDHANDLES;
  startup.hStdInput = inheritable(handles_->input.reader());
  startup.hStdOutput = inheritable(handles_->output.writer());
  startup.hStdError = inheritable(GetStdHandle(STD_ERROR_HANDLE));
  PROCESS_INFORMATION child{};
  std::wstring line = command_line(words);
  if (CreateProcessW(nullptr, line.data(), nullptr, nullptr, TRUE, CREATE_NEW_PROCESS_GROUP,
                     nullptr, nullptr, &startup, &child) != 0) {
    CloseHandle(child.hThread);
    handles_->child = child.hProcess;
  } else {
    const auto error = static_cast<int>(GetLastError());
    result_.ending = "could not be started (" + std::system_category().message(error) + ")";
  }
  handles_->input.close_reader();
  handles_->output.close_writer();
}

PipedProcess::~PipedProcess() {
  if (handles_->child == nullptr) return;
  TerminateProcess(handles_->child, 1);
  WaitForSingleObject(handles_->child, INFINITE);
  CloseHandle(handles_->child);
}

bool PipedProcess::write(const void* bytes, std::size_t size, const Cancelled& cancelled) {
  for (std::size_t done = 0; done < size;) {
    if (cancelled()) throw Interrupted("interrupted");
    auto piece = static_cast<DWORD>(std::min<std::size_t>(size - done, 1 << 20));
    const char* const from = static_cast<const char*>(bytes) + done;
    if (WriteFile(handles_->input.writer(), from, piece, &piece, nullptr) == 0) return false;
    done += piece;
  }
  return true;
}

bool PipedProcess::read(void* bytes, std::size_t size, const Cancelled& cancelled) {
  for (std::size_t done = 0; done < size;) {
    const HANDLE pipe = handles_->output.reader();
    DWORD piece = 0;
    if (PeekNamedPipe(pipe, nullptr, 0, nullptr, &piece, nullptr) == 0) return false;
    if (piece == 0) {
      if (cancelled()) throw Interrupted("interrupted");
      Sleep(1);
      continue;
    }
    piece = static_cast<DWORD>(std::min<std::size_t>(size - done, piece));
    if (ReadFile(pipe, static_cast<char*>(bytes) + done, piece, &piece, nullptr) == 0) return false;
    done += piece;
  }
  return true;
}

std::string PipedProcess::ending() {
  if (handles_->child == nullptr) return result_.ending;
  if (WaitForSingleObject(handles_->child, 2000) == WAIT_TIMEOUT) return "stopped answering";
  record_end(handles_->child, result_);
  return result_.ending;
}

bool PipedProcess::is_ours() const { return true; }

}  // namespace envrack::host
