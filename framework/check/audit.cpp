// The check whose rules come from plugins: see ext/audit.h.
#include <algorithm>
#include <deque>

#include <envrack/ext/audit.h>
#include <nlohmann/json.hpp>

#include "check/player.hpp"
#include "check/trial.hpp"
#include "core/error.hpp"
#include "core/files.hpp"

namespace envrack::host {
namespace {

using kit::concat;
using Auditors = std::map<InstanceId, const envrack_ext_audit*>;

CompositionPtr with_listed_auditors(const CompositionPtr& composition) {
  const auto file = Installation::locate().prefix / "share" / "envrack" / "check" / "auditors.json";
  const Json listed = Json::parse(read_file(file, 1 << 20));
  Manifest manifest = composition->manifest;
  const std::size_t given = manifest.overrides.size();
  for (const auto& [type, signals] : listed.items()) {
    const auto exists = [&](const Json& name) {
      return composition->find_signal(name.get<std::string>()).has_value();
    };
    if (!std::all_of(signals.begin(), signals.end(), exists)) continue;
    manifest.overrides.push_back({"features." + type, concat(R"({"type": ")", type, R"("})")});
  }
  if (manifest.overrides.size() == given) return composition;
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

void inspect_lane(Player& player, const Auditors& auditors, std::size_t lane) {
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
    std::int32_t doubtful = 0;
    rack.call(auditor.first, {0, rack.lanes()}, [&](const void* model, const envrack_lanes* lanes) {
      return auditor.second->conclude(model, lanes, &sink, &doubtful);
    });
    if (doubtful != 0) verdict.status = Status::warning;
  }
  return verdict;
}

}  // namespace

Verdict check_audit(Trial& trial) {
  CompositionPtr composition;
  try {
    composition = with_listed_auditors(trial.composition);
  } catch (const InputError& error) {
    return {Status::skipped, error.what()};
  }
  const Auditors auditors = auditors_of(*composition);
  if (auditors.empty()) return {Status::refused, ""};
  Player player(composition, trial.lanes());
  Rack& rack = player.rack();
  rack.record_events(true);
  const TimeLimit time;
  for (std::size_t step = 0; step < 3 * trial.steps() && !time.passed(); ++step) {
    player.step();
    for (std::size_t lane = 0; lane < rack.lanes(); ++lane) {
      if (rack.column<std::int64_t>(own::step)[lane] > 0) inspect_lane(player, auditors, lane);
    }
  }
  return conclude_audit(rack, auditors);
}

}  // namespace envrack::host
