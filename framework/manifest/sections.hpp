// The top-level keys of a manifest. Checking, merging and `envrack schema` all read this one list.
#pragma once

#include <string>
#include <vector>

#include <envrack/component.h>

namespace envrack::host {

enum class SectionHolds { settings, one_entry, entry_or_list, named_entries };

struct Section {
  const char* name;
  const char* description;
  const char* schema = "{}";  // Of settings, for editors.
  SectionHolds holds = SectionHolds::settings;
  envrack_kind kind = 0;  // Of entries.
};

const std::vector<Section>& sections();
std::vector<std::string> section_names();
/// Settings, for a name that is no section's.
SectionHolds what_section_holds(const std::string& name);

/// A JSON object: the schema of each key that the host reads in an entry of this kind.
std::string host_keys_schema(envrack_kind kind);

}  // namespace envrack::host
