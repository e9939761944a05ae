#include "cli/files_in_use.hpp"

#include <algorithm>

#include "cli/console.hpp"
#include "core/drafts.hpp"
#include "core/error.hpp"

namespace envrack::host::cli {
namespace {

namespace fs = std::filesystem;

fs::path place_of(const fs::path& path) {
  std::error_code ignored;
  const fs::path place = fs::weakly_canonical(fs::absolute(path, ignored), ignored);
  return place.has_filename() ? place : place.parent_path();
}

}  // namespace

void FilesInUse::add(const fs::path& path) {
  if (!path.empty()) places_.push_back(place_of(path));
}

void FilesInUse::add(const Composition& composition) {
  add(composition.manifest.file);
  for (const fs::path& base : composition.manifest.lineage.bases) add(base);
  for (const auto& instance : composition.instances) {
    add(instance->code->info.path);
    for (const fs::path& path : instance->paths) add(path);
  }
}

bool FilesInUse::has(const fs::path& path) const {
  // Where names ignore case, two spellings may be one file.
  return std::any_of(places_.begin(), places_.end(), [&, place = place_of(path)](const auto& used) {
    std::error_code absent;
    return used == place || fs::equivalent(used, place, absent);
  });
}

void FilesInUse::require_free(const std::string& given, const OutputFile& output) const {
  if (!output.is_file()) return;
  if (has(output.target())) {
    throw InputError(given +
                     ": this command already reads or writes that file; choose another name");
  }
  if (fs::exists(output.target()) && (has(fs::absolute(from_utf8(given)).parent_path()) ||
                                      has(place_of(output.target()).parent_path()))) {
    throw InputError(given + ": it exists in a folder that this command reads; write it elsewhere");
  }
}

void sweep_beside(const fs::path& output) {
  for (const auto& [draft, kept_as] : sweep_drafts_beside(output)) {
    log_info("a killed run left " + to_utf8(draft) +
             (kept_as.empty() ? "; it is removed" : "; it is now " + to_utf8(kept_as)));
  }
}

fs::path output_path(const std::string& given) {
  if (given.empty()) throw InputError("an output file's name is empty; give one");
  if (given == "-") throw InputError("'-' is not an output file's name; give one, or /dev/stdout");
  return from_utf8(given);
}

}  // namespace envrack::host::cli
