// A library is loaded from a copy, so that its file can be rebuilt while the old code runs.
#pragma once

#include <filesystem>
#include <memory>
#include <string_view>

namespace envrack::host {

/// Lives in a temporary folder of its own, whose name is never used again. The folder goes when
/// this object does or at exit, whichever is first, but never with a forked child. If the process
/// is killed, the next one to make a copy removes it.
class PrivateCopy {
 public:
  /// `original` is the canonical path that the bytes came from. Throws a Failure that does not name
  /// it if the temporary folder is unusable.
  PrivateCopy(const std::filesystem::path& original, std::string_view bytes);
  PrivateCopy(const PrivateCopy&) = delete;
  PrivateCopy& operator=(const PrivateCopy&) = delete;
  ~PrivateCopy();

  const std::filesystem::path& file() const { return file_; }

  /// Removes the copies of processes that were killed.
  static void sweep_abandoned();

  class Folder;

 private:
  std::unique_ptr<Folder> folder_;
  std::filesystem::path file_;
};

}  // namespace envrack::host
