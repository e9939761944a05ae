#include "cli/run/action_source.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "runtime/columns/values.hpp"
#include "runtime/random_policy.hpp"

namespace envrack::host::cli {
namespace {

using kit::concat;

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

}  // namespace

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
