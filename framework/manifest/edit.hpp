// Changes to a JSON document, by key path.
#pragma once

#include <string>
#include <vector>

#include "core/json.hpp"

namespace envrack::host {

/// The keys and positions along a path.
using KeyPath = std::vector<std::string>;

/// Removes the paths that start with `steps`.
void forget_paths_below(std::vector<KeyPath>& paths, const KeyPath& steps);

/// Sets the value at a dotted path, such as "exchange.fee" or "reward.1.weight". An entry of a list
/// also goes by its name, or else its type. A missing object on the way is created, the position
/// after a list's last appends, and null removes.
struct Edit {
  std::string path;
  std::string json;

  /// From "KEY.PATH=VALUE", where VALUE is JSON, or else text.
  static Edit parse(const std::string& assignment);

  /// "a.b[1].c" reads as "a.b.1.c".
  KeyPath steps() const;
  /// The same, with a position in place of each name of a list's entry.
  KeyPath steps_in(const Json& document) const;
  /// False if it is a removal, and found nothing to remove.
  bool apply(Json& document) const;
  std::string applied_to(const std::string& document) const;
};

}  // namespace envrack::host
