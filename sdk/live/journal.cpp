#include "journal.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <envrack/error.hpp>
#include <envrack/kit/text.hpp>
#include <envrack/live/faults.hpp>
#include <system_error>

namespace envrack::live {
namespace {

using kit::concat;

constexpr std::size_t longest_header = std::size_t{1} << 20U;

std::string last_error() { return std::generic_category().message(errno); }

bool write_all(int file, std::string_view bytes, std::size_t at) {
  while (!bytes.empty()) {
    const ssize_t written = pwrite(file, bytes.data(), bytes.size(), static_cast<off_t>(at));
    if (written < 0 && errno == EINTR) continue;
    if (written <= 0) return false;
    bytes.remove_prefix(static_cast<std::size_t>(written));
    at += static_cast<std::size_t>(written);
  }
  return true;
}

}  // namespace

Journal::File::~File() {
  if (descriptor >= 0) close(descriptor);
}

Journal::Journal(std::string path, Identity identity)
    : path_(std::move(path)),
      identity_(std::move(identity)),
      file_(open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600)) {
  struct stat status {};
  if (file_.descriptor < 0 || fstat(file_.descriptor, &status) != 0) {
    refuse("cannot be opened: " + last_error());
  }
  if (!S_ISREG(status.st_mode)) refuse("is not a plain file; name one");
  if (flock(file_.descriptor, LOCK_EX | LOCK_NB) != 0) {
    refuse(errno == EWOULDBLOCK ? "is in use by another run; stop or close that one first"
                                : "cannot be locked: " + last_error());
  }
  // Only now, since its last holder may have written until the lock was free.
  const off_t size = lseek(file_.descriptor, 0, SEEK_END);
  if (size < 0) refuse("cannot be read: " + last_error());
  recover(static_cast<std::size_t>(size));
}

void Journal::refuse(const std::string& why) const {
  throw Refusal(concat("the journal ", path_, " ", why));
}

std::string Journal::read_part(std::size_t from, std::size_t to) const {
  std::string text(to - from, '\0');
  for (std::size_t done = 0; done < text.size();) {
    const ssize_t size =
        pread(file_.descriptor, &text[done], text.size() - done, static_cast<off_t>(from + done));
    if (size < 0 && errno == EINTR) continue;
    if (size <= 0) refuse("cannot be read: " + last_error());
    done += static_cast<std::size_t>(size);
  }
  return text;
}

void Journal::check_header(const std::string& line) {
  const std::int64_t format = format_in(line);
  if (format < 1 || format > journal_format) {
    refuse(concat("has format ", format, ", and this release reads up to ", journal_format,
                  "; upgrade envrack"));
  }
  if (format == 1) old_format_at_ = line.find('1');
  const Identity owner = identity_in(line);
  if (header_line(owner) == header_line(identity_)) return;
  refuse(concat("belongs to ", kit::join(owner.symbols), " on ", owner.venue,
                ", with a capital of ", owner.capital.text(),
                owner.real_money ? " in real" : " in test",
                " money; put those settings back, or name another journal"));
}

void Journal::recover(std::size_t size) {
  const std::string head = read_part(0, std::min(size, longest_header));
  if (!head.starts_with(journal_start) && !journal_start.starts_with(head)) {
    refuse("is some other file, and was left alone; name another");
  }
  std::string tail;
  for (std::size_t span = 1U << 16U; tail.size() < size && std::ranges::count(tail, '\n') < 2;
       span *= 4) {
    tail = read_part(size - std::min(span, size), size);
  }
  // A line with no end was being written in a crash, and nothing was done on the strength of it.
  const std::size_t end = tail.rfind('\n');
  if (end == tail.find('\n')) return;
  const std::size_t start = tail.rfind('\n', end - 1) + 1;
  try {
    check_header(head.substr(0, head.find('\n')));
    recovered_ = book_in(tail.substr(start, end - start), identity_.symbols);
  } catch (const Trouble&) {
    refuse(
        "is damaged in its first or last line; restore it, or settle the account by hand and "
        "name another");
  }
  length_ = size - tail.size() + end + 1;
}

void Journal::write(const JournalEntry& entry, const StrategyBook& book) {
  const bool first = length_ == 0;
  const std::string lines = concat(first ? header_line(identity_) + "\n" : "",
                                   book_line(entry, book, identity_.symbols), "\n");
  const int file = file_.descriptor;
  struct stat status {};
  if (failure_.empty() && fstat(file, &status) == 0 && status.st_nlink == 0) {
    failure_ = "it has been deleted or replaced";
  }
  // One digit changes, so no crash can tear it. An older release then refuses the new lines.
  const std::size_t digit = std::exchange(old_format_at_, 0);
  if (failure_.empty() && digit != 0 &&
      (!write_all(file, concat(journal_format), digit) || fsync(file) != 0)) {
    failure_ = last_error();
  }
  if (failure_.empty() && (ftruncate(file, static_cast<off_t>(length_)) != 0 ||
                           !write_all(file, lines, length_) || fsync(file) != 0)) {
    failure_ = last_error();
  }
  if (!failure_.empty()) {
    throw Halt(concat("the journal ", path_, " cannot be written: ", failure_,
                      "; no order is sent without it"));
  }
  length_ += lines.size();
  if (!first) return;
  const File folder(open(path_.substr(0, path_.rfind('/') + 1).c_str(), O_RDONLY | O_CLOEXEC));
  fsync(folder.descriptor);  // So that the file's name survives a power cut too.
}

}  // namespace envrack::live
