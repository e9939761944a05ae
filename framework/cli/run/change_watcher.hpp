// Notices when a manifest's file, one of its bases or a plugin has changed.
#pragma once

#include <chrono>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "runtime/composition.hpp"

namespace envrack::host::cli {

class ChangeWatcher {
 public:
  explicit ChangeWatcher(const Composition& composition);

  /// True once for each change, whether or not it can be taken up. Cheap to call at every step.
  /// A change that leaves a file unusable is held back for a while, since it may be under way.
  bool changed(const Composition& composition);

 private:
  std::filesystem::path file_;
  std::string text_;
  std::shared_ptr<const Registry> registry_;
  std::chrono::steady_clock::time_point looked_{};
  std::optional<std::chrono::steady_clock::time_point> changed_;  // Until it has been reported.
};

}  // namespace envrack::host::cli
