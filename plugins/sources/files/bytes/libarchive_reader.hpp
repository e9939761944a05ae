// One pass of libarchive over a file, with its errors as refusals.
#pragma once

#include <archive.h>

#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <string>
#include <vector>

#include "bytes/inputs.hpp"

namespace envrack::files {

[[noreturn]] void refuse_damaged(const std::string& name, const char* detail = nullptr);
/// A small file must not take minutes to read.
void check_packing(const std::string& name, std::uint64_t packed, std::uint64_t unpacked);

class LibarchiveReader {
 public:
  /// Such as archive_read_support_format_tar.
  using Support = int (*)(archive*);

  /// Reads `source` if there is one, and otherwise the file itself.
  LibarchiveReader(std::string path, const std::vector<Support>& kinds, ReadBytes source = {});
  LibarchiveReader(const LibarchiveReader&) = delete;
  LibarchiveReader& operator=(const LibarchiveReader&) = delete;
  ~LibarchiveReader() = default;

  /// Null after the last.
  archive_entry* next_entry();
  /// As ReadBytes, of the current entry, which messages call `name`.
  std::size_t read(char* buffer, std::size_t size, const std::string& name);
  /// Reads what is left of the source, whose checksum comes last.
  void finish();

  archive* handle() const { return archive_.get(); }

 private:
  static la_ssize_t read_source(archive* handle, void* self, const void** bytes);
  [[noreturn]] void fail(const std::string& name) const;

  std::string path_;
  ReadBytes source_;
  std::vector<char> piece_;
  std::exception_ptr source_error_;  // An exception may not pass through libarchive.
  std::unique_ptr<archive, Support> archive_{archive_read_new(), archive_read_free};
};

}  // namespace envrack::files
