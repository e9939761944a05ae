// envrack list
#include <nlohmann/json.hpp>

#include "cli/command.hpp"
#include "cli/console.hpp"
#include "cli/text_layout.hpp"
#include "core/files.hpp"
#include "core/kind.hpp"
#include "loader/installation.hpp"
#include "manifest/json_text.hpp"

namespace envrack::host::cli {
namespace {

std::string as_json(const Registry& registry) {
  Json all = Json::array();
  for (const ComponentInfo& component : registry.components()) {
    Json hidden = Json::array();
    for (const auto& path : component.hides) hidden.push_back(to_utf8(path));
    all.push_back({{"kind", kind_name(component.kind)},
                   {"name", component.name},
                   {"version", component.version},
                   {"path", to_utf8(component.path)},
                   {"summary", component.summary},
                   {"hides", hidden}});
  }
  return to_text(all, 2) + "\n";
}

std::string as_text(const Registry& registry) {
  const auto own_folder = Installation::locate().plugin_folder();
  std::vector<std::vector<std::string>> rows{{"KIND", "NAME", "VERSION", "SUMMARY"}};
  for (const ComponentInfo& component : registry.components()) {
    rows.push_back(
        {kind_name(component.kind), component.name, component.version, component.summary});
    if (component.path.parent_path() != own_folder || !component.hides.empty()) {
      rows.push_back({"", "", "", "  from " + to_utf8(component.path)});
    }
    for (const auto& path : component.hides)
      rows.push_back({"", "", "", "  hides " + to_utf8(path)});
  }
  return format_columns(rows);
}

int list(const Arguments& arguments) {
  const auto registry = arguments.discover_for_manifest();
  print(arguments.json() ? as_json(*registry) : as_text(*registry));
  return 0;
}

}  // namespace

Command list_command() {
  return {"list", "List the components that can be found", {"[MANIFEST]"}, {}, list};
}

}  // namespace envrack::host::cli
