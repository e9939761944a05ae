// For a build that lacks libarchive or zlib.
#include <envrack/error.hpp>

#include "bytes/unpacking.hpp"

namespace envrack::files {
namespace {

[[noreturn]] void refuse_without_libarchive(const std::string& path) {
  throw Refusal("path", path +
                            " is compressed, an archive or a workbook, and this build has no "
                            "libarchive; unpack it first");
}

}  // namespace

ReadBytes open_compressed(const std::string& path, Compression /*compression*/) {
  refuse_without_libarchive(path);
}

std::vector<InputFile> list_archive(const std::string& path, ArchiveKind /*kind*/,
                                    Compression /*compression*/, ReadReport& /*report*/) {
  refuse_without_libarchive(path);
}

}  // namespace envrack::files
