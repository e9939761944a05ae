#include "manifest/entries.hpp"

#include <algorithm>
#include <utility>

#include <envrack/kit/text.hpp>
#include <nlohmann/json.hpp>

#include "core/error.hpp"
#include "core/kind.hpp"
#include "manifest/guard_settings.hpp"
#include "manifest/json_text.hpp"
#include "manifest/requirements.hpp"
#include "manifest/sections.hpp"

namespace envrack::host {
namespace {

using kit::concat;
using Placed = std::pair<std::string, const Json*>;

constexpr std::size_t most_components = 500;

[[noreturn]] void refuse(const std::string& place, const std::string& why) {
  throw InputError(place + ": " + why);
}

std::string text_at(const std::string& place, const Json& value) {
  expect_value(value.is_string(), place, "text", value);
  return value.get<std::string>();
}

void check_name(const std::string& place, const std::string& name) {
  if (is_plain_name(name)) return;
  refuse(place, concat("'", name, "' cannot be a name; use up to 100 letters, digits, _ and -"));
}

/// Returns false for a key that belongs to the component.
bool read_host_key(Entry& entry, const std::string& key, const Json& value) {
  const std::string place = concat(entry.place, ".", key);
  if (key == "type") {
    entry.type = text_at(place, value);
  } else if (key == "version") {
    entry.version = text_at(place, value);
  } else if (key == "inputs") {
    expect_value(value.is_object(), place, R"(an object like {"name it reads": "signal to use"})",
                 value);
    for (const auto& [from, to] : value.items()) {
      entry.inputs[from] = text_at(concat(place, ".", from), to);
    }
  } else if (key == "observe" && entry.kind == ENVRACK_KIND_FEATURE) {
    expect_value(value.is_boolean(), place, "true or false", value);
    entry.observe = value.get<bool>();
  } else if (key == "name" && entry.kind == ENVRACK_KIND_REWARD) {
    entry.key = text_at(place, value);
    check_name(place, entry.key);
  } else if (key == "weight" && entry.kind == ENVRACK_KIND_REWARD) {
    expect_value(value.is_number(), place, "a number", value);
    entry.weight = value.get<double>();
  } else {
    return false;
  }
  return true;
}

Entry read_entry(envrack_kind kind, const std::string& place, const Json& object) {
  const std::string example = object.is_string() ? excerpt(object) : "...";
  expect_value(object.is_object(), place, concat(R"(an object like {"type": )", example, "}"),
               object);
  Entry entry{.kind = kind, .place = place, .id = place};
  Json parameters = Json::object();
  for (const auto& [key, value] : object.items()) {
    if (!read_host_key(entry, key, value)) parameters[key] = value;
  }
  if (entry.type.empty()) {
    refuse(place, concat(R"("type" is missing; `envrack list` shows each )", kind_name(kind)));
  }
  entry.parameters = to_text(parameters);
  return entry;
}

void read_keyed(const Json& document, const std::string& section, envrack_kind kind,
                std::vector<Entry>& entries) {
  if (!document.contains(section)) return;
  const Json& members = document[section];
  expect_value(members.is_object(), section, R"(an object like {"NAME": {"type": ...}})", members);
  for (const auto& [key, object] : members.items()) {
    check_name(section, key);
    if (key == "type" && object.is_string()) {
      refuse(section, R"(each entry needs a name of its own: {"NAME": {"type": ...}})");
    }
    entries.push_back(read_entry(kind, concat(section, ".", key), object));
    entries.back().key = key;
  }
}

std::vector<Placed> one_or_list(const Json& document, const std::string& section) {
  if (!document.contains(section)) return {};
  const Json& value = document[section];
  if (!value.is_array()) return {{section, &value}};
  if (value.empty()) refuse(section, "the list is empty; add an entry or remove the key");
  std::vector<Placed> items;
  for (const Json& item : value) items.emplace_back(concat(section, ".", items.size()), &item);
  return items;
}

bool has_id(const std::vector<Entry>& entries, const std::string& id) {
  return std::any_of(entries.begin(), entries.end(), [&](const Entry& e) { return e.id == id; });
}

void read_exchanges(const Json& document, std::vector<Entry>& entries) {
  const std::vector<Placed> chain = one_or_list(document, "exchange");
  for (auto item = chain.rbegin(); item != chain.rend(); ++item) {
    Entry entry = read_entry(ENVRACK_KIND_EXCHANGE, item->first, *item->second);
    entry.id = item == chain.rbegin() ? "exchange" : "gate." + entry.type;
    while (has_id(entries, entry.id)) entry.id += "'";
    entries.push_back(entry);
  }
}

void read_rewards(const Json& document, std::vector<Entry>& entries) {
  for (const auto& [place, object] : one_or_list(document, "reward")) {
    Entry entry = read_entry(ENVRACK_KIND_REWARD, place, *object);
    if (entry.key.empty()) entry.key = entry.type;
    entry.id = "reward." + entry.key;
    if (has_id(entries, entry.id)) {
      refuse(place, concat("two terms are called '", entry.key, R"('; give each its own "name")"));
    }
    entries.push_back(entry);
  }
}

void check_sections(const Json& document) {
  check_section_names(document);
  for (const auto& [key, value] : document.items()) {
    if (key == "extends") refuse(key, "bases are read before any edit; name them in the manifest");
    if (key == "guard") GuardSettings::of(document);
    if (key == "requires") read_requirements(value);
    if (key == "description") text_at(key, value);
    if (key == "serve")
      expect_value(value.is_object(), key, "an object, for `envrack serve`", value);
    if (key == "intended_leaks") {
      expect_value(value.is_array(), key, R"(a list like ["OBSERVATION", "OBSERVATION.COLUMN"])",
                   value);
      for (const Json& name : value) text_at(key, name);
    }
    if (key == "plugin_paths") {
      expect_value(value.is_array(), key, "a list of folders", value);
      for (const Json& path : value) text_at(key, path);
    }
  }
  if (!document.contains("envrack")) {
    refuse("envrack", concat(R"(the format version is missing; add "envrack": )", manifest_format));
  }
  if (!document.contains("env")) {
    refuse("env", R"(missing; add "env": {"type": ...}, with a type from `envrack list`)");
  }
}

void check_count(const Json& document) {
  std::size_t count = 0;
  for (const auto& [key, section] : document.items()) {
    if (key == "env" || key == "action" || key == "policy") ++count;
    if (key == "data" || key == "features") count += section.size();
    if (key == "exchange" || key == "reward") count += section.is_array() ? section.size() : 1;
  }
  if (count <= most_components) return;
  refuse("the manifest", concat("it names ", count, " components, and the limit is ",
                                most_components, "; use fewer, each with more outputs"));
}

}  // namespace

void expect_value(bool holds, const std::string& place, const std::string& wanted,
                  const Json& found) {
  if (holds) return;
  if (found.is_string() && found.get<std::string>().find_first_of("{[") == 0) {
    refuse(place, concat(excerpt(found), " was taken as text. Write JSON with double quotes ",
                         "around its keys and text; in a shell, put single quotes around it all"));
  }
  refuse(place, concat("expected ", wanted, ", but found ", excerpt(found)));
}

void check_section_names(const Json& document) {
  expect_value(document.is_object(), "the manifest", "a JSON object", document);
  if (document.contains("envrack") && document["envrack"] != manifest_format) {
    refuse("envrack", concat("this release reads manifest format ", manifest_format, ", not ",
                             excerpt(document["envrack"]), "; correct it, or upgrade envrack"));
  }
  const std::vector<std::string> names = section_names();
  for (const auto& [key, value] : document.items()) {
    if (std::ranges::count(names, key) == 0) refuse(key, kit::unknown_name("key", key, names));
  }
}

Json as_written(const Entry& entry) {
  Json object = {{"type", entry.type}};
  if (!entry.version.empty()) object["version"] = entry.version;
  if (entry.kind == ENVRACK_KIND_REWARD) {
    object["name"] = entry.key;
    object["weight"] = entry.weight;
  }
  if (!entry.observe) object["observe"] = false;
  if (!entry.inputs.empty()) object["inputs"] = entry.inputs;
  object.update(Json::parse(entry.parameters));
  return object;
}

bool is_plain_name(const std::string& name) {
  return !name.empty() && name.size() <= 100 && std::all_of(name.begin(), name.end(), [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
           c == '-' || static_cast<unsigned char>(c) >= 0x80;
  });
}

std::vector<Entry> read_entries(const Json& document) {
  check_sections(document);
  check_count(document);
  std::vector<Entry> entries;
  read_keyed(document, "data", ENVRACK_KIND_SOURCE, entries);
  entries.push_back(read_entry(ENVRACK_KIND_ENV, "env", document["env"]));
  read_exchanges(document, entries);
  if (document.contains("action")) {
    entries.push_back(read_entry(ENVRACK_KIND_ACTION, "action", document["action"]));
  }
  read_keyed(document, "features", ENVRACK_KIND_FEATURE, entries);
  read_rewards(document, entries);
  if (document.contains("policy")) {
    entries.push_back(read_entry(ENVRACK_KIND_POLICY, "policy", document["policy"]));
    entries.back().key = "policy";
  }
  return entries;
}

}  // namespace envrack::host
