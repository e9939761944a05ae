#include "runtime/snapshot_format.hpp"

#include <bit>
#include <cstring>

#include <nlohmann/json.hpp>

#include "core/error.hpp"
#include "core/hash.hpp"
#include "manifest/json_text.hpp"
#include "runtime/provenance.hpp"

namespace envrack::host {
namespace {

using kit::concat;

static_assert(std::endian::native == std::endian::little,
              "columns are stored as they lie in memory");
constexpr std::string_view magic = "ENVRSNAP";
constexpr std::uint64_t snapshot_format = 1;
constexpr std::size_t word = sizeof(std::uint64_t);

void put_word(std::string& bytes, std::uint64_t value) {
  bytes.append(reinterpret_cast<const char*>(&value), word);
}

void put_block(std::string& bytes, std::string_view block) {
  put_word(bytes, block.size());
  bytes += block;
}

class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  std::uint64_t take_word() {
    std::uint64_t value = 0;
    std::memcpy(&value, take(word).data(), word);
    return value;
  }
  std::string_view take_block() { return take(take_word()); }
  bool at_end() const { return rest_.empty(); }

 private:
  std::string_view take(std::uint64_t size) {
    if (size > rest_.size()) refuse_damaged_snapshot();
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  std::string_view rest_;
};

/// Checks the frame, and returns what is inside it.
Reader open_snapshot(std::string_view bytes) {
  if (!bytes.starts_with(magic)) refuse_snapshot("these bytes are not an envrack snapshot");
  if (bytes.size() < magic.size() + 2 * word) refuse_damaged_snapshot();
  const std::string_view body = bytes.substr(0, bytes.size() - word);
  if (Reader(bytes.substr(body.size())).take_word() != hash_bytes(body)) refuse_damaged_snapshot();
  Reader reader(body.substr(magic.size()));
  if (const std::uint64_t format = reader.take_word(); format != snapshot_format) {
    refuse_snapshot(concat("it has format ", format, ", and this release reads format ",
                           snapshot_format, "; upgrade envrack"));
  }
  return reader;
}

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

void refuse_damaged_snapshot() { refuse_snapshot("it is damaged or cut short; use another copy"); }

std::string encode_snapshot(const Snapshot& snapshot, const Composition& composition) {
  Json header = {{"lanes", snapshot.lanes},
                 {"manifest", resolved_manifest(composition)},
                 {"data", fingerprints(composition)["data"]},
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
  std::string bytes(magic);
  put_word(bytes, snapshot_format);
  put_block(bytes, to_text(header));
  std::size_t size = bytes.size() + word;
  for (const std::string_view block : blocks) size += word + block.size();
  bytes.reserve(size);
  for (const std::string_view block : blocks) put_block(bytes, block);
  put_word(bytes, hash_bytes(bytes));
  return bytes;
}

Snapshot decode_snapshot(std::string_view bytes) try {
  Reader reader = open_snapshot(bytes);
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
