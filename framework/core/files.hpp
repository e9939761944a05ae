// Reading whole files, and writing them so that none is ever left half written.
#pragma once

#include <cstdio>
#include <filesystem>
#include <string>
#include <string_view>

namespace envrack::host {

std::string to_utf8(const std::filesystem::path& path);
std::filesystem::path from_utf8(std::string_view text);

/// Throws an InputError if the file cannot be read or is larger than `limit` bytes.
std::string read_file(const std::filesystem::path& path, std::size_t limit);

/// Writes beside the target, and replaces it only on commit(). Without a commit nothing remains.
/// A target that is no regular file, such as a pipe, is written directly.
class OutputFile {
 public:
  /// Throws an InputError if the place cannot be written, or the target is read-only.
  explicit OutputFile(std::filesystem::path target);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view bytes);
  /// Finishes writing, so that commit() can hardly fail.
  void close();
  void commit() { commit(target_); }
  /// Under another name in the same folder.
  void commit(const std::filesystem::path& target);
  const std::filesystem::path& target() const { return target_; }
  /// False if the bytes go straight to a pipe or a device.
  bool is_file() const { return !draft_.empty(); }
  bool is_standard_output() const { return is_standard_output_; }

  /// For a signal handler that is about to end the process.
  static void remove_drafts();

 private:
  [[noreturn]] void fail(const std::string& reason) const;

  std::filesystem::path target_;
  std::filesystem::path draft_;
  std::FILE* file_ = nullptr;
  bool replaces_ = false;
  bool is_standard_output_ = false;
};

}  // namespace envrack::host
