// The manifest's section `guard`.
#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "core/json.hpp"

namespace envrack::host {

struct GuardSettings {
  /// Ids such as "reward.mine". "features" and "reward" stand for all of that section.
  std::vector<std::string> isolate{};
  std::chrono::nanoseconds timeout = std::chrono::seconds(10);
  bool revert = false;
  bool trial = true;

  /// From a whole manifest. Throws an InputError that names the key at fault.
  static GuardSettings of(const Json& document);
};

}  // namespace envrack::host
