#include "core/file_lock.hpp"

#ifdef _WIN32
#include <windows.h>
#else
#include <cerrno>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#endif

namespace envrack::host {

#ifdef _WIN32

FileLock::FileLock(const std::filesystem::path& file) {
  constexpr DWORD share_all = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
  const HANDLE handle = CreateFileW(file.c_str(), GENERIC_READ, share_all, nullptr, OPEN_EXISTING,
                                    FILE_ATTRIBUTE_NORMAL, nullptr);
  handle_ = reinterpret_cast<std::intptr_t>(handle);
  OVERLAPPED place{};
  place.OffsetHigh = 0x7FFFFFFF;  // A locked byte cannot be written, so it lies past any end.
  held_ = handle != INVALID_HANDLE_VALUE &&
          LockFileEx(handle, LOCKFILE_EXCLUSIVE_LOCK | LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0, &place);
  lost_ =
      !held_ && (GetLastError() == ERROR_LOCK_VIOLATION || GetLastError() == ERROR_FILE_NOT_FOUND);
}

FileLock::~FileLock() {
  if (handle_ != -1) CloseHandle(reinterpret_cast<HANDLE>(handle_));
}

#else

FileLock::FileLock(const std::filesystem::path& file)
    : handle_(open(file.c_str(), O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC)) {
  const auto descriptor = static_cast<int>(handle_);
  struct stat status {};
  if (descriptor < 0 || flock(descriptor, LOCK_EX | LOCK_NB) != 0) {
    lost_ = errno == EWOULDBLOCK || errno == ENOENT;
  } else if (fstat(descriptor, &status) == 0) {
    held_ = status.st_nlink > 0;
    lost_ = !held_;
  }
}

FileLock::~FileLock() {
  if (handle_ != -1) close(static_cast<int>(handle_));
}

#endif

}  // namespace envrack::host
