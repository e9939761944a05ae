#include "cli/run/checkpoint.hpp"

#include <bit>

#include <nlohmann/json.hpp>

#include "core/blocks.hpp"
#include "core/error.hpp"
#include "manifest/json_text.hpp"
#include "runtime/describe/provenance.hpp"

namespace envrack::host::cli {
namespace {

namespace fs = std::filesystem;
using kit::concat;
using Bits = std::array<std::uint64_t, 5>;  // Of a Distribution, since JSON has no infinity.

constexpr BlockFormat checkpoint_format{"ENVRCHKP", 1, "checkpoint"};

Json stored_edits(const std::vector<Edit>& edits) {
  Json all = Json::array();
  for (const Edit& edit : edits) all.push_back({{"path", edit.path}, {"json", edit.json}});
  return all;
}

std::vector<Edit> edits_in(const Json& stored) {
  std::vector<Edit> all;
  for (const Json& edit : stored) {
    all.push_back({edit.at("path").get<std::string>(), edit.at("json").get<std::string>()});
  }
  return all;
}

/// With its edits apart, so that --watch goes on as it would have.
Json stored_manifest(const Manifest& manifest) {
  return {{"file", to_utf8(manifest.file)},        {"folder", to_utf8(manifest.folder)},
          {"written", manifest.written},           {"overrides", stored_edits(manifest.overrides)},
          {"swaps", stored_edits(manifest.swaps)}, {"lineage", manifest.lineage.to_json()}};
}

/// Without its pins. Nobody can edit them in a checkpoint, so they would keep out a mended plugin.
Manifest manifest_in(const Json& stored) {
  const Json written = Json::parse(stored.at("written").get<std::string>());
  return {.file = from_utf8(stored.at("file").get<std::string>()),
          .folder = from_utf8(stored.at("folder").get<std::string>()),
          .written = to_text(without_pins(written)),
          .overrides = edits_in(stored.at("overrides")),
          .swaps = edits_in(stored.at("swaps")),
          .lineage = Lineage::from_json(stored.at("lineage"))};
}

Json stored_result(const RunResult& result) {
  Json results = Json::object();
  for (const auto& [name, values] : result.statistics.results) {
    results[name] = std::bit_cast<Bits>(values.parts());
  }
  return {{"steps", result.steps},     {"lane_steps", result.lane_steps},
          {"swaps", result.swaps},     {"reverts", result.reverts},
          {"seconds", result.seconds}, {"episodes", result.statistics.episodes},
          {"results", results},        {"end_reasons", result.statistics.end_reasons}};
}

RunResult result_in(const Json& stored) {
  RunResult result;
  stored.at("steps").get_to(result.steps);
  stored.at("lane_steps").get_to(result.lane_steps);
  stored.at("swaps").get_to(result.swaps);
  stored.at("reverts").get_to(result.reverts);
  stored.at("seconds").get_to(result.seconds);
  stored.at("episodes").get_to(result.statistics.episodes);
  stored.at("end_reasons").get_to(result.statistics.end_reasons);
  for (const auto& [name, bits] : stored.at("results").items()) {
    result.statistics.results.emplace_back(
        name, Distribution(std::bit_cast<Distribution::Parts>(bits.get<Bits>())));
  }
  return result;
}

/// Not --allow: a file gives no permissions.
Json stored_options(const Arguments& arguments) {
  Json options = Json::object();
  for (const char* option : {"trace", "events", "export", "plugin-path"}) {
    for (const std::string& path : arguments.texts(option)) {
      options[option].push_back(path.empty() ? path : to_utf8(fs::absolute(from_utf8(path))));
    }
  }
  for (const char* option : {"checkpoint-every", "watch", "allow-space-change", "allow-cold"}) {
    if (arguments.has(option)) options[option] = arguments.texts(option);
  }
  return options;
}

}  // namespace

Checkpoint::Checkpoint(const fs::path& file) : name_(to_utf8(file)) {
  // A trace that is named by mistake may be larger than the memory.
  std::ifstream start(file, std::ios::binary);
  const std::string mark = read_up_to(start, checkpoint_format.mark.size());
  const std::string bytes =
      start && mark != checkpoint_format.mark ? mark : read_file(file, SIZE_MAX);
  BlockReader reader = checkpoint_format.open(bytes, name_);
  header_ = std::make_shared<Json>(parse_json(reader.take_block(), name_));
  snapshot_ = reader.take_block();
  try {
    plan_ = read_plan(header_->at("plan"), name_);
    plan_.manifest = manifest_in(header_->at("manifest"));
    for (const Json& swap : header_->at("swaps")) {
      plan_.swaps.push_back({swap.at("step").get<std::uint64_t>(), edits_in(swap.at("edits"))});
    }
    result_ = result_in(header_->at("result"));
    const Json& output = header_->at("output");
    output.at("bytes").get_to(extent_.bytes);
    output.at("hash").get_to(extent_.hash);
    output.at("taken").get_to(extent_.taken);
  } catch (const Json::exception&) {
    refuse_damaged(name_);
  }
}

const Json& Checkpoint::recorder_state() const { return header_->at("recorder"); }

Arguments Checkpoint::completed(const Arguments& given) const {
  Arguments all = given;
  const Json& options = header_->at("options");
  for (const char* output : {"trace", "events", "export"}) {
    if (!given.has(output)) continue;
    const auto suffix = [](const std::string& path) { return from_utf8(path).extension(); };
    if (options.contains(output) &&
        suffix(options[output].at(0).get<std::string>()) == suffix(given.text(output))) {
      continue;
    }
    throw InputError(concat("--", output, ": with --resume, it can only give a new name, with the ",
                            "same extension, to a file that the run was writing"));
  }
  for (const auto& [option, values] : options.items()) {
    all.set_default(option, values.get<std::vector<std::string>>());
  }
  all.set_default("checkpoint", {name_});
  return all;
}

bool Checkpoint::verify(const Composition& composition) const {
  return compare_fingerprints(header_->at("fingerprints"), composition, name_);
}

void Checkpoint::restore(Rack& rack) {
  try {
    rack.restore(snapshot_);
  } catch (const InputError& error) {
    throw InputError(concat(name_, ": ", error.what()));
  }
  std::string().swap(snapshot_);
}

CheckpointWriter::CheckpointWriter(const Arguments& arguments, const RunPlan& plan,
                                   const Checkpoint* resumed)
    : plan_(plan), file_(output_path(arguments.text("checkpoint"))) {
  const std::string every = arguments.text("checkpoint-every", "1m");
  if (every.find_first_not_of("0123456789.") == std::string::npos) {
    every_steps_ = arguments.count("checkpoint-every", 0, 1);
  } else {
    every_time_ = std::chrono::nanoseconds(arguments.duration("checkpoint-every", 60'000'000'000));
  }
  std::error_code ignored;
  if (resumed != nullptr) {
    last_steps_ = resumed->result().steps;
  } else if (fs::exists(fs::symlink_status(file_, ignored))) {
    throw InputError(to_utf8(file_) + ": it exists; go on from it with --resume, or remove it");
  }
  if (fs::is_other(plan.actions, ignored)) {
    throw InputError("--checkpoint: a pipe cannot be read again; give --actions a file");
  }
  output_.emplace(file_, resumed != nullptr ? resumed->extent() : OutputCopy::Extent());
  sweep_beside(file_);
  constant_ = std::make_shared<Json>(Json{{"release", ENVRACK_RELEASE},
                                          {"plan", plan_json(plan)},
                                          {"options", stored_options(arguments)}});
}

void CheckpointWriter::require_resumable(const Composition& composition) {
  if (!composition.live && !composition.has(ENVRACK_COMPONENT_EXTERNAL)) return;
  throw InputError(
      "--checkpoint: this manifest waits for live data or acts on the world outside, and neither "
      "can be put back as it was; drop the option");
}

bool CheckpointWriter::is_due(std::uint64_t steps) const {
  if (!last_steps_ || *last_steps_ == steps) return !last_steps_;
  return every_steps_ > 0 ? steps % every_steps_ == 0 : Clock::now() - last_time_ >= every_time_;
}

void CheckpointWriter::write(Rack& rack, Recorder& recorder, const RunResult& result,
                             std::size_t swaps_made) {
  recorder.flush();
  try {
    const std::string snapshot = rack.snapshot();
    Json header = *constant_;
    header["manifest"] = stored_manifest(rack.composition().manifest);
    header["fingerprints"] = fingerprints(rack.composition());
    header["swaps"] = Json::array();
    for (const PlannedSwap& swap : std::span(plan_.swaps).subspan(swaps_made)) {
      header["swaps"].push_back({{"step", swap.step}, {"edits", stored_edits(swap.edits)}});
    }
    header["result"] = stored_result(result);
    output_->begin();
    header["recorder"] = recorder.save(*output_);
    const OutputCopy::Extent extent = output_->finish();
    header["output"] = {{"bytes", extent.bytes}, {"hash", extent.hash}, {"taken", extent.taken}};
    OutputFile file(file_);
    file.write(checkpoint_format.seal({to_text(header), snapshot}));
    file.commit();
    output_->keep();
  } catch (const Error& error) {
    if (!last_steps_) throw;
    log_warning(
        concat("step ", result.steps, ": no checkpoint, and the run goes on: ", error.what()));
  }
  last_steps_ = result.steps;
  last_time_ = Clock::now();
}

}  // namespace envrack::host::cli
