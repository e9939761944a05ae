#include "manifest/value_tree.hpp"

#include <cmath>
#include <utility>

#include <nlohmann/json.hpp>

#include "manifest/json_text.hpp"

namespace envrack::host {
namespace {

Json document_of(const envrack_value& value) {
  switch (value.kind) {
    case ENVRACK_VALUE_BOOLEAN: return value.number != 0;
    case ENVRACK_VALUE_NUMBER:
      if (value.number == std::floor(value.number) && std::abs(value.number) < 0x1p53) {
        return static_cast<std::int64_t>(value.number);
      }
      return value.number;
    case ENVRACK_VALUE_TEXT: return value.text != nullptr ? value.text : "";
    case ENVRACK_VALUE_LIST:
    case ENVRACK_VALUE_OBJECT: break;
    default: return nullptr;
  }
  Json container = value.kind == ENVRACK_VALUE_LIST ? Json::array() : Json::object();
  for (const auto* const* item = value.items; item != nullptr && *item != nullptr; ++item) {
    if (container.is_array()) {
      container.push_back(document_of(**item));
    } else {
      container[(*item)->key != nullptr ? (*item)->key : ""] = document_of(**item);
    }
  }
  return container;
}

const envrack_value* child_of(const envrack_value& parent, std::string_view step) {
  for (std::size_t i = 0; parent.items != nullptr && parent.items[i] != nullptr; ++i) {
    const envrack_value* item = parent.items[i];
    if (item->key != nullptr ? step == item->key : step == std::to_string(i)) return item;
  }
  return nullptr;
}

}  // namespace

ValueTree::ValueTree(std::string json) : json_(std::move(json)) {
  add(parse_json(json_, "a value"));
}

std::string ValueTree::json_of(const envrack_value& value) { return to_text(document_of(value)); }

const envrack_value* ValueTree::find(std::string_view path) const {
  const envrack_value* at = &root();
  while (at != nullptr && !path.empty()) {
    const std::size_t dot = path.find('.');
    at = child_of(*at, path.substr(0, dot));
    path.remove_prefix(dot == std::string_view::npos ? path.size() : dot + 1);
  }
  return at;
}

envrack_value& ValueTree::add(const Json& value) {
  envrack_value& node = nodes_.emplace_back();
  node.struct_size = sizeof node;
  if (value.is_boolean()) {
    node.kind = ENVRACK_VALUE_BOOLEAN;
    node.number = value.get<bool>() ? 1 : 0;
  } else if (value.is_number()) {
    node.kind = ENVRACK_VALUE_NUMBER;
    node.number = value.get<double>();
  } else if (value.is_string()) {
    node.kind = ENVRACK_VALUE_TEXT;
    node.text = texts_.emplace_back(value.get<std::string>()).c_str();
  } else if (value.is_structured()) {
    node.kind = value.is_array() ? ENVRACK_VALUE_LIST : ENVRACK_VALUE_OBJECT;
    std::vector<const envrack_value*>& items = lists_.emplace_back();
    for (const auto& [key, item] : value.items()) {
      envrack_value& child = add(item);
      if (value.is_object()) child.key = texts_.emplace_back(key).c_str();
      items.push_back(&child);
    }
    items.push_back(nullptr);
    node.items = items.data();
  }
  return node;
}

}  // namespace envrack::host
