// One pass of libarchive over a file, with its errors as refusals.
#pragma once

#include <archive.h>

#include <algorithm>
#include <array>
#include <clocale>
#include <envrack/error.hpp>
#include <memory>
#include <new>
#include <string>
#include <type_traits>

#include "bytes/unpacking.hpp"
#include "limits.hpp"

namespace envrack::files {

[[noreturn]] inline void refuse_damaged(const std::string& name) {
  throw Refusal("path", name + " is damaged or cut short; download it again");
}

/// A small file must not take minutes to read.
inline void check_packing(const std::string& name, std::uint64_t packed, std::uint64_t unpacked) {
  if (unpacked <= std::max(always_unpacked, packed * most_packing)) return;
  throw Refusal("path",
                kit::concat(name, " unpacks to over the limit of ", most_packing,
                            " times its size; if it really holds a table, unpack it first"));
}

class LibarchiveReader {
 public:
  /// Such as archive_read_support_format_tar.
  using Support = int (*)(archive*);

  LibarchiveReader(std::string path, Compression compression, Support format)
      : path_(std::move(path)), archive_(archive_read_new(), archive_read_free) {
    constexpr std::array<Support, 5> filters{
        archive_read_support_filter_none, archive_read_support_filter_gzip,
        archive_read_support_filter_bzip2, archive_read_support_filter_xz,
        archive_read_support_filter_zstd};
    if (!archive_) throw std::bad_alloc();
    for (const Support support : {filters.at(static_cast<std::size_t>(compression)), format,
                                  archive_read_support_format_empty}) {
      // With a warning it would run a program in place of the library that it lacks.
      if (support(handle()) == ARCHIVE_OK) continue;
      throw Refusal("path", "this build's libarchive cannot read " + path_ + "; unpack it first");
    }
    if (archive_read_open_filename(handle(), path_.c_str(), 1U << 14U) != ARCHIVE_OK) fail(path_);
  }

  /// Null after the last.
  archive_entry* next_entry() {
    // libarchive turns a name into the thread's encoding, and loses one that does not fit.
    static const std::shared_ptr<std::remove_pointer_t<locale_t>> utf8(
        newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr), [](locale_t made) {
          if (made != nullptr) freelocale(made);
        });
    locale_t before = uselocale(utf8.get());
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(handle(), &entry);
    uselocale(before);
    if (status < ARCHIVE_WARN || status == ARCHIVE_RETRY) fail(path_);
    return status == ARCHIVE_EOF ? nullptr : entry;
  }

  /// As ReadBytes, of the current entry, which messages call `name`.
  std::size_t read(char* buffer, std::size_t size, const std::string& name) {
    std::size_t filled = 0;
    while (filled < size) {
      const la_ssize_t got = archive_read_data(handle(), buffer + filled, size - filled);
      if (got < 0) fail(name);
      if (got == 0) break;
      filled += static_cast<std::size_t>(got);
    }
    return filled;
  }

  archive* handle() const { return archive_.get(); }

 private:
  [[noreturn]] void fail(const std::string& name) const {
    const char* const why = archive_error_string(handle());
    if (why == nullptr || !std::string_view(why).starts_with("Unsupported")) refuse_damaged(name);
    throw Refusal("path", name + " is packed by a method that is not read here; unpack it first");
  }

  std::string path_;
  std::unique_ptr<archive, Support> archive_;
};

}  // namespace envrack::files
