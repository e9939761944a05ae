// envrack schema
#include "cli/command.hpp"
#include "cli/console.hpp"
#include "manifest/editor_schema.hpp"

namespace envrack::host::cli {
namespace {

int print_schema(const Arguments& arguments) {
  const auto registry = arguments.discover_for_manifest();
  std::vector<ComponentSchema> components;
  for (const ComponentInfo& found : registry->components()) {
    components.push_back({found.kind, found.name, found.summary, found.schema});
  }
  print(editor_schema(components));
  return 0;
}

}  // namespace

Command schema_command() {
  return {"schema",
          "Print a JSON Schema of manifests, for an editor",
          {"[MANIFEST]"},
          {},
          print_schema};
}

}  // namespace envrack::host::cli
