#include "cli/run/run_record.hpp"

#include <nlohmann/json.hpp>

#include "cli/console.hpp"
#include "core/error.hpp"
#include "core/files.hpp"
#include "manifest/json_text.hpp"
#include "runtime/describe/provenance.hpp"

namespace envrack::host::cli {
namespace {

using kit::concat;

constexpr int record_format = 1;
constexpr std::size_t largest_file = std::size_t{1} << 30U;

Json read_record(const std::filesystem::path& path) {
  const std::string text = read_file(path, largest_file);
  // Most likely the trace itself, which is refused as any other file that is no record.
  return path.extension() != ".json" && !Json::accept(text) ? Json()
                                                            : parse_json(text, to_utf8(path));
}

/// A record pins the versions that played, but must replay after they have been raised too.
Json unpinned(Json value) {
  if (value.is_object() && value.contains("type") && value["type"].is_string()) {
    value.erase("version");
  } else if (value.is_structured()) {
    for (Json& member : value) member = unpinned(member);
  }
  return value;
}

void add_lineage(Json& part, const Manifest& manifest) {
  if (!manifest.lineage.bases.empty()) part["lineage"] = manifest.flattened().lineage.to_json();
}

Manifest resolved(const Composition& composition) {
  return {.written = to_text(without_pins(resolved_manifest(composition)))};
}

RunPlan plan_in(const Json& record, const std::string& name) {
  RunPlan plan = read_plan(record, name);
  plan.manifest = Manifest::from_text(to_text(without_pins(record.at("manifest"))),
                                      from_utf8(record.at("folder").get<std::string>()));
  plan.manifest.lineage = Lineage::from_json(member(record, "lineage"));
  plan.cut_short = record.contains("ended");
  for (const Json& swap : record.at("swaps")) {
    plan.swaps.push_back(
        {swap.at("step").get<std::uint64_t>(), {}, Lineage::from_json(member(swap, "lineage"))});
    for (const auto& [path, value] : swap.at("set").items()) {
      plan.swaps.back().edits.push_back({path, to_text(value)});
    }
  }
  return plan;
}

}  // namespace

Json without_pins(const Json& manifest) {
  Json document = unpinned(manifest);
  if (!member(document, "requires").is_object()) return document;
  for (Json& needed : document["requires"]) {
    needed.erase("version");
    needed.erase("hash");
  }
  return document;
}

Json plan_json(const RunPlan& plan) {
  Json stored = {{"seed", plan.seed}, {"lanes", plan.lanes}, {"steps", plan.steps}};
  if (plan.episodes != UINT64_MAX) stored["episodes"] = plan.episodes;
  if (plan.actions.empty()) {
    stored["policy"] = plan.policy;
  } else {
    stored["actions"] = {{"path", to_utf8(std::filesystem::absolute(plan.actions))},
                         {"hash", hash_of_file(plan.actions)}};
  }
  stored["settings"] = plan.settings;
  return stored;
}

RunPlan read_plan(const Json& stored, const std::string& name) {
  RunPlan plan{.lanes = stored.at("lanes").get<std::size_t>(),
               .seed = stored.at("seed").get<std::uint64_t>(),
               .episodes = stored.value("episodes", UINT64_MAX),
               .steps = stored.at("steps").get<std::uint64_t>(),
               .policy = stored.value("policy", ""),
               .settings = stored.at("settings").get<std::vector<std::string>>()};
  if (!stored.contains("actions")) return plan;
  plan.actions = from_utf8(stored["actions"].at("path").get<std::string>());
  if (stored["actions"].at("hash") == hash_of_file(plan.actions)) return plan;
  throw InputError(concat(name, ": ", to_utf8(plan.actions),
                          " has changed since the run; put the original back"));
}

bool compare_fingerprints(Json then, const Composition& composition, const std::string& name) {
  const Json now = fingerprints(composition);
  for (const auto& [table, found] : now["data"].items()) {
    if (then["data"][table] == found) continue;
    throw InputError(concat(name, ": the table '", table,
                            "' holds other data than it did in the run; put the original back"));
  }
  for (const auto& [place, hashes] : now["files"].items()) {
    for (const auto& [path, hash] : hashes.items()) {
      const Json& recorded = then["files"][place][path];
      if (recorded.is_null() || recorded == hash) continue;
      throw InputError(concat(name, ": ", path, ", which ", place,
                              " reads, has changed since the run; put the original back"));
    }
  }
  bool rebuilt = false;
  for (const auto& [place, found] : now["libraries"].items()) {
    if (then["libraries"][place]["hash"] == found["hash"]) continue;
    log_warning(place + ": its library is not the build that the run used, so numbers may differ");
    rebuilt = true;
  }
  return rebuilt;
}

RunRecord::RunRecord(const Json& state) : record_(std::make_shared<Json>(state)) {}

RunRecord::RunRecord(const RunPlan& plan, const Composition& composition)
    : record_(std::make_shared<Json>()) {
  Json& record = *record_;
  record = {{"envrack_run", record_format}, {"release", ENVRACK_RELEASE}};
  record.update(plan_json(plan));
  record["folder"] = to_utf8(composition.manifest.folder);
  record["manifest"] = resolved_manifest(composition);
  add_lineage(record, composition.manifest);
  record.update(fingerprints(composition));
  record["repeatable"] = !composition.live && !composition.has(ENVRACK_COMPONENT_EXTERNAL);
  record["swaps"] = Json::array();
}

void RunRecord::add_swap(std::uint64_t step, const Composition& before, const Composition& after,
                         const Json* reverted) {
  Json swap = {{"step", step}, {"set", Json::object()}};
  for (const Edit& edit : resolved(before).edits_to(resolved(after))) {
    swap["set"][edit.path] = Json::parse(edit.json);
  }
  if (reverted != nullptr) swap["reverted"] = *reverted;
  add_lineage(swap, after.manifest);
  swap.update(fingerprints(after));
  (*record_)["swaps"].push_back(swap);
}

std::string RunRecord::text(std::uint64_t steps_played, const Ending& ending) const {
  Json record = *record_;
  record["steps"] = steps_played;
  if (!ending.cause.empty()) record["ended"] = ending.cause;
  if (!ending.error.empty()) record["error"] = ending.error;
  return to_text(record, 2) + "\n";
}

Replay::Replay(const std::filesystem::path& record)
    : name_(to_utf8(record)), record_(std::make_shared<Json>(read_record(record))) {
  try {
    if (record_->at("envrack_run") != record_format) {
      throw InputError(concat(name_, ": this release reads run records of format ", record_format,
                              " only; upgrade envrack"));
    }
    plan_ = plan_in(*record_, name_);
  } catch (const Json::exception&) {
    throw InputError(name_ + ": this is not a run record; give the .run.json file beside a trace");
  }
}

void Replay::verify(const Composition& composition, std::size_t swaps_made) const {
  compare_fingerprints(swaps_made == 0 ? *record_ : (*record_)["swaps"][swaps_made - 1],
                       composition, name_);
}

}  // namespace envrack::host::cli
