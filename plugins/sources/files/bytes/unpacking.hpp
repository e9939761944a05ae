// Compressed files and archives. What is damaged, locked or past the limit on packing is refused.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "bytes/inputs.hpp"

namespace envrack::files {

enum class Compression : std::uint8_t { none, gzip, bzip2, xz, zstd };

ReadBytes open_compressed(const std::string& path, Compression compression);

enum class ArchiveKind : std::uint8_t { zip, tar };

/// Its data files, in order of name. The others are reported as not read.
std::vector<InputFile> list_archive(const std::string& path, ArchiveKind kind,
                                    Compression compression, ReadReport& report);

}  // namespace envrack::files
