#include "loader/private_copy.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <mutex>
#include <random>
#include <set>

#ifdef _WIN32
#include <windows.h>
#else
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>
#endif

#include <envrack/kit/text.hpp>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/hash.hpp"
#include "loader/image.hpp"
#include "loader/search.hpp"

namespace envrack::host {
namespace {

namespace fs = std::filesystem;
using kit::concat;

constexpr std::string_view folder_prefix = "envrack-plugin-";
constexpr std::size_t folder_digits = 16;

// A folder in use is locked. The system drops the lock when the process ends, however it ends.
#ifdef _WIN32

constexpr const char* temporary_variable = "TMP";
using Lock = HANDLE;
const Lock no_lock = INVALID_HANDLE_VALUE;

std::int64_t process_id() { return GetCurrentProcessId(); }
bool make_folder(const fs::path& folder) { return fs::create_directory(folder); }
void unlock(Lock lock) { CloseHandle(lock); }
void require_executable(const fs::path& /*folder*/) {}

Lock try_lock(const fs::path& folder) {
  return CreateFileW((folder / "lock").c_str(), GENERIC_WRITE, 0, nullptr, OPEN_ALWAYS,
                     FILE_ATTRIBUTE_NORMAL, nullptr);
}

void remove_and_unlock(const fs::path& folder, Lock lock) {
  std::error_code ignored;
  unlock(lock);  // An open file cannot be removed.
  fs::remove_all(folder, ignored);
}

#else

constexpr const char* temporary_variable = "TMPDIR";
using Lock = int;
constexpr Lock no_lock = -1;

std::int64_t process_id() { return getpid(); }
void unlock(Lock lock) { close(lock); }

bool make_folder(const fs::path& folder) {
  if (mkdir(folder.c_str(), S_IRWXU) == 0) return true;
  if (errno == EEXIST) return false;
  throw std::system_error(errno, std::generic_category(), to_utf8(folder.parent_path()));
}

Lock try_lock(const fs::path& folder) {
  const Lock lock =
      open((folder / "lock").c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
  if (lock < 0) return no_lock;
  // No links are left if another process swept the folder just before it was locked.
  struct stat status {};
  if (flock(lock, LOCK_EX | LOCK_NB) == 0 && fstat(lock, &status) == 0 && status.st_nlink > 0) {
    return lock;
  }
  unlock(lock);
  return no_lock;
}

void remove_and_unlock(const fs::path& folder, Lock lock) {
  std::error_code ignored;
  // The lock's file goes last, or its maker could lock a new one while the rest is being removed.
  for (const fs::path& entry : entries_of(folder, ignored)) {
    if (entry.filename() != "lock") fs::remove_all(entry, ignored);
  }
  fs::remove(folder / "lock", ignored);
  fs::remove(folder, ignored);
  unlock(lock);
}

void require_executable([[maybe_unused]] const fs::path& folder) {
#ifdef ST_NOEXEC
  struct statvfs system {};
  if (statvfs(folder.c_str(), &system) == 0 && (system.f_flag & ST_NOEXEC) != 0) {
    throw Failure(to_utf8(folder) + " is mounted noexec");
  }
#endif
}

#endif

bool is_own_folder(const fs::path& path) {
  const std::string name = to_utf8(path.filename());
  if (!name.starts_with(folder_prefix) || name.size() != folder_prefix.size() + folder_digits ||
      name.find_first_not_of("0123456789abcdef", folder_prefix.size()) != std::string::npos) {
    return false;
  }
#ifdef _WIN32
  std::error_code ignored;
  return fs::is_directory(fs::symlink_status(path, ignored));
#else
  struct stat status {};
  return lstat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid();
#endif
}

void sweep(const fs::path& temporary) {
  std::error_code ignored;
  for (const fs::path& path : entries_of(temporary, ignored)) {
    if (!is_own_folder(path)) continue;
    if (const Lock lock = try_lock(path); lock != no_lock) remove_and_unlock(path, lock);
  }
}

/// Makes $ORIGIN-relative paths lead from the copy to where they lead from the original. The copy
/// sits at the original's whole path under `root`, and links stand in for what is around it.
class Surroundings {
 public:
  Surroundings(fs::path root, fs::path home) : root_(std::move(root)), home_(std::move(home)) {}

  fs::path mirror(const fs::path& real) const { return root_ / real.relative_path(); }

  /// For a library that the loader will find in the mirror of `origin`.
  void link(const Dependencies& dependencies, const fs::path& origin) {
    for (const fs::path& folder : relative_folders(dependencies, origin)) {
      const auto fork = std::mismatch(folder.begin(), folder.end(), home_.begin(), home_.end());
      if (fork.first == folder.end()) {
        link_libraries(folder, dependencies);
        continue;
      }
      fs::path branch;
      for (auto part = folder.begin(); part != fork.first; ++part) branch /= *part;
      link_one(branch / *fork.first);
    }
  }

  static std::vector<fs::path> relative_folders(const Dependencies& dependencies,
                                                const fs::path& origin) {
    std::vector<fs::path> folders;
    for (const std::string& folder : dependencies.folders) {
      for (const std::string_view token : {"$ORIGIN", "${ORIGIN}"}) {
        if (!folder.starts_with(token)) continue;
        const std::string path = concat(to_utf8(origin), folder.substr(token.size()), "/");
        folders.push_back(from_utf8(path).lexically_normal().parent_path());
      }
    }
    return folders;
  }

 private:
  /// A folder on the way to the copy is a real one in the mirror, so its libraries need a link
  /// each, and their own $ORIGIN is in the mirror too.
  void link_libraries(const fs::path& folder, const Dependencies& dependencies) {
    std::error_code ignored;
    for (const fs::path& entry : entries_of(folder, ignored)) {
      if (to_utf8(entry.filename()).find(".so") != std::string::npos) link_one(entry);
    }
    for (const std::string& name : dependencies.libraries) {
      const fs::path library = folder / from_utf8(name);
      if (!fs::is_regular_file(library, ignored) || !followed_.insert(library).second) continue;
      try {
        link(dependencies_of(read_file(library, largest_library)), folder);
      } catch (const InputError&) {
        continue;  // The loader will say what is wrong with it.
      }
    }
  }

  void link_one(const fs::path& real) const {
    std::error_code already_there;
    fs::create_symlink(real, mirror(real), already_there);
  }

  fs::path root_;
  fs::path home_;
  std::set<fs::path> followed_;
};

}  // namespace

class PrivateCopy::Folder {
 public:
  Folder() {
    const fs::path temporary = fs::absolute(fs::temp_directory_path());
    require_executable(temporary);
    static std::once_flag first_copy;
    std::call_once(first_copy, [&] {
      sweep(temporary);
      std::atexit(remove_all);
    });
    std::random_device random;
    for (int tries = 0; lock_ == no_lock; ++tries) {
      if (tries == 8) throw Failure("no folder could be made and locked in " + to_utf8(temporary));
      path_ = temporary / concat(folder_prefix, to_hex(std::uint64_t{random()} << 32U | random()));
      if (!make_folder(path_)) continue;
      lock_ = try_lock(path_);
      std::error_code ignored;
      if (lock_ == no_lock) fs::remove_all(path_, ignored);
    }
    const std::lock_guard guard(live().mutex);
    live().folders.insert(this);
  }

  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;

  ~Folder() {
    const std::lock_guard guard(live().mutex);
    live().folders.erase(this);
    remove();
  }

  const fs::path& path() const { return path_; }

 private:
  struct Live {
    std::mutex mutex;
    std::set<Folder*> folders;
  };

  /// Never destroyed, since a copy may belong to another static object.
  static Live& live() {
    static Live& all = *new Live;
    return all;
  }

  static void remove_all() {
    // In a forked child, the mutex may belong to a thread that is not there.
    const std::unique_lock guard(live().mutex, std::try_to_lock);
    if (!guard) return;
    for (Folder* folder : live().folders) folder->remove();
  }

  void remove() {
    if (lock_ == no_lock) return;
    if (maker_ == process_id()) {
      remove_and_unlock(path_, lock_);
    } else {
      unlock(lock_);
    }
    lock_ = no_lock;
  }

  fs::path path_;
  Lock lock_ = no_lock;
  std::int64_t maker_ = process_id();
};

PrivateCopy::PrivateCopy(const fs::path& original, std::string_view bytes) {
  const Dependencies dependencies = dependencies_of(bytes);
  const fs::path home = original.parent_path();
  const bool has_surroundings = !Surroundings::relative_folders(dependencies, home).empty();
  try {
    folder_ = std::make_unique<Folder>();
    const fs::path root = folder_->path() / "copy";
    Surroundings surroundings(root, home);
    file_ = has_surroundings ? surroundings.mirror(original) : root / original.filename();
    fs::create_directories(file_.parent_path());
    OutputFile copy(file_);
    copy.write(bytes);
    copy.commit();
    surroundings.link(dependencies, home);
  } catch (const std::runtime_error& error) {
    throw Failure(concat("plugins run from a copy in the temporary folder, which is unusable (",
                         error.what(), "); set ", temporary_variable,
                         " to a folder in which you may write and run programs"));
  }
}

PrivateCopy::~PrivateCopy() = default;

void PrivateCopy::sweep_abandoned() {
  std::error_code unusable;
  const fs::path temporary = fs::temp_directory_path(unusable);
  if (!unusable) sweep(temporary);
}

}  // namespace envrack::host
