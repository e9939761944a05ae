#include "cli/run/output_copy.hpp"

#include <cerrno>

#include <envrack/kit/text.hpp>

#include "core/blocks.hpp"
#include "core/error.hpp"
#include "core/files.hpp"
#include "core/hash.hpp"
#include "core/interrupt.hpp"

namespace envrack::host::cli {
namespace {

namespace fs = std::filesystem;
using kit::concat;

constexpr std::string_view copy_mark = "ENVROUTS";
constexpr std::size_t largest_piece = std::size_t{1} << 20U;

}  // namespace

fs::path OutputCopy::beside(const fs::path& checkpoint) {
  return fs::path(checkpoint) += ".output";
}

OutputCopy::OutputCopy(const fs::path& checkpoint, const Extent& extent)
    : path_(beside(checkpoint)), kept_(extent), added_(extent) {
  const std::string name = to_utf8(path_);
  std::error_code ignored;
  const bool exists = fs::exists(path_, ignored);
  if (!exists && extent.bytes > 0) {
    throw InputError(name + ": it is missing, and holds what the run has written; put it back");
  }
  std::ifstream head;
  if (fs::is_regular_file(path_, ignored)) head.open(path_, std::ios::binary);
  if (exists && (!head.is_open() || !copy_mark.starts_with(read_up_to(head, copy_mark.size())))) {
    throw InputError(concat(name, ": it is not the output that a checkpoint keeps; ",
                            extent.bytes > 0 ? "put the original back" : "move it away"));
  }
  if (!std::ofstream(path_, std::ios::app)) {
    throw InputError(name + ": cannot be written; name a folder that exists and is writable");
  }
  if (lock_.emplace(path_).is_lost()) {
    throw InputError(to_utf8(checkpoint) + ": another run is using this checkpoint; stop it first");
  }
}

OutputCopy::~OutputCopy() {
  file_.close();
  std::error_code ignored;
  if (kept_.bytes == 0) fs::remove(path_, ignored);
}

void OutputCopy::read(const std::function<void(CopiedStream, std::string_view)>& take) const {
  const std::string name = to_utf8(path_);
  std::ifstream file(path_, std::ios::binary);
  Extent found{.bytes = kept_.bytes > 0 ? read_up_to(file, copy_mark.size()).size() : 0};
  while (found.bytes < kept_.bytes) {
    throw_if_interrupted();
    const std::string heading = read_up_to(file, 2 * sizeof(std::uint64_t));
    BlockReader words(heading, name);
    const std::uint64_t stream = words.take_word();
    const std::uint64_t size = words.take_word();
    if (stream >= found.taken.size() || size > largest_piece) refuse_damaged(name);
    const std::string piece = read_up_to(file, size);
    found.hash = hash_bytes(heading + piece, found.hash);
    found.bytes += heading.size() + piece.size();
    take(static_cast<CopiedStream>(stream), piece);
  }
  if (found.bytes == kept_.bytes && found.hash == kept_.hash) return;
  throw InputError(name + ": it is damaged, or belongs to another run; put the original back");
}

void OutputCopy::begin() {
  file_.close();
  added_ = kept_;
  std::error_code error;
  fs::resize_file(path_, kept_.bytes, error);
  file_.open(path_, std::ios::binary | std::ios::app);
  if (error || !file_) fail();
}

void OutputCopy::add_file(CopiedStream stream, const fs::path& whole) {
  std::ifstream file(whole, std::ios::binary);
  file.seekg(static_cast<std::streamoff>(added_.taken.at(static_cast<std::size_t>(stream))));
  while (file) add_piece(stream, read_up_to(file, largest_piece));
  if (!file.eof()) fail();
}

void OutputCopy::add_text(CopiedStream stream, std::string_view whole) {
  const std::uint64_t& taken = added_.taken.at(static_cast<std::size_t>(stream));
  while (taken < whole.size()) add_piece(stream, whole.substr(taken, largest_piece));
}

void OutputCopy::add_piece(CopiedStream stream, std::string_view piece) {
  if (piece.empty()) return;
  if (added_.bytes == 0) {
    file_ << copy_mark;
    added_.bytes = copy_mark.size();
  }
  std::string framed;
  put_word(framed, static_cast<std::uint64_t>(stream));
  put_block(framed, piece);
  if (!(file_ << framed)) fail();
  added_.bytes += framed.size();
  added_.hash = hash_bytes(framed, added_.hash);
  added_.taken.at(static_cast<std::size_t>(stream)) += piece.size();
}

OutputCopy::Extent OutputCopy::finish() {
  file_.close();
  if (!file_ || !flush_to_disk(path_)) fail();
  return added_;
}

void OutputCopy::fail() const {
  const std::string reason = std::generic_category().message(errno);
  throw Failure(concat(to_utf8(path_), ": writing failed (", reason, ")"));
}

}  // namespace envrack::host::cli
