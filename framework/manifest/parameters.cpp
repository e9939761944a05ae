#include "manifest/parameters.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>
#include <vector>

#include <envrack/kit/text.hpp>
#include <nlohmann/json.hpp>

#include "core/error.hpp"
#include "manifest/json_text.hpp"
#include "manifest/schema_check.hpp"
#include "manifest/schema_words.hpp"
#include "manifest/sections.hpp"

namespace envrack::host {
namespace {

using kit::concat;

std::vector<std::string> host_keys(envrack_kind kind) {
  return keys_of(Json::parse(host_keys_schema(kind)));
}

/// Makes 2.0 read as 2 does.
Json with_whole_numbers(Json value) {
  if (value.is_structured()) {
    for (Json& item : value) item = with_whole_numbers(item);
  } else if (value.is_number_float()) {
    const auto number = value.get<double>();
    if (number == std::floor(number) && std::abs(number) < 0x1p53) {
      return static_cast<std::int64_t>(number);
    }
  }
  return value;
}

/// Walks a value beside its schema. The validator decides what is valid; this adds what it lacks:
/// defaults, closed objects, and the exact place of a fault.
class SchemaWalker {
 public:
  explicit SchemaWalker(const Json& root) : root_(root) {}

  void complete(Json& value, const Json& written, const std::string& place,
                std::vector<std::string> other_keys = {}) const {
    const Json& schema = schema_for(value, written);
    if (value.is_number_float() && allows_type(schema, "integer"))
      value = with_whole_numbers(value);
    if (value.is_object() && schema.contains("properties")) {
      refuse_unknown_keys(value, schema, place, std::move(other_keys));
      for (const auto& [key, property] : schema["properties"].items()) {
        if (!value.contains(key) && property.contains("default")) value[key] = property["default"];
      }
    }
    if (value.is_string() && schema.contains("pattern")) refuse_long_text(value, place);
    if (value.is_array() && member(schema, "uniqueItems") == true) refuse_repeats(value, place);
    if (!value.is_structured()) return;
    for (const auto& [key, child] : value.items()) {
      complete(child, child_schema(value, schema, key), concat(place, ".", key));
    }
  }

  /// Removing a key that could not have been given is a typo.
  void refuse_unknown_path(const std::vector<std::string>& steps, const Entry& entry) const {
    std::vector<std::string> others = host_keys(entry.kind);
    if (std::find(others.begin(), others.end(), steps[0]) != others.end()) return;
    const Json* written = &root_;
    std::string place = entry.place;
    for (const std::string& step : steps) {
      const Json given = {{step, nullptr}};
      const Json& schema = schema_for(given, *written);
      if (schema.contains("properties")) {
        refuse_unknown_keys(given, schema, place, std::exchange(others, {}));
      }
      written = &child_schema(allows_type(schema, "array") ? Json::array() : given, schema, step);
      place += "." + step;
    }
  }

  /// Throws for the innermost part of `value` that breaks its schema.
  void refuse_if_invalid(const Json& value, const Json& written, const std::string& place) const {
    if (written.is_null()) return;
    Json alone = written;
    if (alone.is_object() && root_.contains("definitions")) {
      alone["definitions"] = root_["definitions"];
    }
    const std::string violation = schema_violation(alone, value);
    if (violation.empty()) return;
    const Json& schema = schema_for(value, written);
    if (value.is_structured()) {
      for (const auto& [key, child] : value.items()) {
        refuse_if_invalid(child, child_schema(value, schema, key), concat(place, ".", key));
      }
    }
    if (value.is_object()) refuse_missing_keys(value, schema, place);
    throw InputError(concat(place, ": ", explain(value, resolved(written), violation)));
  }

  Json without_defaults(const Json& value, const Json& written) const {
    if (!value.is_object()) return with_whole_numbers(value);
    const Json& schema = schema_for(value, written);
    std::vector<std::pair<std::string, const Json*>> members;
    for (const auto& [key, child] : value.items()) members.emplace_back(key, &child);
    // The order of a map with free keys may matter to its component.
    if (schema.contains("properties")) std::sort(members.begin(), members.end());
    Json::object_t kept;
    for (const auto& [key, child] : members) {
      const Json& property = child_schema(value, schema, key);
      const Json rest = without_defaults(*child, property);
      const bool is_default = property.contains("default") && rest == property["default"];
      if (!is_default && member(property, "x-harmless") != true) kept.emplace_back(key, rest);
    }
    return kept;
  }

 private:
  const Json& resolved(const Json& schema) const {
    const Json& reference = member(schema, "$ref");
    if (!reference.is_string()) return schema;
    return root_.at(Json::json_pointer(reference.get<std::string>().substr(1)));
  }

  /// Of several alternatives, the only one that is of the value's type.
  const Json& schema_for(const Json& value, const Json& written) const {
    const Json& schema = resolved(written);
    std::vector<const Json*> fitting;
    for (const Json& alternative : branches_of(schema)) {
      const Json& branch = resolved(alternative);
      if (allows_type(branch, value.type_name()) ||
          (value.is_number() && allows_type(branch, "integer"))) {
        fitting.push_back(&branch);
      }
    }
    return fitting.size() == 1 && !schema.contains("properties") ? *fitting[0] : schema;
  }

  static const Json& child_schema(const Json& parent, const Json& schema, const std::string& key) {
    const Json& items = member(schema, "items");
    if (parent.is_array()) return items.is_object() ? items : member(items, key);
    const Json& listed = member(member(schema, "properties"), key);
    return listed.is_null() ? member(schema, "additionalProperties") : listed;
  }

  static void refuse_unknown_keys(const Json& value, const Json& schema, const std::string& place,
                                  std::vector<std::string> allowed) {
    const Json& others = member(schema, "additionalProperties");
    if ((!others.is_null() && others != false) || schema.contains("patternProperties")) return;
    const std::vector<std::string> listed = keys_of(schema["properties"]);
    allowed.insert(allowed.begin(), listed.begin(), listed.end());
    for (const auto& [key, child] : value.items()) {
      if (schema["properties"].contains(key)) continue;
      const Json& advice = member(member(schema, "x-instead"), key);
      throw InputError(concat(
          place, ".", key, ": ",
          advice.is_string() ? advice.get<std::string>() : kit::unknown_name("key", key, allowed)));
    }
  }

  /// std::regex takes stack for every character that it matches.
  static void refuse_long_text(const Json& text, const std::string& place) {
    constexpr std::size_t longest = 1000;
    if (text.get_ref<const std::string&>().size() <= longest) return;
    throw InputError(concat(place, ": text that must match a pattern has at most ", longest,
                            " bytes; shorten it"));
  }

  static void refuse_repeats(const Json& list, const std::string& place) {
    std::set<std::string> seen;
    for (const Json& item : list) {
      if (seen.insert(to_text(item)).second) continue;
      throw InputError(
          concat(place, ": ", excerpt(item), " is given twice; this list takes no repeats"));
    }
  }

  static void refuse_missing_keys(const Json& value, const Json& schema, const std::string& place) {
    for (const Json& required : member(schema, "required")) {
      const auto key = required.get<std::string>();
      if (value.contains(key)) continue;
      const Json& property = member(member(schema, "properties"), key);
      throw InputError(concat(place, ".", key, ": missing; give ", describe_schema(property),
                              meaning(property)));
    }
  }

  static std::string meaning(const Json& schema) {
    const Json& description = member(schema, "description");
    return description.is_string() ? " (" + description.get<std::string>() + ")" : "";
  }

  static std::string explain(const Json& value, const Json& schema, const std::string& violation) {
    if (value.is_string() && schema.contains("enum")) {
      std::vector<std::string> allowed;
      for (const Json& option : schema["enum"]) {
        allowed.push_back(option.is_string() ? option.get<std::string>() : to_text(option));
      }
      return kit::unknown_name("value", value.get<std::string>(), allowed);
    }
    if (value.is_object() && allows_type(schema, "object")) return violation + meaning(schema);
    return concat("expected ", describe_schema(schema), ", but found ", excerpt(value),
                  meaning(schema));
  }

  const Json& root_;
};

}  // namespace

Parameters check_parameters(const Entry& entry, const std::string& schema) {
  try {
    Json root = schema.empty() ? Json::object() : Json::parse(schema);
    if (!root.contains("properties")) root["properties"] = Json::object();
    Json value = parse_json(entry.parameters, entry.place);
    const SchemaWalker walker(root);
    for (const auto& steps : entry.unset) walker.refuse_unknown_path(steps, entry);
    walker.complete(value, root, entry.place, host_keys(entry.kind));
    walker.refuse_if_invalid(value, root, entry.place);
    return {to_text(value), to_text(walker.without_defaults(value, root))};
  } catch (const Error&) {
    throw;
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    throw Failure(concat(entry.place, ": the schema of '", entry.type, "' is faulty (",
                         error.what(), "); tell its author"));
  }
}

}  // namespace envrack::host
