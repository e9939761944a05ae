#include "runtime/state/snapshot_format.hpp"

#include <bit>

#include <nlohmann/json.hpp>

#include "core/blocks.hpp"
#include "core/error.hpp"
#include "manifest/json_text.hpp"
#include "runtime/describe/provenance.hpp"

namespace envrack::host {
namespace {

static_assert(std::endian::native == std::endian::little,
              "columns are stored as they lie in memory");
constexpr BlockFormat snapshot_format{"ENVRSNAP", 1, "snapshot"};

Json json_of(const Signature& signature) {
  return {{"type", signature.type},     {"parameters", Json::parse(signature.parameters)},
          {"inputs", signature.inputs}, {"tables", signature.tables},
          {"files", signature.files},   {"state_revision", signature.state_revision},
          {"state", signature.state}};
}

std::uint64_t count_in(const Json& value, std::uint64_t most) {
  if (!value.is_number_unsigned() || value.get<std::uint64_t>() > most) refuse_damaged_snapshot();
  return value.get<std::uint64_t>();
}

Signature signature_in(const Json& saved) {
  if (!saved.at("parameters").is_object()) refuse_damaged_snapshot();
  return {.type = saved.at("type").get<std::string>(),
          .parameters = to_text(saved.at("parameters")),
          .inputs = saved.at("inputs").get<Signature::Texts>(),
          .tables = saved.at("tables").get<Signature::Texts>(),
          .files = saved.at("files").get<Signature::Texts>(),
          .state_revision =
              static_cast<std::uint32_t>(count_in(saved.at("state_revision"), UINT32_MAX)),
          .state = saved.at("state").get<Signature::Texts>()};
}

}  // namespace

void refuse_snapshot(const std::string& why) { throw InputError("snapshot: " + why); }

void refuse_damaged_snapshot() { refuse_damaged("snapshot"); }

std::string encode_snapshot(const Snapshot& snapshot, const Composition& composition,
                            bool names_data) {
  Json header = {{"lanes", snapshot.lanes},
                 {"manifest", resolved_manifest(composition)},
                 {"data", names_data ? fingerprints(composition)["data"] : Json::object()},
                 {"components", Json::object()},
                 {"columns", Json::object()},
                 {"objects", Json::array()}};
  for (const auto& [id, signature] : snapshot.components) {
    header["components"][id] = json_of(signature);
  }
  std::vector<std::string_view> blocks;
  for (const auto& [name, column] : snapshot.columns) {
    header["columns"][name] = column.type;
    blocks.push_back(column.bytes);
  }
  for (const auto& [id, by_lane] : snapshot.objects) {
    header["objects"].push_back(id);
    blocks.insert(blocks.end(), by_lane.begin(), by_lane.end());
  }
  const std::string header_text = to_text(header);
  blocks.insert(blocks.begin(), header_text);
  return snapshot_format.seal(blocks);
}

Snapshot decode_snapshot(std::string_view bytes) try {
  BlockReader reader = snapshot_format.open(bytes, "snapshot");
  const Json header = parse_json(reader.take_block(), "snapshot");
  Snapshot snapshot;
  snapshot.lanes = count_in(header.at("lanes"), bytes.size());
  for (const auto& [id, saved] : header.at("components").items()) {
    snapshot.components[id] = signature_in(saved);
  }
  for (const auto& [name, type] : header.at("columns").items()) {
    snapshot.columns[name] = {type.get<std::string>(), reader.take_block()};
  }
  for (const Json& id : header.at("objects")) {
    auto& by_lane = snapshot.objects[id.get<std::string>()];
    for (std::size_t lane = 0; lane < snapshot.lanes; ++lane)
      by_lane.push_back(reader.take_block());
  }
  if (!reader.at_end()) refuse_damaged_snapshot();
  return snapshot;
} catch (const Json::exception&) {
  refuse_damaged_snapshot();
}

}  // namespace envrack::host
