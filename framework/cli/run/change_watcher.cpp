#include "cli/run/change_watcher.hpp"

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
  try {
    text = content_of(Manifest::load(file_));
  } catch (const InputError& error) {
    text = error.what();
  }
  bool any = std::exchange(text_, text) != text;
  if (registry_->paths() != composition.registry->paths()) registry_ = composition.registry;
  if (registry_->outdated()) {
    try {
      registry_ = registry_->rediscover(registry_->paths());
      any = true;
    } catch (const InputError&) {
      // A build has removed its folder for the moment. What is loaded goes on.
    }
  }
  return any;
}

}  // namespace envrack::host::cli
