// Which files discovery looks at.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "loader/registry.hpp"

namespace envrack::host {

constexpr std::size_t largest_library = std::size_t{1} << 31U;

/// The entries of an environment variable like PATH. An empty one is skipped: to a shell it would
/// mean the working directory.
std::vector<std::filesystem::path> paths_in_variable(const char* name);

/// Among the installation's programs, or else in an absolute folder of the PATH.
std::optional<std::filesystem::path> find_program(const std::string& name);

/// Changes whenever a file does, as far as the file system's clock can tell.
using FileStamp = std::array<std::int64_t, 4>;
FileStamp stamp_of(const std::filesystem::path& file);

/// With links followed, where they can be. A library's $ORIGIN is the folder of this path.
std::filesystem::path real_path(const std::filesystem::path& path);

/// What a folder holds, in order of name.
std::vector<std::filesystem::path> entries_of(const std::filesystem::path& folder,
                                              std::error_code& error);

/// The absolute folders and files to search, in order of precedence. Throws an InputError if the
/// caller or the manifest names one that is missing. A folder of theirs with no library, and any
/// other missing path, becomes a problem.
std::vector<std::filesystem::path> search_roots(const SearchPaths& paths,
                                                std::vector<PluginProblem>& problems);

struct Candidate {
  std::filesystem::path path;
  FileStamp stamp{};

  bool operator==(const Candidate&) const = default;
};

struct Listing {
  std::vector<Candidate> libraries;  // In order of precedence, each file once.
  std::vector<std::filesystem::path> absence_notes;
  std::vector<PluginProblem> problems;
};

Listing list_plugins(const std::vector<std::filesystem::path>& roots);

}  // namespace envrack::host
