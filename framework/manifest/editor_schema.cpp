#include "manifest/editor_schema.hpp"

#include <algorithm>

#include <envrack/kit/text.hpp>
#include <nlohmann/json.hpp>

#include "core/kind.hpp"
#include "manifest/json_text.hpp"
#include "manifest/schema_words.hpp"
#include "manifest/sections.hpp"

namespace envrack::host {
namespace {

using kit::concat;

constexpr const char* definitions_at = "#/definitions/";
constexpr const char* partial_prefix = "partial-";

Json reference_to(const std::string& definition) {
  return Json::object({{"$ref", definitions_at + definition}});
}

Json of_type(const char* type) { return Json::object({{"type", type}}); }

/// Visits the schemas of an object's members.
template <class Visit>
void for_member_schemas(Json& schema, const Visit& visit) {
  for (const char* keyword : {"properties", "patternProperties"}) {
    if (!member(schema, keyword).is_object()) continue;
    for (Json& property : schema[keyword]) visit(property);
  }
  if (member(schema, "additionalProperties").is_object()) visit(schema["additionalProperties"]);
}

/// Goes only where check_parameters goes. A condition that lists some keys must admit the others.
void add_host_rules(Json& schema) {
  if (!schema.is_object()) return;
  for_member_schemas(schema, add_host_rules);
  if (schema.contains("items")) add_host_rules(schema["items"]);
  if (member(schema, "definitions").is_object()) {
    for (Json& definition : schema["definitions"]) add_host_rules(definition);
  }
  if (!schema.contains("properties")) {
    if (!branches_of(schema).is_array()) return;
    Json& branches = schema[schema.contains("anyOf") ? "anyOf" : "oneOf"];
    for (const char* type : {"object", "array"}) {
      const auto fits = [&](const Json& branch) { return allows_type(branch, type); };
      if (std::count_if(branches.begin(), branches.end(), fits) != 1) continue;
      add_host_rules(*std::find_if(branches.begin(), branches.end(), fits));
    }
    return;
  }
  if (!schema.contains("patternProperties")) schema.emplace("additionalProperties", false);
  if (!member(schema, "required").is_array()) return;
  const Json& properties = schema["properties"];
  std::erase_if(schema["required"].get_ref<Json::array_t&>(), [&](const Json& key) {
    return key.is_string() && member(properties, key.get<std::string>()).contains("default");
  });
}

/// A component's references start from its own schema, which becomes one definition among many.
void move_references(Json& schema, const std::string& definition) {
  if (!schema.is_structured()) return;
  if (const Json& reference = member(schema, "$ref"); reference.is_string()) {
    const auto target = reference.get<std::string>();
    if (target.starts_with('#')) schema["$ref"] = definitions_at + definition + target.substr(1);
  }
  for (Json& part : schema) move_references(part, definition);
}

/// For what is merged into a base. A list replaces its base's, so its items stay whole.
void make_partial(Json& schema) {
  if (!schema.is_object()) return;
  if (const Json& reference = member(schema, "$ref"); reference.is_string()) {
    auto target = reference.get<std::string>();
    // Only definitions lie in a partial schema where they lie in the whole one.
    if (target.starts_with(definitions_at) && target.find("/properties/") == std::string::npos) {
      schema["$ref"] = target.insert(std::string_view(definitions_at).size(), partial_prefix);
    }
  }
  for (const char* keyword : {"required", "minProperties", "maxProperties", "dependencies", "not",
                              "if", "then", "else"}) {
    schema.erase(keyword);
  }
  if (schema.contains("oneOf")) {
    const Json branches = schema["oneOf"];
    schema.erase("oneOf");
    schema["anyOf"] = branches;
  }
  for (const char* keyword : {"anyOf", "allOf", "definitions"}) {
    if (!member(schema, keyword).is_structured()) continue;
    for (Json& part : schema[keyword]) make_partial(part);
  }
  for_member_schemas(schema, [](Json& property) {
    make_partial(property);
    Json nullable = Json::object({{"anyOf", Json::array({property, of_type("null")})}});
    if (property.contains("description")) nullable["description"] = property["description"];
    property = nullable;
  });
}

Json schema_of_component(const ComponentSchema& component, const std::string& definition) {
  Json schema = component.schema.empty() ? Json::object() : Json::parse(component.schema);
  schema.erase("$schema");
  schema.erase("$id");
  schema["description"] = component.summary;
  if (!member(schema, "properties").is_object()) schema["properties"] = Json::object();
  schema["properties"].update(Json::parse(host_keys_schema(component.kind)));
  add_host_rules(schema);
  move_references(schema, definition);
  return schema;
}

/// Defines KIND, an entry of any type, and KIND.NAME for each component; and each of them partial.
void define_kind(envrack_kind kind, const std::vector<ComponentSchema>& components,
                 Json& definitions) {
  for (const std::string prefix : {"", partial_prefix}) {
    Json names = Json::array();
    Json summaries = Json::array();
    Json rules = Json::array();
    Json any_type = Json::array({Json::object({{"required", Json::array({"type"})}})});
    for (const ComponentSchema& component : components) {
      if (component.kind != kind) continue;
      const std::string name = concat(kind_name(kind), ".", component.name);
      Json schema = schema_of_component(component, name);
      if (!prefix.empty()) make_partial(schema);
      definitions[prefix + name] = schema;
      names.push_back(component.name);
      summaries.push_back(component.summary);
      Json rule;
      rule["if"]["properties"]["type"]["const"] = component.name;
      rule["if"]["required"] = Json::array({"type"});
      rule["then"] = reference_to(prefix + name);
      rules.push_back(rule);
      any_type.push_back(reference_to(prefix + name));
    }
    Json entry = of_type("object");
    entry["properties"]["type"] = {{"enum", names}, {"enumDescriptions", summaries}};
    if (!rules.empty()) entry["allOf"] = rules;
    if (prefix.empty()) {
      entry["required"] = Json::array({"type"});
    } else {
      // Its base has the type, so its keys must fit some component of the kind.
      entry["anyOf"] = any_type;
    }
    definitions[prefix + kind_name(kind)] = entry;
  }
}

Json schema_of_section(const Section& section) {
  Json schema = Json::parse(section.schema);
  add_host_rules(schema);
  const Json entry = reference_to(kind_name(section.kind));
  if (section.holds == SectionHolds::one_entry) schema["allOf"] = Json::array({entry});
  if (section.holds == SectionHolds::entry_or_list) {
    const Json list = {{"type", "array"}, {"minItems", 1}, {"items", entry}};
    schema["anyOf"] = Json::array({entry, list});
  }
  if (section.holds == SectionHolds::named_entries) {
    schema = {{"type", "object"}, {"additionalProperties", entry}};
  }
  return schema;
}

}  // namespace

std::string editor_schema(const std::vector<ComponentSchema>& components) {
  Json definitions = Json::object();
  Json outline = Json::object();
  Json whole = Json::object({{"required", Json::array({"envrack", "env"})}});
  for (const Section& section : sections()) {
    outline[section.name]["description"] = section.description;
    whole["properties"][section.name] = schema_of_section(section);
    if (section.holds != SectionHolds::settings) define_kind(section.kind, components, definitions);
  }
  Json partial = whole;
  make_partial(partial);
  const Json schema = {{"$schema", "http://json-schema.org/draft-07/schema#"},
                       {"title", "envrack manifest"},
                       {"type", "object"},
                       {"properties", outline},
                       {"additionalProperties", false},
                       {"if", Json::object({{"required", Json::array({"extends"})}})},
                       {"then", partial},
                       {"else", whole},
                       {"definitions", definitions}};
  return to_text(schema, 1) + "\n";
}

}  // namespace envrack::host
