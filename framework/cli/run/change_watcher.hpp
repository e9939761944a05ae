// Notices when a manifest's file, one of its bases or a plugin has changed.
#pragma once

#include <chrono>
#include <filesystem>
#include <memory>
#include <string>

#include "runtime/composition.hpp"

namespace envrack::host::cli {

class ChangeWatcher {
 public:
  explicit ChangeWatcher(const Composition& composition);

  /// True once for each change, whether or not it can be taken up. Cheap to call at every step.
  bool changed(const Composition& composition);

 private:
  std::filesystem::path file_;
  std::string text_;
  std::shared_ptr<const Registry> registry_;
  std::chrono::steady_clock::time_point looked_{};
};

}  // namespace envrack::host::cli
