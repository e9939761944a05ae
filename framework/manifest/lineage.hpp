// Which file stated each value of a manifest that extends others.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "manifest/edit.hpp"

namespace envrack::host {

/// Empty for a manifest that extends none.
struct Lineage {
  static constexpr int from_edit = -1;
  static constexpr int from_itself = 0;  // And n stands for bases[n - 1].

  std::vector<std::filesystem::path> bases{};  // Absolute, in the order in which they were merged.
  /// JSON of the document's shape, which has the origin of each value in its place.
  std::string origins{};
  std::string own{};             // JSON: what a manifest from memory states itself.
  std::vector<KeyPath> unset{};  // As in Manifest, for the nulls of its files.

  bool operator==(const Lineage&) const = default;
  /// For what is stored, and must open without the bases. Null if there are none.
  Json to_json() const;
  static Lineage from_json(const Json& stored);
};

/// The origins of a value that one file or edit stated as a whole.
Json origins_of(const Json& value, int origin);

/// Changes the origins as an edit has changed the document. `steps` have positions for lists.
void follow_edit(Json& origins, const Json& edited, const KeyPath& steps, bool removed);

/// The origins of all values at the place that a message starts with, each once.
std::vector<int> origins_named_by(const std::string& message, const Json& origins);

}  // namespace envrack::host
