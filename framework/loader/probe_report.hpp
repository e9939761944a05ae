// What the probe tells the host about one library, and how that travels between them.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "loader/registry.hpp"

namespace envrack::host {

struct ProbeReport {
  std::string fault;  // Empty if the library is sound.
  std::vector<ComponentInfo> components{};
  bool hung = false;  // The host's own finding, which does not travel.
};

std::string encode(const ProbeReport& report);

/// Removes the first report from `bytes`. Gives nothing if that is incomplete or damaged.
std::optional<ProbeReport> take_report(std::string_view& bytes);

}  // namespace envrack::host
