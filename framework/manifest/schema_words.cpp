#include "manifest/schema_words.hpp"

#include <algorithm>
#include <vector>

#include <envrack/kit/text.hpp>
#include <nlohmann/json.hpp>

#include "manifest/json_text.hpp"

namespace envrack::host {
namespace {

using kit::concat;

std::string describe_range(const Json& schema) {
  const auto bound = [&](const char* key) { return concat(schema[key].get<double>()); };
  if (schema.contains("minimum") && schema.contains("maximum")) {
    return concat(" from ", bound("minimum"), " to ", bound("maximum"));
  }
  std::vector<std::string> limits;
  if (schema.contains("minimum")) limits.push_back(" of at least " + bound("minimum"));
  if (schema.contains("exclusiveMinimum")) limits.push_back(" above " + bound("exclusiveMinimum"));
  if (schema.contains("maximum")) limits.push_back(" up to " + bound("maximum"));
  if (schema.contains("exclusiveMaximum")) limits.push_back(" below " + bound("exclusiveMaximum"));
  return kit::join(limits, " and");
}

std::string describe_type(const std::string& type, const Json& schema) {
  if (type == "integer") return "a whole number" + describe_range(schema);
  if (type == "number") return "a number" + describe_range(schema);
  if (type == "boolean") return "true or false";
  if (type == "object") return "an object";
  if (type == "string") {
    std::string text = "text";
    if (schema.contains("maxLength"))
      text += concat(" of up to ", to_text(schema["maxLength"]), " characters");
    if (schema.contains("pattern")) text += " that matches " + to_text(schema["pattern"]);
    return text;
  }
  if (type != "array") return type;
  std::string text = "a list";
  if (schema.contains("minItems")) text += " of at least " + to_text(schema["minItems"]);
  if (schema.contains("maxItems")) text += " (at most " + to_text(schema["maxItems"]) + ")";
  if (member(schema, "uniqueItems") == true) text += " with no repeats";
  if (member(schema, "items").is_object()) text += ", each " + describe_schema(schema["items"]);
  return text;
}

}  // namespace

bool allows_type(const Json& schema, const std::string& type) {
  const Json& types = member(schema, "type");
  return std::find(types.begin(), types.end(), type) != types.end();
}

const Json& branches_of(const Json& schema) {
  return member(schema, schema.contains("anyOf") ? "anyOf" : "oneOf");
}

std::string describe_schema(const Json& schema) {
  std::vector<std::string> options;
  for (const Json& option : member(schema, "enum")) options.push_back(to_text(option));
  if (schema.contains("const")) options.push_back(to_text(schema["const"]));
  if (options.empty()) {
    for (const Json& type : member(schema, "type")) {
      options.push_back(describe_type(type.get<std::string>(), schema));
    }
  }
  if (options.empty()) {
    for (const Json& branch : branches_of(schema)) options.push_back(describe_schema(branch));
  }
  return options.empty() ? "a value" : kit::join(options, " or ");
}

}  // namespace envrack::host
