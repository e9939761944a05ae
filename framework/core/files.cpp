#include "core/files.hpp"

#include <array>
#include <atomic>
#include <cerrno>
#include <istream>
#include <memory>
#include <system_error>
#include <utility>

#include <envrack/kit/text.hpp>

#include "core/error.hpp"

#ifdef _WIN32
#include <io.h>
#else
#include <sys/stat.h>
#include <unistd.h>
#endif

namespace envrack::host {
namespace {

namespace fs = std::filesystem;
using kit::concat;

std::string last_system_error() { return std::generic_category().message(errno); }

#ifdef _WIN32

std::FILE* open_file(const fs::path& path, const std::string& mode) {
  return _wfopen(path.c_str(), std::wstring(mode.begin(), mode.end()).c_str());
}
bool may_write(const fs::path& path) { return _waccess(path.c_str(), 2) == 0; }
bool reach_disk(std::FILE* file) { return _commit(_fileno(file)) == 0; }
void remove_from_handler(const fs::path& path) { _wunlink(path.c_str()); }
bool write_from_handler(std::FILE* file, std::string_view bytes) {
  return _write(_fileno(file), bytes.data(), static_cast<unsigned>(bytes.size())) > 0;
}
/// An open file cannot be renamed.
bool rename_from_handler(std::FILE* file, const fs::path& from, const fs::path& to) {
  if (file != nullptr) _close(_fileno(file));
  return _wrename(from.c_str(), to.c_str()) == 0;
}
bool leads_to_standard_output(std::FILE* /*file*/) { return false; }

#else

std::FILE* open_file(const fs::path& path, const std::string& mode) {
  return std::fopen(path.c_str(), mode.c_str());
}
bool may_write(const fs::path& path) { return access(path.c_str(), W_OK) == 0; }
bool reach_disk(std::FILE* file) { return fsync(fileno(file)) == 0 || errno == EINVAL; }
void remove_from_handler(const fs::path& path) { unlink(path.c_str()); }
bool write_from_handler(std::FILE* file, std::string_view bytes) {
  return write(fileno(file), bytes.data(), bytes.size()) > 0;
}
bool rename_from_handler(std::FILE* /*file*/, const fs::path& from, const fs::path& to) {
  return access(to.c_str(), F_OK) != 0 && std::rename(from.c_str(), to.c_str()) == 0;
}

bool leads_to_standard_output(std::FILE* file) {
  struct stat ours {};
  struct stat standard {};
  return fstat(fileno(file), &ours) == 0 && fstat(STDOUT_FILENO, &standard) == 0 &&
         ours.st_dev == standard.st_dev && ours.st_ino == standard.st_ino;
}

#endif

/// /dev/stdout may lead to a regular file that the shell has open, which must not be replaced.
bool names_descriptor(const fs::path& path) {
  const fs::path folder = path.parent_path();
  return folder == "/dev" || folder == "/dev/fd" || folder == "/proc/self/fd";
}

/// Even for an administrator, whom the system would let write.
bool is_read_only(const fs::path& path, const fs::file_status& status) {
  constexpr auto write = fs::perms::owner_write | fs::perms::group_write | fs::perms::others_write;
  return (status.permissions() & write) == fs::perms::none || !may_write(path);
}

/// What a link points to is replaced or made, and not the link.
fs::path behind_links(fs::path path) {
  std::error_code ignored;
  for (int hops = 0; fs::is_symlink(path, ignored); ++hops) {
    if (hops == 40) throw InputError(to_utf8(path) + ": its links form a loop; name another file");
    path = path.parent_path() / fs::read_symlink(path);
  }
  return path;
}

/// The unfinished files, where a signal handler can find them. A run has at most five.
std::array<std::atomic<const OutputFile*>, 16> drafts{};

void exchange_draft(const OutputFile* old, const OutputFile* next) {
  for (auto& slot : drafts) {
    const OutputFile* expected = old;
    if (slot.compare_exchange_strong(expected, next)) return;
  }
}

}  // namespace

std::string to_utf8(const fs::path& path) {
  const std::u8string text = path.u8string();
  return {text.begin(), text.end()};
}

fs::path from_utf8(std::string_view text) { return std::u8string(text.begin(), text.end()); }

std::string read_file(const fs::path& path, std::size_t limit) {
  const auto require_within_limit = [&](std::uintmax_t size) {
    if (size <= limit) return;
    throw InputError(
        concat(to_utf8(path), ": the file is larger than the limit of ",
               limit < 1U << 20U ? concat(limit, " bytes") : concat(limit >> 20U, " MiB"),
               "; check that it is the right one"));
  };
  std::string bytes;
  std::error_code no_size;
  if (const std::uintmax_t size = fs::file_size(path, no_size); !no_size) {
    require_within_limit(size);
    bytes.reserve(size);
  }
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(open_file(path, "rb"), std::fclose);
  std::array<char, 1 << 16> chunk{};
  while (file && std::feof(file.get()) == 0 && std::ferror(file.get()) == 0) {
    const std::size_t size = std::fread(chunk.data(), 1, chunk.size(), file.get());
    require_within_limit(bytes.size() + size);
    bytes.append(chunk.data(), size);
  }
  if (!file || std::ferror(file.get()) != 0) {
    const std::string reason = last_system_error();
    throw InputError(concat(to_utf8(path), ": cannot be read (", reason, "); check the path"));
  }
  return bytes;
}

std::string read_up_to(std::istream& file, std::size_t bytes) {
  std::string piece(bytes, '\0');
  piece.resize(static_cast<std::size_t>(file.read(piece.data(), std::ssize(piece)).gcount()));
  return piece;
}

bool flush_to_disk(const fs::path& path) {
  std::FILE* file = open_file(path, "ab");
  const bool reached = file != nullptr && reach_disk(file);
  return file != nullptr && std::fclose(file) == 0 && reached;
}

OutputFile::OutputFile(fs::path target, Leftover leftover) : target_(std::move(target)) {
  std::error_code ignored;
  const fs::file_status status = fs::status(target_, ignored);
  if (fs::exists(status) && (!fs::is_regular_file(status) || names_descriptor(target_))) {
    file_ = open_file(target_, "ab");
    is_standard_output_ = file_ != nullptr && leads_to_standard_output(file_);
  } else {
    target_ = behind_links(target_);
    replaces_ = fs::exists(status);
    // A rename asks only for the folder's permission.
    if (replaces_ && is_read_only(target_, status)) {
      throw InputError(to_utf8(target_) + ": it is read-only; choose another name");
    }
    open_draft(leftover);
    if (file_ != nullptr) std::setvbuf(file_, nullptr, _IONBF, 0);
    if (file_ != nullptr && replaces_) fs::permissions(draft_, status.permissions(), ignored);
  }
  if (file_ != nullptr) return;
  const bool is_full = errno == ENOSPC;
  const std::string reason = last_system_error();
  exchange_draft(this, nullptr);
  if (is_full) fail(reason);
  throw InputError(concat(to_utf8(target_), ": cannot be written (", reason,
                          "); name a file in a folder that exists and is writable"));
}

void OutputFile::open_draft(Leftover leftover) {
  while (true) {
    draft_ = new_draft_name(target_, leftover);
    exchange_draft(nullptr, this);
    file_ = open_file(draft_, "wb");
    if (file_ == nullptr || !lock_.emplace(draft_).is_lost()) return;
    // Another process swept it in the moment before it was locked.
    std::fclose(file_);
    exchange_draft(this, nullptr);
  }
}

OutputFile::~OutputFile() {
  if (file_ != nullptr) std::fclose(file_);
  std::error_code ignored;
  if (!draft_.empty()) fs::remove(draft_, ignored);
  exchange_draft(this, nullptr);
}

void OutputFile::keep_if_abandoned(const fs::path& name) {
  abandoned_name_ = name;
  abandoned_notice_ = printable("what was written so far is in " + to_utf8(name)) + "\n";
}

void OutputFile::abandon_drafts(bool between_writes) {
  static constinit std::atomic<int> at_work = 0;
  ++at_work;
  for (auto& slot : drafts) {
    const OutputFile* file = slot.exchange(nullptr);
    if (file != nullptr && file->generation_ == fork_generation()) file->abandon(between_writes);
  }
  --at_work;
  // Threads often crash together, and the first to return ends the process.
  while (between_writes && at_work > 0) continue;
}

void OutputFile::abandon(bool between_writes) const {
  const bool is_wanted = !abandoned_notice_.empty();
  const bool added =
      is_wanted && between_writes && file_ != nullptr && write_from_handler(file_, pending_);
  if (!is_wanted || !(added || holds_bytes_)) return remove_from_handler(draft_);
  // If the name has been taken since, the next sweep finds another.
  if (rename_from_handler(file_, draft_, abandoned_name_)) {
    write_from_handler(stderr, abandoned_notice_);
  }
}

void OutputFile::write(std::string_view bytes) {
  const std::size_t room = is_file() ? std::size_t{1} << 16U : 0;
  if (pending_.size() + bytes.size() > room) put_pending();
  if (bytes.size() > room) return put(bytes);
  pending_ += bytes;
}

void OutputFile::put(std::string_view bytes) {
  if (bytes.empty()) return;
  if (std::fwrite(bytes.data(), 1, bytes.size(), file_) != bytes.size()) fail(last_system_error());
  holds_bytes_ = true;
}

void OutputFile::put_pending() {
  put(pending_);
  pending_.clear();
}

void OutputFile::flush() {
  put_pending();
  if (std::fflush(file_) != 0) fail(last_system_error());
}

void OutputFile::close() {
  if (file_ == nullptr) return;
  flush();
  // The earlier file goes only once the new one is on the disk.
  if ((replaces_ && !reach_disk(file_)) || std::fclose(std::exchange(file_, nullptr)) != 0) {
    fail(last_system_error());
  }
}

void OutputFile::commit(const fs::path& target) {
  close();
  std::error_code error;
  if (!draft_.empty()) fs::rename(draft_, target, error);
  if (error) fail(error.message());
  lock_.reset();
}

void OutputFile::fail(const std::string& reason) {
  has_failed_ = true;
  pending_.clear();  // A part of it may be in the file, and must not come twice.
  throw Failure(concat(to_utf8(target_), ": writing failed (", reason, ")",
                       is_file() ? "; any earlier file of that name is unchanged" : ""));
}

}  // namespace envrack::host
