// An entry's parameters, checked against its component's schema.
#pragma once

#include <string>

#include "manifest/entries.hpp"

namespace envrack::host {

/// Both are JSON objects.
struct Parameters {
  std::string complete;  // With defaults filled in.
  /// What saved state depends on: no harmless key and nothing that equals its default, with keys
  /// sorted. Two entries that mean the same give the same text.
  std::string essential;
};

/// An empty schema allows no parameter. Throws an InputError that gives the place.
Parameters check_parameters(const Entry& entry, const std::string& schema);

}  // namespace envrack::host
