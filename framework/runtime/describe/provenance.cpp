#include "runtime/describe/provenance.hpp"

#include <algorithm>
#include <fstream>

#include <nlohmann/json.hpp>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/hash.hpp"
#include "manifest/json_text.hpp"

namespace envrack::host {
namespace {

Json resolved_entry(const Instance& instance) {
  Entry entry = instance.entry;
  entry.version = instance.code->info.version;
  entry.parameters = instance.parameters.complete;
  // It states the version even of a component that has none.
  Json object = {{"type", entry.type}, {"version", entry.version}};
  object.update(as_written(entry));
  return object;
}

void anchor_paths(Json& value, const std::string& key, const Instance& instance,
                  const std::filesystem::path& folder) {
  if (value.is_structured()) {
    for (const auto& [step, part] : value.items()) {
      anchor_paths(part, key.empty() ? step : kit::concat(key, ".", step), instance, folder);
    }
    return;
  }
  const auto stated = std::ranges::find(instance.entry.stated, key, &StatedText::key);
  if (stated == instance.entry.stated.end() || stated->folder == folder || stated->text.empty()) {
    return;
  }
  const std::filesystem::path path = stated->folder / from_utf8(stated->text);
  const auto is_within = [&](const std::filesystem::path& used) {
    return std::mismatch(path.begin(), path.end(), used.begin(), used.end()).first == path.end();
  };
  if (key != "type" && std::ranges::any_of(instance.paths, is_within)) value = to_utf8(path);
}

}  // namespace

std::string hash_of_file(const std::filesystem::path& path) {
  std::error_code ignored;
  if (std::filesystem::is_other(path, ignored)) return "";
  std::ifstream file(path, std::ios::binary);
  std::string block(std::size_t{1} << 16U, '\0');
  std::uint64_t hash = 0;
  while (file.read(block.data(), std::ssize(block)).gcount() > 0) {
    hash = hash_bytes({block.data(), static_cast<std::size_t>(file.gcount())}, hash);
  }
  if (file.eof()) return to_hex(hash);
  throw InputError(to_utf8(path) + ": it cannot be read; check its name and its permissions");
}

Json resolved_manifest(const Composition& composition) {
  Json document = Json::parse(composition.manifest.text());
  std::vector<Json> exchanges;
  Json terms = Json::array();
  for (const auto& instance : composition.instances) {
    const Json entry = resolved_entry(*instance);
    switch (instance->entry.kind) {
      case ENVRACK_KIND_SOURCE: document["data"][instance->entry.key] = entry; break;
      case ENVRACK_KIND_FEATURE: document["features"][instance->entry.key] = entry; break;
      case ENVRACK_KIND_EXCHANGE: exchanges.insert(exchanges.begin(), entry); break;
      case ENVRACK_KIND_REWARD: terms.push_back(entry); break;
      default: document[instance->entry.place] = entry;
    }
  }
  // A list stays a list and an object an object, so that key paths fit both manifests.
  const auto put = [&](const char* section, const Json& list) {
    document[section] = document[section].is_array() ? list : list[0];
  };
  if (!exchanges.empty()) put("exchange", exchanges);
  put("reward", terms);
  return document;
}

Json standalone_manifest(const Composition& composition) {
  const Manifest& manifest = composition.manifest;
  Json document = resolved_manifest(composition);
  if (manifest.lineage.bases.empty()) return document;
  if (!composition.contents.persist.empty())
    document["persist"]["path"] = to_utf8(composition.contents.persist);
  std::size_t position = 0;
  for (const std::filesystem::path& path : composition.contents.plugin_paths) {
    Json& given = document["plugin_paths"][position++];
    if (path != manifest.folder / from_utf8(given.get<std::string>())) given = to_utf8(path);
  }
  for (const auto& instance : composition.instances) {
    std::string place = "/" + instance->entry.place;
    std::ranges::replace(place, '.', '/');
    anchor_paths(document[Json::json_pointer(place)], "", *instance, manifest.folder);
  }
  return document;
}

Entry standalone_entry(const Instance& instance, const std::filesystem::path& folder) {
  Entry entry = instance.entry;
  if (entry.stated.empty()) return entry;
  Json parameters = Json::parse(entry.parameters);
  anchor_paths(parameters, "", instance, folder);
  entry.parameters = to_text(parameters);
  return entry;
}

Json fingerprints(const Composition& composition) {
  Json libraries = Json::object();
  Json data = Json::object();
  Json files = Json::object();
  for (const auto& instance : composition.instances) {
    libraries[instance->entry.place] = {{"type", instance->entry.type},
                                        {"version", instance->code->info.version},
                                        {"path", to_utf8(instance->code->info.path)},
                                        {"hash", instance->code->library_hash}};
    if (!instance->file_hashes.empty()) files[instance->entry.place] = instance->file_hashes;
    if (!instance->is_source()) continue;
    for (const auto& [name, published] : instance->tables) {
      const SharedTable& table = *composition.tables.at(name);
      data[name] = {{"rows", table.view().rows}, {"hash", to_hex(table.hash())}};
    }
  }
  return {{"libraries", libraries}, {"data", data}, {"files", files}};
}

}  // namespace envrack::host
