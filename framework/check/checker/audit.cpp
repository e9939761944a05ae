// The checks whose rules come from plugins: see ext/audit.h.
#include <algorithm>
#include <deque>
#include <unordered_set>

#include <envrack/ext/audit.h>
#include <nlohmann/json.hpp>

#include "check/checker/checks.hpp"
#include "check/checker/random_player.hpp"
#include "core/error.hpp"
#include "core/files.hpp"
#include "loader/installation.hpp"
#include "manifest/json_text.hpp"

namespace envrack::host {
namespace {

using kit::concat;
using Auditors = std::map<InstanceId, const envrack_ext_audit*>;

/// Adds those that are listed for a check, and suit the composition.
CompositionPtr with_listed_auditors(const CompositionPtr& composition, const std::string& check) {
  const auto file = Installation::locate().share_folder() / "check" / "auditors.json";
  const Json listed = Json::parse(read_file(file, 1 << 20));
  const std::string& env = composition->env().entry.type;
  Manifest manifest = composition->manifest;
  const std::size_t given = manifest.swaps.size();
  for (const auto& [type, needs] : member(listed, check).items()) {
    const auto exists = [&](const Json& name) {
      return composition->find_signal(name.get<std::string>()).has_value();
    };
    const Json& signals = member(needs, "signals");
    if (!std::all_of(signals.begin(), signals.end(), exists)) continue;
    manifest.swaps.push_back({"features." + type, concat(R"({"type": ")", type, R"("})")});
    for (const auto& [path, value] : member(member(needs, "set"), env).items()) {
      manifest.swaps.push_back({path, to_text(value)});
    }
  }
  if (manifest.swaps.size() == given) return composition;
  return recompose(*composition, manifest, composition->options);
}

Auditors auditors_of(const Composition& composition) {
  Auditors auditors;
  for (InstanceId id = 0; id < composition.instances.size(); ++id) {
    const Instance& instance = *composition.instances[id];
    const auto* table = instance.extension<envrack_ext_audit>(ENVRACK_EXT_AUDIT);
    if (table == nullptr || instance.is_source()) continue;
    if (table->struct_size < sizeof *table || table->inspect == nullptr ||
        table->conclude == nullptr) {
      throw Failure(instance.label() + ": its table for '" ENVRACK_EXT_AUDIT "' lacks a function");
    }
    auditors[id] = table;
  }
  return auditors;
}

void inspect_lane(RandomPlayer& player, const Auditors& auditors, std::size_t lane) {
  std::deque<ValueTree> trees;
  std::deque<envrack_value> named;
  std::vector<const envrack_value*> items;
  for (const Event& event : player.events()) {
    if (event.lane != lane) continue;
    if (!Json::accept(event.json)) {
      throw Failure(concat(moment_of(lane, event.episode, event.step), ": the event '", event.name,
                           "' is not JSON: ", event.json));
    }
    named.push_back(trees.emplace_back(event.json).root());
    named.back().key = event.name.c_str();
    items.push_back(&named.back());
  }
  items.push_back(nullptr);
  const envrack_value events{sizeof events, ENVRACK_VALUE_LIST, 0, nullptr, nullptr, items.data()};
  for (const auto& auditor : auditors) {
    player.rack().call(auditor.first, {lane, lane + 1},
                       [&](const void* model, const envrack_lanes* lanes) {
                         return auditor.second->inspect(model, lanes, &events);
                       });
  }
}

Verdict conclude_audit(Rack& rack, const Auditors& auditors) {
  Verdict verdict{Status::ok, ""};
  for (const auto& auditor : auditors) {
    if (!verdict.detail.empty()) verdict.detail += "; ";
    const envrack_sink sink = sink_into(verdict.detail);
    std::int32_t outcome = ENVRACK_AUDIT_OK;
    rack.call(auditor.first, {0, rack.lanes()}, [&](const void* model, const envrack_lanes* lanes) {
      return auditor.second->conclude(model, lanes, &sink, &outcome);
    });
    const Status status = outcome == ENVRACK_AUDIT_OK        ? Status::ok
                          : outcome == ENVRACK_AUDIT_WARNING ? Status::warning
                          : outcome == ENVRACK_AUDIT_SKIPPED ? Status::skipped
                                                             : Status::failed;
    verdict.status = std::max(verdict.status, status);
  }
  return verdict;
}

/// Steps once, and shows the auditors each lane that was not reset.
void inspect_step(RandomPlayer& player, const Auditors& auditors) {
  player.step();
  for (std::size_t lane = 0; lane < player.rack().lanes(); ++lane) {
    if (player.rack().column<std::int64_t>(own::step)[lane] > 0)
      inspect_lane(player, auditors, lane);
  }
}

/// Fewer where observations are large.
std::size_t steps_to_explore(const CheckContext& context, std::size_t lanes) {
  if (context.heavy()) return context.steps();
  const std::size_t elements = 1 + context.composition->observation_width();
  return std::clamp<std::size_t>((std::size_t{1} << 27U) / (elements * lanes), 256, 4096);
}

}  // namespace

/// Plays for as long as the lanes come to new moments.
Verdict check_leaks(CheckContext& context) {
  CompositionPtr composition;
  try {
    composition = with_listed_auditors(context.composition, "leaks");
  } catch (const InputError& error) {
    return {Status::skipped, error.what()};
  }
  Auditors auditors = auditors_of(*composition);
  // The manifest's own report under `audit`.
  std::erase_if(auditors, [&](const auto& auditor) {
    return context.composition->find_instance(composition->instances[auditor.first]->entry.id)
        .has_value();
  });
  const std::optional<SignalId> clock = composition->clock();
  if (auditors.empty() || !clock) return {Status::refused, ""};
  RandomPlayer player(composition, context.heavy() ? context.lanes() : 16);
  Rack& rack = player.rack();
  constexpr std::size_t patience = 256;
  const std::size_t steps = steps_to_explore(context, rack.lanes());
  const Deadline time;
  std::unordered_set<std::int64_t> moments;
  for (std::size_t step = 0, idle = 0; step < steps && idle < patience && !time.passed(); ++step) {
    inspect_step(player, auditors);
    const std::size_t known = moments.size();
    const auto* now = static_cast<const std::int64_t*>(player.values(*clock));
    moments.insert(now, now + rack.lanes());
    idle = moments.size() == known ? idle + 1 : 0;
  }
  return conclude_audit(rack, auditors);
}

Verdict check_audit(CheckContext& context) {
  CompositionPtr composition;
  try {
    composition = with_listed_auditors(context.composition, "audit");
  } catch (const InputError& error) {
    return {Status::skipped, error.what()};
  }
  const Auditors auditors = auditors_of(*composition);
  if (auditors.empty()) return {Status::refused, ""};
  RandomPlayer player(composition, context.lanes());
  player.rack().record_events(true);
  const Deadline time;
  for (std::size_t step = 0; step < 3 * context.steps() && !time.passed(); ++step) {
    inspect_step(player, auditors);
  }
  return conclude_audit(player.rack(), auditors);
}

}  // namespace envrack::host
