#include "manifest/lineage.hpp"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "core/files.hpp"
#include "manifest/json_text.hpp"

namespace envrack::host {
namespace {

void collect_origins(const Json& origins, std::vector<int>& found) {
  if (origins.is_structured()) {
    for (const Json& part : origins) collect_origins(part, found);
  } else if (origins.is_number() && std::ranges::count(found, origins.get<int>()) == 0) {
    found.push_back(origins.get<int>());
  }
}

}  // namespace

Json Lineage::to_json() const {
  if (bases.empty()) return nullptr;
  Json files = Json::array();
  for (const std::filesystem::path& base : bases) files.push_back(to_utf8(base));
  Json stored = {{"bases", files}, {"origins", Json::parse(origins)}};
  if (!own.empty()) stored["own"] = own;
  return stored;
}

Lineage Lineage::from_json(const Json& stored) {
  Lineage lineage;
  if (stored.is_null()) return lineage;
  for (const Json& base : stored.at("bases")) {
    lineage.bases.push_back(from_utf8(base.get<std::string>()));
  }
  lineage.origins = to_text(stored.at("origins"));
  lineage.own = stored.value("own", "");
  return lineage;
}

Json origins_of(const Json& value, int origin) {
  if (!value.is_structured() || value.empty()) return origin;
  Json origins = value;
  for (Json& part : origins) part = origins_of(part, origin);
  return origins;
}

void follow_edit(Json& origins, const Json& edited, const KeyPath& steps, bool removed) {
  Json* at = &origins;
  const Json* value = &edited;
  for (const std::string& step : steps) {
    const bool in_list = value->is_array();
    const std::size_t position = in_list ? std::stoul(step) : 0;
    if (at->type() != value->type()) *at = in_list ? Json::array() : Json::object();
    if (removed && &step == &steps.back()) {
      if (!in_list) at->erase(step);
      if (in_list && position < at->size()) at->erase(position);
      return;
    }
    at = in_list ? &(*at)[position] : &(*at)[step];
    value = in_list ? &value->at(position) : &value->at(step);
  }
  *at = origins_of(*value, Lineage::from_edit);
}

std::vector<int> origins_named_by(const std::string& message, const Json& origins) {
  const Json* at = &origins;
  std::string_view rest = message;
  while (at->is_structured()) {
    const Json* next = nullptr;
    std::size_t length = 0;  // A key may hold dots, so the longest that fits is meant.
    for (const auto& [key, part] : at->items()) {
      if (key.size() < length || !rest.starts_with(key)) continue;
      if (rest.find_first_of(".: ", key.size()) != key.size()) continue;
      next = &part;
      length = key.size();
    }
    if (next == nullptr) break;
    at = next;
    if (rest[length] != '.') break;
    rest.remove_prefix(length + 1);
  }
  std::vector<int> found;
  if (at != &origins) collect_origins(*at, found);
  return found;
}

}  // namespace envrack::host
