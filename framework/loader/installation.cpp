#include "loader/installation.hpp"

#include <envrack/kit/text.hpp>

#include "core/error.hpp"
#include "core/files.hpp"
#include "loader/native_library.hpp"

namespace envrack::host {

namespace fs = std::filesystem;
using kit::concat;

Installation Installation::locate() {
  static const fs::path prefix = [] {
    const fs::path file = fs::weakly_canonical(own_file());
    std::error_code ignored;
    for (fs::path folder = file; folder.has_relative_path();) {
      folder = folder.parent_path();
      if (fs::is_directory(folder / "lib" / "envrack", ignored)) return folder;
    }
    throw Failure(concat(to_utf8(file),
                         ": no folder above it holds lib/envrack; move the whole installation "
                         "together, or link to this file instead of copying it"));
  }();
  return {prefix};
}

fs::path Installation::internal_program(std::string_view name) const {
  return prefix / "lib" / "envrack" / concat(name, program_suffix);
}

}  // namespace envrack::host
