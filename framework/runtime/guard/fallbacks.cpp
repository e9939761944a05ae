#include "runtime/guard/fallbacks.hpp"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "core/error.hpp"
#include "manifest/json_text.hpp"
#include "runtime/describe/provenance.hpp"

namespace envrack::host {
namespace {

/// Each keeps a library in memory. The oldest is the one that the run began with, and always stays.
constexpr std::size_t most_fallbacks = 4;

const Instance* instance_with(const Composition& composition, const std::string& id) {
  const auto found = composition.find_instance(id);
  return found ? composition.instances[*found].get() : nullptr;
}

bool have_same_setup(const Entry& one, const Entry& other) {
  return one.type == other.type && one.parameters == other.parameters &&
         one.inputs == other.inputs && one.observe == other.observe && one.version == other.version;
}

/// Empty if no sound library has the component.
std::string hash_on_disk(const Registry& registry, const ComponentInfo& component) {
  try {
    return registry.load(component.kind, component.name)->library_hash;
  } catch (const InputError&) {
    return "";
  }
}

/// A term that stays in its place is not stated again, so its paths are spelt as they were.
void add_reward_edits(const Json& now, const Json& wanted, std::vector<Edit>& edits) {
  if (!now.is_array() || !wanted.is_array()) return edits.push_back({"reward", to_text(wanted)});
  for (std::size_t at = now.size(); at > wanted.size(); --at) {
    edits.push_back({kit::concat("reward.", at - 1), "null"});
  }
  for (std::size_t at = 0; at < wanted.size(); ++at) {
    if (at < now.size() && now[at] == wanted[at]) continue;
    edits.push_back({kit::concat("reward.", at), to_text(wanted[at])});
  }
}

}  // namespace

void update_held_back(std::map<std::string, HeldBack>& held, const Composition* earlier,
                      const Registry& registry) {
  if (earlier != nullptr) {
    held.insert(earlier->options.held_back.begin(), earlier->options.held_back.end());
  }
  for (auto at = held.begin(); at != held.end();) {
    auto& [code, instead_of] = at->second;
    const std::string found = hash_on_disk(registry, code->info);
    if (!instead_of) instead_of = found;
    const bool holds = found == instead_of && found != code->library_hash;
    at = holds ? std::next(at) : held.erase(at);
  }
}

void Fallbacks::note_swap(const Composition& before, const Composition& after) {
  if (!after.contents.guard.revert) {
    *this = {};
    return;
  }
  ++swaps_;
  for (const InstanceId id : before.plan.watchers) {
    for (const Port& port : before.instances[id]->ports) {
      if (!port.declared) inputs_.insert(before.signals[before.behind(port.signal)].name);
    }
  }
  std::vector<Version> removed_terms;
  for (const auto& old : before.instances) {
    if (old->entry.kind == ENVRACK_KIND_REWARD && !after.find_instance(old->entry.id)) {
      removed_terms.push_back({standalone_entry(*old, before.manifest.folder), old->code});
    }
  }
  decltype(histories_) histories;
  decltype(heirs_) heirs;
  for (const auto& instance : after.instances) {
    // What it did in the world outside cannot be taken back, and must not be done again.
    if (!instance->is_watcher() || instance->is_external()) continue;
    const std::string& id = instance->entry.id;
    const Instance* old = instance_with(before, id);
    if (old != nullptr && old->code->original == instance->code->original &&
        old->parameters.complete == instance->parameters.complete &&
        old->entry.inputs == instance->entry.inputs) {
      if (histories_.contains(id)) histories[id] = histories_.at(id);
      if (heirs_.contains(id)) heirs.insert(id);
      continue;
    }
    Replaced replaced{{}, swaps_};
    if (old != nullptr) {
      replaced.versions = {{standalone_entry(*old, before.manifest.folder), old->code}};
    } else if (instance->entry.kind == ENVRACK_KIND_REWARD) {
      replaced.versions = removed_terms;
    }
    std::vector<Replaced>& history = histories[id];
    if (replaced.versions.size() == 1 && histories_.contains(replaced.versions[0].entry.id)) {
      history = histories_.at(replaced.versions[0].entry.id);
    }
    history.push_back(replaced);
    if (history.size() > most_fallbacks) history.erase(history.begin() + 1);
  }
  histories_ = std::move(histories);
  heirs_ = std::move(heirs);
}

std::vector<Fallbacks::Remedy> Fallbacks::remedies_for(const std::string& id,
                                                       bool is_spoilt) const {
  std::vector<Remedy> remedies;
  if (heirs_.contains(id) && (is_spoilt || !histories_.contains(id)))
    remedies.push_back({{}, {id}});
  if (!histories_.contains(id)) return remedies;
  // Others that came with it or since may need its signals, or share its fault.
  std::vector<std::string> since;
  for (const auto& [other, history] : histories_) {
    if (history.back().swap >= histories_.at(id).back().swap) since.push_back(other);
  }
  for (const bool afresh : {false, true}) {
    remedies.push_back({{id}, std::vector<std::string>(afresh ? 1 : 0, id)});
    if (since.size() > 1) remedies.push_back({since, afresh ? since : std::vector<std::string>()});
  }
  return remedies;
}

Json Fallbacks::rewards_without(const Composition& present,
                                const std::vector<std::string>& ids) const {
  const auto gives_way = [&](const std::string& id) { return std::ranges::count(ids, id) > 0; };
  Json terms = Json::array();
  std::vector<std::string> listed;
  for (const auto& instance : present.instances) {
    const Entry now = standalone_entry(*instance, present.manifest.folder);
    if (now.kind != ENVRACK_KIND_REWARD) continue;
    if (!gives_way(now.id)) {
      terms.push_back(as_written(now));
      continue;
    }
    for (const Version& version : histories_.at(now.id).back().versions) {
      Entry entry = version.entry;
      const bool stays = present.find_instance(entry.id) && !gives_way(entry.id);
      if (stays || std::ranges::count(listed, entry.id) > 0) continue;
      if (entry.id == now.id) entry.weight = now.weight;
      listed.push_back(entry.id);
      terms.push_back(as_written(entry));
    }
  }
  if (terms.empty()) throw Failure("no reward would be left");
  // An object stays an object, so that the user's key paths still fit.
  const bool is_list = member(Json::parse(present.manifest.text()), "reward").is_array();
  return is_list || terms.size() > 1 ? terms : terms[0];
}

CompositionPtr Fallbacks::without(const Composition& present, const std::vector<std::string>& ids,
                                  std::vector<Edit>& edits) const {
  ComposeOptions options = present.options;
  bool rewards_change = false;
  for (const std::string& id : ids) {
    const Entry now = standalone_entry(*instance_with(present, id), present.manifest.folder);
    const std::vector<Version>& versions = histories_.at(id).back().versions;
    for (const Version& version : versions) {
      if (version.code->info.path.empty()) {
        options.components.push_back(version.code);
      } else {
        options.held_back[version.entry.id] = {version.code, std::nullopt};
      }
    }
    if (versions.size() == 1 && versions[0].entry.id == id &&
        have_same_setup(versions[0].entry, now)) {
      continue;
    }
    rewards_change = rewards_change || now.kind == ENVRACK_KIND_REWARD;
    if (now.kind == ENVRACK_KIND_REWARD) continue;
    edits.push_back({id, versions.empty() ? "null" : to_text(as_written(versions[0].entry))});
  }
  if (rewards_change) {
    add_reward_edits(rewards_without(present, {}), rewards_without(present, ids), edits);
  }
  Manifest manifest = present.manifest;
  for (const Edit& edit : edits) manifest = manifest.with_swap(edit);
  return recompose(present, manifest, options);
}

void Fallbacks::note_remedy(const Remedy& remedy) {
  decltype(histories_) restored;
  for (const std::string& id : remedy.give_way) {
    std::vector<Replaced> history = std::move(histories_.extract(id).mapped());
    const std::vector<Version> versions = std::move(history.back().versions);
    history.pop_back();
    heirs_.erase(id);
    if (versions.size() == 1 && versions[0].entry.id == id) heirs_.insert(id);
    if (versions.size() == 1 && !history.empty()) restored[versions[0].entry.id] = history;
  }
  histories_.merge(restored);
  for (const std::string& id : remedy.afresh) heirs_.erase(id);
}

}  // namespace envrack::host
