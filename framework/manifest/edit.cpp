#include "manifest/edit.hpp"

#include <algorithm>

#include <envrack/detail/utf8.hpp>
#include <envrack/kit/text.hpp>
#include <nlohmann/json.hpp>

#include "core/error.hpp"
#include "manifest/json_text.hpp"

namespace envrack::host {
namespace {

using kit::concat;

constexpr std::size_t longest_path = 32;

/// JSON could hold it only with some letters replaced, which may make two keys or names one.
void require_text(const std::string& text) {
  if (detail::is_utf8(text) && text.find('\0') == std::string::npos) return;
  throw InputError(
      concat(excerpt(text), " is not UTF-8 text; set the terminal's encoding to UTF-8"));
}

/// Empty for what is no entry.
std::string name_of(const Json& item) {
  for (const char* key : {"name", "type"}) {
    if (item.contains(key) && item[key].is_string()) return item[key].get<std::string>();
  }
  return "";
}

/// Up to the list's size, which is where a new item goes.
std::size_t position_in(const Json& list, const std::string& step, const std::string& path) {
  const bool numeric = step.size() < 9 && step.find_first_not_of("0123456789") == std::string::npos;
  if (numeric && std::stoul(step) <= list.size()) return std::stoul(step);
  std::vector<std::string> names;
  for (const Json& item : list) names.push_back(name_of(item));
  const auto matches = std::count(names.begin(), names.end(), step);
  if (matches == 1) return std::find(names.begin(), names.end(), step) - names.begin();
  if (matches > 1) {
    throw InputError(concat(path, ": ", matches, " entries of this list are called '", step,
                            "'; give a position, counting from 0"));
  }
  std::erase(names, "");
  if (numeric || names.empty()) {
    throw InputError(concat(path, ": '", step, "' is not a position in this list of ", list.size(),
                            "; count from 0"));
  }
  throw InputError(concat(path, ": ", kit::unknown_name("entry", step, names),
                          ", or a position from 0; position ", list.size(), " adds an entry"));
}

/// The first '=' that is not in a key between brackets.
std::size_t end_of_path(const std::string& assignment) {
  std::size_t at = assignment.find_first_of("=[");
  while (at != std::string::npos && assignment[at] == '[') {
    const std::size_t close = assignment.find(']', at);
    if (close == std::string::npos) return assignment.find('=', at);
    at = assignment.find_first_of("=[", close);
  }
  return at;
}

std::string unquoted(const std::string& key) {
  const bool quoted =
      key.size() > 1 && key.front() == key.back() && (key[0] == '"' || key[0] == '\'');
  return quoted ? key.substr(1, key.size() - 2) : key;
}

}  // namespace

void forget_paths_below(std::vector<KeyPath>& paths, const KeyPath& steps) {
  std::erase_if(paths, [&](const KeyPath& path) {
    return std::mismatch(steps.begin(), steps.end(), path.begin(), path.end()).first == steps.end();
  });
}

Edit Edit::parse(const std::string& assignment) {
  require_text(assignment);
  const std::size_t equals = end_of_path(assignment);
  if (equals == std::string::npos) {
    throw InputError(concat("'", assignment, "' sets nothing; write KEY.PATH=VALUE"));
  }
  const std::string value = assignment.substr(equals + 1);
  return {assignment.substr(0, equals), Json::accept(value) ? value : to_text(Json(value))};
}

KeyPath Edit::steps() const {
  require_text(path);
  KeyPath all(1);
  for (std::size_t at = 0; at < path.size(); ++at) {
    const char letter = path[at];
    const std::size_t close = letter == '[' ? path.find(']', at) : std::string::npos;
    if (close != std::string::npos) {
      if (at > 0) all.emplace_back();
      all.back() = unquoted(path.substr(at + 1, close - at - 1));
      at = close;
    } else if (letter == '.' || letter == '[') {
      all.emplace_back();
    } else if (letter != ']') {
      all.back() += letter;
    }
    if (all.size() > longest_path) {
      throw InputError(concat("'", path.substr(0, 80), "': a key path has at most ", longest_path,
                              " steps; write it like env.episode.steps"));
    }
  }
  if (std::find(all.begin(), all.end(), "") != all.end()) {
    throw InputError(concat("'", path, "' is not a key path; write it like env.episode.steps"));
  }
  return all;
}

KeyPath Edit::steps_in(const Json& document) const {
  KeyPath all = steps();
  const Json* at = &document;
  for (std::string& step : all) {
    if (at->is_array()) {
      const std::size_t position = position_in(*at, step, path);
      step = concat(position);
      if (position == at->size()) break;
      at = &(*at)[position];
    } else if (at->contains(step)) {
      at = &(*at)[step];
    } else {
      break;
    }
  }
  return all;
}

bool Edit::apply(Json& document) const {
  const KeyPath all = steps();
  JsonLimits limits = manifest_limits;
  limits.depth -= all.size();  // The edited document must open again.
  const Json value = parse_json(json, path, limits);
  Json* at = &document;
  for (const std::string& step : all) {
    const bool removing = value.is_null() && &step == &all.back();
    if (at->is_null()) *at = Json::object();
    if (at->is_array()) {
      const std::size_t position = position_in(*at, step, path);
      if (value.is_null() && position == at->size()) return false;
      if (removing) at->erase(position);
      if (removing) return true;
      at = &(*at)[position];
    } else if (at->is_object()) {
      if (value.is_null() && !at->contains(step)) return false;
      if (removing) return at->erase(step) > 0;
      at = &(*at)[step];
    } else {
      throw InputError(
          concat(path, ": cannot set '", step, "' inside ", excerpt(*at), "; set the whole value"));
    }
  }
  *at = value;
  return true;
}

std::string Edit::applied_to(const std::string& document) const {
  Json parsed = parse_json(document, path);
  apply(parsed);
  return to_text(parsed);
}

}  // namespace envrack::host
