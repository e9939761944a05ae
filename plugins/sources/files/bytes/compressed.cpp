// A single file that is compressed.
#include <zlib.h>

#include <envrack/error.hpp>
#include <filesystem>

#include "bytes/libarchive_reader.hpp"
#include "bytes/unpacking.hpp"

namespace envrack::files {
namespace {

/// libarchive does not compare gzip's checksum, and would read a damaged file as other numbers.
ReadBytes open_gzip(const std::string& path) {
  const std::shared_ptr<gzFile_s> file(gzopen(path.c_str(), "rb"), gzclose);
  if (!file) throw Refusal("path", path + " cannot be opened");
  return [file, path](char* buffer, std::size_t size) {
    const int got = gzread(file.get(), buffer, static_cast<unsigned>(size));
    int status = Z_OK;
    gzerror(file.get(), &status);
    if (got < 0 || status != Z_OK) refuse_damaged(path);
    check_packing(path, gzoffset(file.get()), gztell(file.get()));
    return static_cast<std::size_t>(got);
  };
}

}  // namespace

ReadBytes open_compressed(const std::string& path, Compression compression) {
  if (compression == Compression::gzip) return open_gzip(path);
  const auto reader =
      std::make_shared<LibarchiveReader>(path, compression, archive_read_support_format_raw);
  // Bytes that the filter does not know would be passed on as they are.
  if (archive_filter_code(reader->handle(), 0) == ARCHIVE_FILTER_NONE) refuse_damaged(path);
  if (reader->next_entry() == nullptr) return open_in_memory("")();
  std::error_code unknown;
  const std::uint64_t file_size = std::filesystem::file_size(path, unknown);
  return [reader, path, file_size](char* buffer, std::size_t size) {
    const std::size_t got = reader->read(buffer, size, path);
    const auto packed = static_cast<std::uint64_t>(archive_filter_bytes(reader->handle(), -1));
    // Of streams that follow each other, one with a damaged start looks like the end.
    if (got < size && packed < file_size) refuse_damaged(path);
    check_packing(path, packed, archive_filter_bytes(reader->handle(), 0));
    return got;
  };
}

}  // namespace envrack::files
