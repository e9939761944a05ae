#include "cli/run/change_watcher.hpp"

#include <algorithm>
#include <utility>

#include "core/error.hpp"
#include "core/files.hpp"

namespace envrack::host::cli {
namespace {

/// A value that moves to a base in another folder may name another file.
std::string content_of(const Manifest& manifest) {
  std::string text = manifest.written + manifest.lineage.origins;
  for (const std::filesystem::path& base : manifest.lineage.bases) text += to_utf8(base);
  return text;
}

/// How long a file that cannot be read may stay as it is, and still be taken for unfinished.
constexpr std::chrono::seconds time_to_write(1);
/// The same for a library that is missing or empty, as a linker leaves it while it works.
constexpr std::chrono::seconds time_to_link(10);

bool is_yet_to_be_linked(const std::filesystem::path& library) {
  std::error_code error;
  return !std::filesystem::is_regular_file(library, error) ||
         std::filesystem::is_empty(library, error);
}

/// How long to wait for the libraries that `found` lacks, and the composition did not.
std::chrono::seconds patience_with(const Registry& found, const Composition& composition) {
  for (const auto& instance : composition.instances) {
    const std::filesystem::path& library = instance->code->info.path;
    if (!library.empty() && is_yet_to_be_linked(library)) return time_to_link;
  }
  std::chrono::seconds patience(0);
  const std::vector<PluginProblem>& known = composition.registry->problems();
  for (const PluginProblem& problem : found.problems()) {
    if (std::ranges::count(known, problem.path, &PluginProblem::path) > 0) continue;
    if (is_yet_to_be_linked(problem.path)) return time_to_link;
    patience = time_to_write;
  }
  return patience;
}

}  // namespace

ChangeWatcher::ChangeWatcher(const Composition& composition)
    : file_(composition.manifest.file),
      text_(content_of(composition.manifest)),
      registry_(composition.registry) {}

bool ChangeWatcher::changed(const Composition& composition) {
  const auto now = std::chrono::steady_clock::now();
  if (now - looked_ < std::chrono::milliseconds(100)) return false;
  looked_ = now;
  std::string text;
  std::chrono::seconds patience(0);
  try {
    text = content_of(Manifest::load(file_));
  } catch (const InputError& error) {
    text = error.what();
    patience = time_to_write;
  }
  if (std::exchange(text_, text) != text) changed_ = now;
  if (registry_->paths() != composition.registry->paths()) registry_ = composition.registry;
  if (registry_->outdated()) {
    try {
      registry_ = registry_->rediscover(registry_->paths());
      changed_ = now;
    } catch (const InputError&) {
      // A build has removed its folder for the moment. What is loaded goes on.
    }
  }
  if (!changed_) return false;
  if (now - *changed_ < std::max(patience, patience_with(*registry_, composition))) return false;
  changed_.reset();
  return true;
}

}  // namespace envrack::host::cli
