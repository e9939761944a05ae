// The files that a path stands for: itself, a folder's, or an archive's.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "report.hpp"

namespace envrack::files {

/// Fills the buffer as far as it can, and returns how far. Less than `size` means the end.
using ReadBytes = std::function<std::size_t(char* buffer, std::size_t size)>;

struct InputFile {
  std::string name;
  std::string stem;
  bool one_of_many = false;
  std::function<ReadBytes()> open{};     // From the start, each time.
  std::vector<std::string> partition{};  // The folders above it that are named like symbol=AAPL.
};

/// These two have the text in UTF-8.
std::string to_text(const std::filesystem::path& path);
std::filesystem::path to_path(const std::string& text);

/// In order of name. `path` is UTF-8.
std::vector<InputFile> list_inputs(const std::string& path, ReadReport& report);

/// A folder is read in the first of these that it has, since the later ones are often backups.
enum class Packing : std::uint8_t { plain_gzip_or_zip, bzip2_xz_or_zstd, tar, no_data };
Packing packing_by_name(const std::string& name);
/// The file's name with no extensions.
std::string stem_of(const std::string& name);

std::string read_all(const ReadBytes& read, const std::string& name);
std::function<ReadBytes()> open_in_memory(std::string content);

}  // namespace envrack::files
