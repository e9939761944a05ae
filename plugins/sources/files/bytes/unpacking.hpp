// Compressed files and archives. What is damaged, locked or past the limit on packing is refused.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "bytes/inputs.hpp"

namespace envrack::files {

enum class Compression : std::uint8_t { none, gzip, bzip2, xz, zstd };

ReadBytes open_compressed(const std::string& path, Compression compression);

/// An archive's data files, in order of name. The others are reported as not read.
std::vector<Input> list_zip(const std::string& path, Report& report);
/// `open` gives the archive's bytes, with any compression undone.
std::vector<Input> list_tar(const std::string& path, const std::function<ReadBytes()>& open,
                            Report& report);

}  // namespace envrack::files
