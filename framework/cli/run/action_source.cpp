#include "cli/run/action_source.hpp"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "core/error.hpp"
#include "core/files.hpp"
#include "manifest/json_text.hpp"
#include "runtime/columns/values.hpp"
#include "runtime/random_policy.hpp"

namespace envrack::host::cli {
namespace {

using kit::concat;

constexpr std::string_view constant_prefix = "constant:";

class ManifestActions : public ActionSource {
 public:
  void choose(Rack& rack) override { rack.ask_policy(Observed::in_place); }
};

class RandomActions : public ActionSource {
 public:
  void choose(Rack& rack) override { draw_random_actions(rack); }
};

class ConstantActions : public ActionSource {
 public:
  ConstantActions(const std::string& list, Rack& rack)
      : elements_(action_elements(rack.composition())), values_(1) {
    for (const char letter : list) {
      if (letter == ',') {
        values_.emplace_back();
      } else if (letter != '[' && letter != ']' && (letter != ' ' || !values_.back().empty())) {
        values_.back() += letter;
      }
    }
    if (values_.size() == 1) values_.resize(elements_.size(), std::string(values_[0]));
    if (values_.size() != elements_.size()) {
      throw InputError(concat("--policy: an action has ", elements_.size(),
                              " values, and this gives ", values_.size(),
                              "; give one for all, or one each"));
    }
    for (std::size_t i = 0; i < elements_.size(); ++i) {
      if (has_fixed_meaning(rack.composition(), elements_[i])) put(rack, 0, i);
    }
  }

  void choose(Rack& rack) override {
    for (std::size_t i = 0; i < elements_.size(); ++i) {
      const bool fixed = has_fixed_meaning(rack.composition(), elements_[i]);
      const SignalId id = rack.composition().actions[elements_[i].part];
      const SignalInfo& action = rack.composition().signals[id];
      const std::size_t size = size_of(action.type);
      char* first = rack.action_buffer<char>(id) + elements_[i].index * size;
      for (std::size_t lane = 0; lane < rack.lanes(); ++lane) {
        if (fixed && lane > 0) {
          std::copy_n(first, size, first + lane * action.bytes);
        } else {
          put(rack, lane, i);
        }
      }
    }
  }

 private:
  void put(Rack& rack, std::size_t lane, std::size_t i) const {
    try {
      put_action(rack, lane, elements_[i], values_[i]);
    } catch (const ActionError& error) {
      throw ActionError(concat("--policy: ", error.what()));
    }
  }

  std::vector<ActionElement> elements_;
  std::vector<std::string> values_;
};

/// JSON for what is neither random nor constant.
std::string entry_for(const std::string& given) {
  if (given.starts_with('{')) return to_text(parse_json(given, "--policy", manifest_limits));
  const std::filesystem::path folder = from_utf8(given);
  std::error_code absent;
  // A plugin's own folder often has the name of its type.
  if (std::filesystem::exists(folder / "policy.json", absent) ||
      std::filesystem::exists(folder / "study.json", absent)) {
    return to_text(Json{{"type", "trained"}, {"path", to_utf8(std::filesystem::absolute(folder))}});
  }
  if (given != "constant" && given.find_first_of("/\\: \"'") == std::string::npos) {
    return to_text(Json{{"type", given}});
  }
  throw InputError(concat("--policy: unknown policy '", given,
                          "'; give random, constant:ACTION, a type from `envrack list`, an entry "
                          "in JSON, or a folder that `envrack train` wrote"));
}

/// Whether `entry` has nothing but the type of the manifest's own policy.
bool names_own_policy(const std::string& entry, const Manifest& manifest) {
  const Json written = parse_json(manifest.written, "the manifest");
  const auto own = written.find("policy");
  return own != written.end() && own->contains("type") &&
         Json::parse(entry) == Json{{"type", own->at("type")}};
}

}  // namespace

std::string policy_option(const Arguments& arguments) {
  if (arguments.has("policy") && arguments.text("policy").empty()) {
    throw InputError(concat("--policy: it is empty; give ", policy_help));
  }
  return arguments.text("policy");
}

std::string choose_policy(const std::string& given, Manifest& manifest) {
  if (given.empty() || given == "random" || given.starts_with(constant_prefix)) {
    const std::vector<Entry> entries = manifest.with_checked_overrides().entries();
    if (entries.back().kind != ENVRACK_KIND_POLICY) return given.empty() ? "random" : given;
    if (given.empty()) return of_manifest;
    manifest.overrides.push_back({"policy", "null"});
    return given;
  }
  const std::string entry = entry_for(given);
  if (!given.starts_with('{') && names_own_policy(entry, manifest)) return of_manifest;
  // First, so that --set reaches its parameters.
  manifest.overrides.insert(manifest.overrides.begin(), {"policy", entry});
  return of_manifest;
}

std::unique_ptr<ActionSource> named_policy(const std::string& name, Rack& rack) {
  if (name == of_manifest) return std::make_unique<ManifestActions>();
  if (name == "random") return std::make_unique<RandomActions>();
  if (name.starts_with(constant_prefix)) {
    return std::make_unique<ConstantActions>(name.substr(constant_prefix.size()), rack);
  }
  throw InputError("--policy: " + kit::unknown_name("policy", name, {"random", "constant:ACTION"}));
}

std::vector<ActionElement> action_elements(const Composition& composition) {
  std::vector<ActionElement> elements;
  for (std::size_t part = 0; part < composition.actions.size(); ++part) {
    for (std::size_t i = 0; i < composition.signals[composition.actions[part]].count; ++i) {
      elements.push_back({part, i});
    }
  }
  return elements;
}

bool has_fixed_meaning(const Composition& composition, const ActionElement& element) {
  const InstanceId owner = composition.signals[composition.actions[element.part]].owner;
  return composition.instances[owner]->extension<void>(ENVRACK_EXT_ACTION_TEXT) == nullptr;
}

void put_action(Rack& rack, std::size_t lane, const ActionElement& element,
                const std::string& text) {
  const SignalId id = rack.composition().actions[element.part];
  const SignalInfo& action = rack.composition().signals[id];
  store_number(action.type, rack.action_buffer(id), lane * action.count + element.index,
               rack.parse_action(lane, id, text));
}

}  // namespace envrack::host::cli
