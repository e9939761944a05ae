#include "loader/search.hpp"

#include <algorithm>
#include <cstdlib>
#include <set>

#ifndef _WIN32
#include <sys/stat.h>
#endif

#include <envrack/kit/text.hpp>

#include "core/error.hpp"
#include "core/files.hpp"
#include "loader/installation.hpp"

namespace envrack::host {
namespace {

namespace fs = std::filesystem;
using kit::concat;

#ifdef _WIN32
constexpr char path_separator = ';';
bool is_library_suffix(const std::string& suffix) { return suffix == ".dll"; }
const wchar_t* setting_of(const fs::path& variable) { return _wgetenv(variable.c_str()); }
#else
constexpr char path_separator = ':';
bool is_library_suffix(const std::string& suffix) { return suffix == ".so" || suffix == ".dylib"; }
const char* setting_of(const fs::path& variable) { return std::getenv(variable.c_str()); }
#endif

/// Drops "." but keeps "..", which means something else after a link.
fs::path tidy_absolute(const fs::path& path) {
  fs::path tidy;
  for (const fs::path& part : fs::absolute(path)) {
    if (part != "." && !part.empty()) tidy /= part;
  }
  return tidy;
}

}  // namespace

std::vector<fs::path> paths_in_variable(const char* name) {
  const auto* const setting = setting_of(name);
  const fs::path::string_type text = setting != nullptr ? setting : fs::path::string_type();
  std::vector<fs::path> paths;
  for (std::size_t begin = 0; begin < text.size();) {
    const std::size_t end = std::min(text.find(path_separator, begin), text.size());
    if (end > begin) paths.emplace_back(text.substr(begin, end - begin));
    begin = end + 1;
  }
  return paths;
}

std::optional<fs::path> find_program(const std::string& name) {
  std::vector<fs::path> folders = paths_in_variable("PATH");
  folders.insert(folders.begin(), Installation::locate().prefix / "bin");
  for (const fs::path& folder : folders) {
    const fs::path program = folder / concat(name, program_suffix);
    std::error_code ignored;
    if (folder.is_absolute() && fs::is_regular_file(program, ignored)) return program;
  }
  return {};
}

FileStamp stamp_of(const fs::path& file) {
  std::error_code ignored;
  FileStamp stamp{static_cast<std::int64_t>(fs::file_size(file, ignored)),
                  fs::last_write_time(file, ignored).time_since_epoch().count()};
#ifdef __linux__
  // A copy can keep the size and the time of writing, but not these.
  if (struct stat status{}; stat(file.c_str(), &status) == 0) {
    stamp[2] = static_cast<std::int64_t>(status.st_ino);
    stamp[3] = std::int64_t{status.st_ctim.tv_sec} * 1'000'000'000 + status.st_ctim.tv_nsec;
  }
#endif
  return stamp;
}

fs::path real_path(const fs::path& path) {
  std::error_code error;
  const fs::path real = fs::canonical(path, error);
  return error ? path : real;
}

std::vector<fs::path> entries_of(const fs::path& folder, std::error_code& error) {
  std::vector<fs::path> entries;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    entries.push_back(entry->path());
  }
  std::sort(entries.begin(), entries.end(),
            [](const fs::path& a, const fs::path& b) { return a.native() < b.native(); });
  return entries;
}

std::vector<fs::path> search_roots(const SearchPaths& paths, std::vector<PluginProblem>& problems) {
  std::vector<fs::path> roots;
  std::error_code ignored;
  const auto require = [&](const std::vector<fs::path>& list, std::string_view place) {
    for (const fs::path& path : list) {
      if (!fs::exists(path, ignored)) {
        throw InputError(concat(place, ": '", to_utf8(path),
                                "' does not exist; name a folder of plugins or one library, and "
                                "build it first"));
      }
      roots.push_back(tidy_absolute(path));
      const Listing found = list_plugins({path});
      if (found.libraries.empty() && found.absence_notes.empty() && found.problems.empty()) {
        problems.push_back(
            {roots.back(), concat(place,
                                  " names this folder, but it holds no library; build the "
                                  "plugin, and name the very folder that its library is in")});
      }
    }
  };
  const auto offer = [&](const std::vector<fs::path>& list, std::string_view place) {
    for (const fs::path& path : list) {
      if (!fs::exists(path, ignored)) {
        problems.push_back({path, concat(place, " names it, but it does not exist")});
      }
      if (!path.empty()) roots.push_back(tidy_absolute(path));
    }
  };
  require(paths.caller, "plugin path");
  require(paths.manifest, "plugin_paths");
  offer(paths_in_variable("ENVRACK_PLUGIN_PATH"), "ENVRACK_PLUGIN_PATH");
  offer(paths.packages, "an installed package");
  roots.push_back(Installation::locate().plugin_folder());
  return roots;
}

Listing list_plugins(const std::vector<fs::path>& roots) {
  Listing listing;
  std::set<fs::path> seen;
  const auto add = [&](const fs::path& file) {
    if (seen.insert(real_path(file)).second) listing.libraries.push_back({file, stamp_of(file)});
  };
  for (const fs::path& root : roots) {
    std::error_code error;
    if (!fs::exists(root, error)) continue;
    if (!fs::is_directory(root, error)) {
      add(root);
      continue;
    }
    for (const fs::path& entry : entries_of(root, error)) {
      if (to_utf8(entry.filename()).starts_with('.')) continue;
      const std::string suffix = kit::lower_case(to_utf8(entry.extension()));
      if (is_library_suffix(suffix)) add(entry);
      if (suffix == ".absent") listing.absence_notes.push_back(entry);
    }
    if (error) listing.problems.push_back({root, "it cannot be listed (" + error.message() + ")"});
  }
  return listing;
}

}  // namespace envrack::host
