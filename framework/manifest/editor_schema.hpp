// A JSON Schema of whole manifests, for editors.
#pragma once

#include <string>
#include <vector>

#include <envrack/component.h>

namespace envrack::host {

struct ComponentSchema {
  envrack_kind kind;
  std::string name;
  std::string summary;
  std::string schema;  // Empty if it takes no parameters.
};

/// Draft 7. It states the rules that the host adds to a component's own schema: unknown keys are
/// refused, and what has a default is not required. With `extends`, any key may be absent or null.
std::string editor_schema(const std::vector<ComponentSchema>& components);

}  // namespace envrack::host
