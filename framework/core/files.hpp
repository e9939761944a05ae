// Reading whole files, and writing them so that none is ever left half written.
#pragma once

#include <atomic>
#include <cstdio>
#include <filesystem>
#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>

#include "core/drafts.hpp"
#include "core/file_lock.hpp"
#include "core/fork.hpp"

namespace envrack::host {

std::string to_utf8(const std::filesystem::path& path);
std::filesystem::path from_utf8(std::string_view text);

/// Throws an InputError if the file cannot be read or is larger than `limit` bytes.
std::string read_file(const std::filesystem::path& path, std::size_t limit);

/// Fewer where the file ends.
std::string read_up_to(std::istream& file, std::size_t bytes);

/// Waits until what was written to the file would survive a power cut. False if it fails.
bool flush_to_disk(const std::filesystem::path& path);

/// Writes beside the target, and replaces it only on commit(). Without a commit nothing remains.
/// A target that is no regular file, such as a pipe, is written directly.
class OutputFile {
 public:
  /// Throws an InputError if the place cannot be written, or the target is read-only.
  explicit OutputFile(std::filesystem::path target, Leftover leftover = Leftover::rubbish);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view bytes);
  /// After it, draft() holds all that was written.
  void flush();
  /// Finishes writing, so that commit() can hardly fail.
  void close();
  void commit() { commit(target_); }
  /// Under another name in the same folder.
  void commit(const std::filesystem::path& target);
  const std::filesystem::path& target() const { return target_; }
  const std::filesystem::path& draft() const { return draft_; }
  bool has_failed() const { return has_failed_; }
  /// False if the bytes go straight to a pipe or a device.
  bool is_file() const { return !draft_.empty(); }
  bool is_standard_output() const { return is_standard_output_; }

  /// Makes abandon_drafts() keep it under this name, as far as some write() got.
  void keep_if_abandoned(const std::filesystem::path& name);
  /// For a signal handler that is about to end the process. It removes the drafts, or keeps them
  /// and says so. `between_writes` promises that no file is in use, so that none loses its end.
  static void abandon_drafts(bool between_writes);

 private:
  void open_draft(Leftover leftover);
  void put(std::string_view bytes);
  void put_pending();
  void abandon(bool between_writes) const;
  [[noreturn]] void fail(const std::string& reason);

  std::filesystem::path target_;
  std::filesystem::path draft_;
  std::FILE* file_ = nullptr;
  std::optional<FileLock> lock_;  // Of the draft, so that no other process sweeps it.
  std::string pending_;           // A draft's buffer, which a signal handler can write out.
  std::atomic<bool> holds_bytes_ = false;
  std::filesystem::path abandoned_name_;
  std::string abandoned_notice_;
  std::uint64_t generation_ = fork_generation();  // A forked child leaves the draft alone.
  bool replaces_ = false;
  bool has_failed_ = false;
  bool is_standard_output_ = false;
};

}  // namespace envrack::host
