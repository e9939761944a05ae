// The components that a manifest names.
#pragma once

#include <map>
#include <string>
#include <vector>

#include <envrack/component.h>

#include "core/json.hpp"
#include "manifest/stated_paths.hpp"

namespace envrack::host {

inline constexpr int manifest_format = 1;

struct Entry {
  envrack_kind kind = 0;
  std::string place{};  // For messages: "features.market", "reward.1".
  std::string key{};    // A table's or a feature's key, or a reward term's name.
  /// Stays the same when other entries come and go. It keys random draws and saved state.
  std::string id{};
  std::string type{};
  std::string parameters = "{}";  // JSON, without the keys that the host reads.
  std::map<std::string, std::string> inputs{};
  std::string version{};  // Empty unless pinned.
  bool observe = true;
  double weight = 1;
  /// The paths of parameters that an edit removed although they were not given.
  std::vector<std::vector<std::string>> unset{};
  /// Empty unless a base in another folder stated some of it. Equal parameters name the same files
  /// only if this, and the manifest's folder, are equal too.
  std::vector<StatedText> stated{};
};

/// Checks all that needs no plugin. The entries come in the order in which they are created:
/// sources, the env, the venue, gates from last to first, the action, features, rewards and
/// the policy.
std::vector<Entry> read_entries(const Json& document);

/// The object that reads as this entry.
Json as_written(const Entry& entry);

/// Refuses a document of another format, or with a top-level key that is no section.
void check_section_names(const Json& document);

/// Refuses `found` unless the condition holds.
void expect_value(bool holds, const std::string& place, const std::string& wanted,
                  const Json& found);

/// Letters, digits, '_' and '-', and anything beyond ASCII: safe in a key path, a list and a
/// header.
bool is_plain_name(const std::string& name);

}  // namespace envrack::host
