// envrack describe
#include <algorithm>
#include <cmath>
#include <utility>

#include <nlohmann/json.hpp>

#include "cli/command.hpp"
#include "cli/console.hpp"
#include "cli/text_layout.hpp"
#include "core/error.hpp"
#include "core/files.hpp"
#include "core/kind.hpp"
#include "manifest/json_text.hpp"
#include "manifest/schema_words.hpp"
#include "runtime/columns/values.hpp"
#include "runtime/compose/plugin_vetting.hpp"
#include "runtime/describe/description.hpp"

namespace envrack::host::cli {
namespace {

using kit::concat;
using Rows = std::vector<std::vector<std::string>>;

std::string section(const char* title, const Rows& rows) {
  return rows.empty() ? "" : concat(title, "\n", format_columns(rows, "", "  "), "\n");
}

/// Adds what a local "$ref" points to. Its target leaves `root`, so that a cycle ends.
Json with_reference(Json schema, Json& root) {
  if (!schema.contains("$ref") || !schema["$ref"].is_string()) return schema;
  const auto reference = schema["$ref"].get<std::string>();
  if (!reference.starts_with("#/")) return schema;
  const Json::json_pointer pointer(reference.substr(1));
  if (!root.contains(pointer) || !root[pointer].is_object()) return schema;
  Json target = std::exchange(root[pointer], Json());
  target.update(schema);
  return target;
}

std::string parameters_text(const Json& schema, const std::string& prefix, const Json& root) {
  std::string text;
  if (!schema.contains("properties")) return text;
  const Json required = schema.value("required", Json::array());
  for (const auto& [key, written] : schema["properties"].items()) {
    Json unvisited = root;
    const Json property = with_reference(written, unvisited);
    text += concat("  ", prefix, key, ": ", describe_schema(property));
    if (!property.is_object()) continue;
    if (property.contains("default") && !property.contains("properties")) {
      text += concat(" (default ", to_text(property["default"]), ")");
    }
    if (std::find(required.begin(), required.end(), key) != required.end()) text += " (required)";
    text += "\n";
    if (property.contains("description")) {
      text += concat("      ", property["description"].get<std::string>(), "\n");
    }
    text += parameters_text(property, concat(prefix, key, "."), unvisited);
  }
  return text;
}

std::string component_text(const ComponentInfo& component) {
  const Json schema = describe_component(component)["parameters"];
  const std::string parameters = parameters_text(schema, "", schema);
  return concat(kind_name(component.kind), " ", component.name, " ", component.version, ": ",
                component.summary, "\nfrom ", to_utf8(component.path), "\n\n",
                parameters.empty() ? "It takes no parameters.\n" : "Parameters\n" + parameters);
}

/// Of two components with one name, whether the bare name means `other` and not `one`. A component
/// that a later release ships must not take a name from the one that it meant before.
bool gives_way(const ComponentInfo& one, const ComponentInfo& other) {
  if (is_shipped(one.path) != is_shipped(other.path)) return is_shipped(one.path);
  if (one.kind == ENVRACK_KIND_POLICY) return other.kind != ENVRACK_KIND_POLICY;
  return one.kind == ENVRACK_KIND_FEATURE && other.kind == ENVRACK_KIND_REWARD;
}

std::string full_name(const ComponentInfo& component) {
  return concat(kind_name(component.kind), ":", component.name);
}

/// `wanted` is NAME or KIND:NAME.
void describe_components(const std::string& wanted, const Arguments& arguments) {
  const auto registry = arguments.discover();
  std::vector<std::string> names;
  std::vector<ComponentInfo> found;
  for (const ComponentInfo& component : registry->components()) {
    names.push_back(component.name);
    if (wanted == component.name || wanted == full_name(component)) found.push_back(component);
  }
  if (found.empty()) throw InputError(kit::unknown_name("component or file", wanted, names));
  std::vector<ComponentInfo> meant;
  std::vector<ComponentInfo> others;
  for (const ComponentInfo& one : found) {
    const auto outranks = [&](const ComponentInfo& other) { return gives_way(one, other); };
    (std::ranges::any_of(found, outranks) ? others : meant).push_back(one);
  }
  if (!arguments.json()) {
    std::vector<std::string> texts;
    texts.reserve(found.size());
    for (const ComponentInfo& one : meant) texts.push_back(component_text(one));
    for (const ComponentInfo& one : others) texts.push_back(component_text(one));
    return print(kit::join(texts, "\n"));
  }
  if (meant.size() > 1) {
    throw InputError(concat(found.size(), " kinds have a component '", wanted,
                            "', and --json gives one; choose it, as in ", full_name(meant[0])));
  }
  for (const ComponentInfo& other : others) {
    log_info(concat("this is ", full_name(meant[0]), "; there is also ", full_name(other)));
  }
  print(to_text(describe_component(meant[0]), 2) + "\n");
}

Rows space_rows(const Composition& composition, const std::vector<SignalId>& ids) {
  Rows rows;
  for (const SignalId id : ids) {
    const SignalInfo& signal = composition.signals[id];
    std::vector<std::string> notes;
    if (std::isfinite(signal.low) || std::isfinite(signal.high))
      notes.push_back(allowed_values(signal));
    for (const auto& labels : signal.labels) {
      if (labels.empty()) continue;
      notes.push_back(labels.size() <= 12 ? kit::join(labels)
                                          : concat(labels.front(), " ... ", labels.back()));
    }
    rows.push_back({signal.name, signal.type_text(), kit::join(notes, "; ")});
  }
  return rows;
}

std::string manifest_text(const Composition& composition) {
  const Json described = describe_composition(composition);
  Rows components;
  for (const auto& instance : composition.instances) {
    components.push_back({instance->entry.place, instance->entry.type, instance->code->info.version,
                          instance->parameters.complete});
  }
  Rows tables;
  for (const auto& [name, table] : described["tables"].items()) {
    tables.push_back(
        {name, format_number(table["rows"].get<double>()) + " rows", table.value("period", ""),
         table.contains("first") ? concat(table.value("first", ""), " to ", table.value("last", ""))
                                 : ""});
  }
  Rows signals;
  for (const Json& signal : described["signals"]) {
    const auto name = signal["name"].get<std::string>();
    signals.push_back({name, composition.signals[*composition.find_signal(name)].type_text(),
                       signal["writer"].get<std::string>(),
                       kit::join(signal["flags"].get<std::vector<std::string>>(), " "),
                       signal["description"].get<std::string>()});
  }
  Rows notices;
  for (const std::string& notice : composition.notices()) notices.push_back({notice});
  std::string text =
      concat(section("Components", components), section("Tables", tables),
             section("Observation", space_rows(composition, composition.observations)),
             section("Action", space_rows(composition, composition.actions)),
             section("Signals", signals), section("Notices", notices));
  text.pop_back();
  return text;
}

int describe(const Arguments& arguments) {
  const std::string& wanted = arguments.operands()[0];
  std::error_code ignored;
  if (wanted.find_first_of("./\\") == std::string::npos &&
      !std::filesystem::is_regular_file(from_utf8(wanted), ignored)) {
    describe_components(wanted, arguments);
    return 0;
  }
  const CompositionPtr composition = arguments.compose(arguments.manifest());
  print(arguments.json() ? to_text(describe_composition(*composition), 2) + "\n"
                         : manifest_text(*composition));
  return 0;
}

}  // namespace

Command describe_command() {
  return {"describe",
          "Show a component's parameters, or a manifest's signals and spaces",
          {"NAME-or-MANIFEST"},
          {},
          describe};
}

}  // namespace envrack::host::cli
