#include "manifest/sections.hpp"

#include <envrack/kit/text.hpp>

namespace envrack::host {

const std::vector<Section>& sections() {
  static const std::vector<Section> all{
      {"envrack", "The version of the manifest's format.", R"({"const": 1})"},
      {"description", "Text for people.", R"({"type": "string"})"},
      {"plugin_paths", "Folders or libraries to search for plugins.",
       R"({"type": "array", "items": {"type": "string"}})"},
      {"data", "Sources, each under the name of the table that it gives.", "{}",
       SectionHolds::named_entries, ENVRACK_KIND_SOURCE},
      {"env", "The environment.", "{}", SectionHolds::one_entry, ENVRACK_KIND_ENV},
      {"action", "Turns the agent's choice into what the env or the exchange takes.", "{}",
       SectionHolds::one_entry, ENVRACK_KIND_ACTION},
      {"exchange", "One component, or a list of gates that ends with the venue.", "{}",
       SectionHolds::entry_or_list, ENVRACK_KIND_EXCHANGE},
      {"features", "Features, each under the name of its observation.", "{}",
       SectionHolds::named_entries, ENVRACK_KIND_FEATURE},
      {"reward", "One term, or a list that is summed by weight.", "{}", SectionHolds::entry_or_list,
       ENVRACK_KIND_REWARD},
      {"policy", "What `run` and `evaluate` play when --policy is not given.", "{}",
       SectionHolds::one_entry, ENVRACK_KIND_POLICY},
      {"serve", "What `envrack serve` keeps from its clients.",
       R"({"type": "object", "properties": {
         "hide": {"type": "array", "items": {"type": "string"}, "description": "What to hide."},
         "trust": {"type": "array", "items": {"type": "string"},
                   "description": "What is known to give none of it away."}}})"},
      {"guard", "What keeps a plugin's mistake from ending the run.",
       R"({"type": "object", "properties": {
         "isolate": {"type": "array", "items": {"type": "string"},
                     "description": "What runs in a process of its own, such as reward.mine."},
         "timeout": {"type": "string", "default": "10s",
                     "description": "How long a trial or an isolated stage may take."},
         "trial": {"type": "boolean", "default": true,
                   "description": "Whether a swap first tries new code in a child process."},
         "on_failure": {"enum": ["raise", "revert"], "default": "raise",
                        "description": "With revert, what fails gives way to what it replaced."}}})"},
      {"persist", "Keeps a run on live data in a file, so that starting it again goes on.",
       R"({"type": "object", "required": ["path"], "properties": {
         "path": {"type": "string", "minLength": 1, "description": "The file."}}})"},
      {"intended_leaks", "Observations, or OBSERVATION.COLUMN, that are meant to tell the future.",
       R"({"type": "array", "items": {"type": "string"}})"},
      {"$schema", "Where editors find the output of `envrack schema`.", R"({"type": "string"})"},
      {"extends", "The manifests that this one changes. A later one wins over an earlier.",
       R"({"type": ["string", "array"], "minLength": 1, "items": {"type": "string"}})"},
      {"requires", "The plugins that this manifest needs, each under KIND:NAME.",
       R"({"type": "object", "additionalProperties": {"type": "object", "properties": {
         "version": {"type": "string", "description": "A range, such as >=1.2, <2."},
         "hash": {"type": "string", "pattern": "^[0-9a-f]{16}$",
                  "description": "Of its library, as `envrack pin --hash` writes it."},
         "install": {"type": "string", "description": "Shown when it is missing. Never run."}}}})"},
  };
  return all;
}

std::vector<std::string> section_names() {
  std::vector<std::string> names;
  for (const Section& section : sections()) names.emplace_back(section.name);
  return names;
}

SectionHolds what_section_holds(const std::string& name) {
  for (const Section& section : sections()) {
    if (name == section.name) return section.holds;
  }
  return SectionHolds::settings;
}

std::string host_keys_schema(envrack_kind kind) {
  constexpr const char* of_all = R"(
    "type": {"type": "string"},
    "version": {"type": "string", "description": "Refuses any other version of the component."},
    "inputs": {"type": "object", "additionalProperties": {"type": "string"},
               "description": "The signal to use for each name that it reads."})";
  constexpr const char* of_features = R"(,
    "observe": {"type": "boolean", "default": true, "description": "Whether the agent sees it."})";
  constexpr const char* of_rewards = R"(,
    "name": {"type": "string", "description": "Labels the term. The default is its type."},
    "weight": {"type": "number", "default": 1, "description": "Scales the term."})";
  return kit::concat("{", of_all, kind == ENVRACK_KIND_FEATURE ? of_features : "",
                     kind == ENVRACK_KIND_REWARD ? of_rewards : "", "}");
}

}  // namespace envrack::host
