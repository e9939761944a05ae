// The section `requires`: the plugins that a manifest needs.
#pragma once

#include <string>
#include <vector>

#include <envrack/component.h>

#include "core/json.hpp"

namespace envrack::host {

/// A text is empty where the manifest does not give it.
struct Requirement {
  envrack_kind kind = 0;
  std::string name{};
  std::string version{};  // A range.
  std::string hash{};     // Of the library.
  std::string install{};  // For people. It is only ever shown.

  /// "KIND:NAME", its key in the section.
  std::string key() const;
};

/// Null is a section that requires nothing.
std::vector<Requirement> read_requirements(const Json& section);

/// A range is conditions between commas, such as ">=1.2, <2". A version with no operator stands for
/// all that start with it, so "1.2" admits 1.2.3. An empty range admits all.
bool is_in_range(const std::string& version, const std::string& range);

/// From this version up to the next that may break with it: ">=1.2.3, <2", or ">=0.4, <0.5".
std::string compatible_range(const std::string& version);

}  // namespace envrack::host
