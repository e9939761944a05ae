// Keeps a command from writing over what it reads.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/files.hpp"
#include "runtime/composition.hpp"

namespace envrack::host::cli {

class FilesInUse {
 public:
  /// A file or a folder. An empty path is ignored.
  void add(const std::filesystem::path& path);
  /// Its manifest and bases, its libraries, and every path that a component was given.
  void add(const Composition& composition);

  /// Refuses an output that is in use, or that would replace a file of a folder in use.
  void require_free(const std::string& given, const OutputFile& output) const;

 private:
  bool has(const std::filesystem::path& path) const;

  std::vector<std::filesystem::path> places_;
};

/// Removes the unfinished files of killed runs from the folder of an output, and says so.
void sweep_beside(const std::filesystem::path& output);

/// Refuses the two names that are likely slips: none at all, and "-".
std::filesystem::path output_path(const std::string& given);

}  // namespace envrack::host::cli
