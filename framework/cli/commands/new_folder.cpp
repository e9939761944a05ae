#include "cli/commands/new_folder.hpp"

#include <envrack/kit/text.hpp>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/interrupt.hpp"
#include "loader/installation.hpp"

namespace envrack::host::cli {
namespace {

namespace fs = std::filesystem;
using kit::concat;

void make_folder(const fs::path& folder) {
  std::error_code error;
  const bool taken = fs::exists(fs::symlink_status(folder, error));
  if (!taken && fs::create_directory(folder, error)) return;
  if (taken || !error) {
    throw InputError(to_utf8(folder) + ": it already exists; choose another name, or move it away");
  }
  const std::string problem =
      concat(to_utf8(folder), ": it cannot be made (", error.message(), ")");
  if (error == std::errc::no_space_on_device) throw Failure(problem);
  throw InputError(problem + "; choose a place that exists and is writable");
}

void write_file_in(const fs::path& folder, const fs::path& name, const std::string& bytes) {
  fs::path place = folder;
  for (const fs::path& part : name.parent_path()) {
    std::error_code ignored;
    if (!fs::is_directory(place /= part, ignored)) make_folder(place);
  }
  OutputFile file(folder / name);
  file.write(bytes);
  file.commit();
}

}  // namespace

std::vector<std::string> file_names(const FolderContents& files) {
  std::vector<std::string> names;
  for (const auto& file : files) names.push_back(file.first);
  return names;
}

std::string read_shipped_file(const fs::path& name) {
  const fs::path file = Installation::locate().share_folder() / name;
  std::error_code ignored;
  if (!fs::exists(file, ignored)) throw Failure(to_utf8(file) + " is missing; reinstall envrack");
  return read_file(file, 1 << 24);
}

void write_folder(const fs::path& folder, const FolderContents& files, IfEmpty if_empty) {
  std::error_code ignored;
  const bool is_reused = if_empty == IfEmpty::fill && fs::is_directory(folder, ignored) &&
                         fs::is_empty(folder, ignored);
  if (!is_reused) make_folder(folder);
  try {
    for (const auto& [name, bytes] : files) {
      throw_if_interrupted();
      write_file_in(folder, from_utf8(name), bytes);
    }
  } catch (...) {
    for (const auto& file : files) fs::remove_all(folder / *from_utf8(file.first).begin(), ignored);
    if (!is_reused) fs::remove(folder, ignored);
    throw;
  }
}

}  // namespace envrack::host::cli
