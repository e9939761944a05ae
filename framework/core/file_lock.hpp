// Marks a file as in use. The system drops the mark when the process ends, however it ends.
#pragma once

#include <cstdint>
#include <filesystem>

namespace envrack::host {

/// It never waits, and hinders nothing but another lock.
class FileLock {
 public:
  explicit FileLock(const std::filesystem::path& file);
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock();

  bool is_held() const { return held_; }
  /// Another has it, or has removed the file. Where the file system has no locks, neither is true.
  bool is_lost() const { return lost_; }

 private:
  std::intptr_t handle_ = -1;
  bool held_ = false;
  bool lost_ = false;
};

}  // namespace envrack::host
