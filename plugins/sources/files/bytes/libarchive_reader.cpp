#include "bytes/libarchive_reader.hpp"

#include <algorithm>
#include <clocale>
#include <envrack/error.hpp>
#include <new>
#include <type_traits>

#include "layout/column_names.hpp"
#include "limits.hpp"

namespace envrack::files {
namespace {

constexpr std::size_t block_size = 1U << 14U;

}  // namespace

void refuse_damaged(const std::string& name, const char* detail) {
  const std::string why = detail == nullptr ? "" : " (" + in_quotes(detail) + ")";
  throw Refusal("path", kit::concat(name, " is damaged or cut short", why, "; download it again"));
}

void check_packing(const std::string& name, std::uint64_t packed, std::uint64_t unpacked) {
  if (unpacked <= std::max(always_unpacked, packed * most_packing)) return;
  throw Refusal("path",
                kit::concat(name, " unpacks to over the limit of ", most_packing,
                            " times its size; if it really holds a table, unpack it first"));
}

LibarchiveReader::LibarchiveReader(std::string path, const std::vector<Support>& kinds,
                                   ReadBytes source)
    : path_(std::move(path)), source_(std::move(source)), piece_(source_ ? block_size : 0) {
  if (!archive_) throw std::bad_alloc();
  for (const Support support : kinds) {
    // With a warning it would run a program in place of the library that it lacks.
    if (support(handle()) == ARCHIVE_OK) continue;
    throw Refusal("path", "this build's libarchive cannot read " + path_ + "; unpack it first");
  }
  const int status = source_ ? archive_read_open(handle(), this, nullptr, read_source, nullptr)
                             : archive_read_open_filename(handle(), path_.c_str(), block_size);
  if (status != ARCHIVE_OK) fail(path_);
}

archive_entry* LibarchiveReader::next_entry() {
  // libarchive turns a name into the thread's encoding, and loses one that does not fit.
  static const std::unique_ptr<std::remove_pointer_t<locale_t>, void (*)(locale_t)> utf8(
      newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr), freelocale);
  locale_t before = uselocale(utf8.get());
  archive_entry* entry = nullptr;
  const int status = archive_read_next_header(handle(), &entry);
  uselocale(before);
  if (status == ARCHIVE_EOF) return nullptr;
  if (status != ARCHIVE_OK && status != ARCHIVE_WARN) fail(path_);
  return entry;
}

std::size_t LibarchiveReader::read(char* buffer, std::size_t size, const std::string& name) {
  std::size_t filled = 0;
  while (filled < size) {
    const la_ssize_t got = archive_read_data(handle(), buffer + filled, size - filled);
    if (got < 0) fail(name);
    if (got == 0) break;
    filled += static_cast<std::size_t>(got);
  }
  return filled;
}

void LibarchiveReader::finish() {
  while (source_ && source_(piece_.data(), piece_.size()) > 0) continue;
}

la_ssize_t LibarchiveReader::read_source(archive* /*handle*/, void* self, const void** bytes) {
  auto& reader = *static_cast<LibarchiveReader*>(self);
  *bytes = reader.piece_.data();
  try {
    return static_cast<la_ssize_t>(reader.source_(reader.piece_.data(), reader.piece_.size()));
  } catch (...) {
    reader.source_error_ = std::current_exception();
    return -1;
  }
}

void LibarchiveReader::fail(const std::string& name) const {
  if (source_error_) std::rethrow_exception(source_error_);
  const char* detail = archive_error_string(handle());
  if (detail != nullptr && std::string_view(detail).starts_with("Unsupported")) {
    throw Refusal("path", name + " is packed by a method that is not read here; unpack it first");
  }
  refuse_damaged(name, detail);
}

}  // namespace envrack::files
