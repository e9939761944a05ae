#include "manifest/manifest.hpp"

#include <algorithm>

#include <envrack/kit/decode.hpp>
#include <envrack/kit/text.hpp>
#include <nlohmann/json.hpp>

#include "core/error.hpp"
#include "core/files.hpp"
#include "manifest/json_text.hpp"

namespace envrack::host {
namespace {

namespace fs = std::filesystem;
using kit::concat;

Json document_of(const Manifest& manifest) {
  Json document = parse_json(manifest.written, "the manifest");
  if (manifest.overrides.empty() && manifest.swaps.empty()) return document;
  for (const Edit& edit : manifest.overrides) edit.apply(document);
  for (const Edit& edit : manifest.swaps) edit.apply(document);
  return parse_json(to_text(document), "the manifest, with its edits", manifest_limits);
}

bool is_keyed(const std::string& section) { return section == "data" || section == "features"; }

/// The whole entry that an edit leads into, or null.
Json entry_around(const Json& document, const Edit& edit) {
  const Steps steps = edit.steps();
  const Json& section = member(document, steps[0]);
  return is_keyed(steps[0]) && steps.size() > 1 ? member(section, steps[1]) : section;
}

/// For a removal that found nothing.
void refuse_unless_entry_exists(const Json& document, const Steps& steps, const std::string& path) {
  const auto refuse = [&](const std::string& why) {
    throw InputError(concat(path, ": nothing to remove: ", why));
  };
  if (std::count(section_names().begin(), section_names().end(), steps[0]) == 0) {
    refuse(kit::unknown_name("key", steps[0], section_names()));
  }
  if (steps.size() == 1) return;
  const Json& section = member(document, steps[0]);
  if (section.is_array() && steps[1] == concat(section.size())) {
    refuse(concat("this list of ", section.size(), " has no such position; count from 0"));
  }
  if (!is_keyed(steps[0]) || section.contains(steps[1])) return;
  refuse(kit::unknown_name("entry", steps[1], keys_of(section)));
}

/// Applies a new edit, and brings `unset` up to date.
void try_edit(const Edit& edit, Json& document, std::vector<Steps>& unset) {
  Steps steps = edit.steps_in(document);
  if (!edit.apply(document)) {
    refuse_unless_entry_exists(document, steps, edit.path);
    if (std::find(unset.begin(), unset.end(), steps) == unset.end()) unset.push_back(steps);
    return;
  }
  // Another component may now stand in that place, or the entries of a list may have moved.
  const bool in_list = steps.size() == 2 && member(document, steps[0]).is_array();
  if (in_list || steps.back() == "type") steps.pop_back();
  std::erase_if(unset, [&](const Steps& path) {
    return std::mismatch(steps.begin(), steps.end(), path.begin(), path.end()).first == steps.end();
  });
}

void add_differences(const Json& from, const Json& to, const std::string& prefix,
                     std::vector<Edit>& edits) {
  for (const auto& [key, value] : from.items()) {
    if (!to.contains(key)) edits.push_back({prefix + key, "null"});
  }
  for (const auto& [key, value] : to.items()) {
    const Json& old = member(from, key);
    if (old == value) continue;
    std::vector<Edit> inner;
    if (prefix.empty() && is_keyed(key) && old.is_object() && value.is_object()) {
      add_differences(old, value, key + ".", inner);
    }
    // Edits of single entries cannot say that their order changed.
    Json trial = {{key, old}};
    for (const Edit& edit : inner) edit.apply(trial);
    if (trial[key] != value) inner = {{prefix + key, to_text(value)}};
    edits.insert(edits.end(), inner.begin(), inner.end());
  }
}

}  // namespace

Manifest Manifest::load(const fs::path& file) {
  const std::string text = kit::decode_text(read_file(file, manifest_limits.bytes));
  const fs::path absolute = fs::absolute(file);
  return {absolute, absolute.parent_path(),
          to_text(parse_json(text, to_utf8(file), manifest_limits))};
}

Manifest Manifest::from_text(const std::string& json, const fs::path& folder) {
  return {.folder = folder.empty() ? fs::current_path() : fs::absolute(folder),
          .written = to_text(parse_json(json, "the manifest", manifest_limits))};
}

std::string Manifest::text() const { return to_text(document_of(*this)); }

std::vector<Entry> Manifest::entries() const {
  std::vector<Entry> all = read_entries(document_of(*this));
  for (const Steps& steps : unset) {
    for (Entry& entry : all) {
      if (!kit::join(steps, ".").starts_with(entry.place + ".")) continue;
      const auto depth = std::count(entry.place.begin(), entry.place.end(), '.') + 1;
      entry.unset.emplace_back(steps.begin() + depth, steps.end());
    }
  }
  return all;
}

std::vector<fs::path> Manifest::plugin_paths() const {
  const Json document = document_of(*this);
  read_entries(document);
  std::vector<fs::path> paths;
  for (const Json& path : member(document, "plugin_paths")) {
    paths.push_back(folder / from_utf8(path.get<std::string>()));
  }
  return paths;
}

Manifest Manifest::with_swap(const Edit& swap) const {
  Manifest edited = *this;
  Json document = document_of(*this);
  try_edit(swap, document, edited.unset);
  edited.swaps.push_back(swap);
  const std::string wanted = edited.text();
  // Forget the swaps that this one makes pointless, so that the list stays short.
  for (std::size_t i = edited.swaps.size() - 1; i-- > 0;) {
    const std::string& path = edited.swaps[i].path;
    if (path != swap.path && !path.starts_with(swap.path + ".")) continue;
    Manifest shorter = edited;
    shorter.swaps.erase(shorter.swaps.begin() + static_cast<std::ptrdiff_t>(i));
    try {
      if (shorter.text() == wanted) edited = shorter;
    } catch (const InputError&) {
      continue;  // A later swap builds on this one.
    }
  }
  return edited;
}

Manifest Manifest::with_checked_overrides() const {
  Manifest checked = *this;
  checked.unset.clear();
  Json document = parse_json(written, "the manifest");
  for (const Edit& edit : overrides) try_edit(edit, document, checked.unset);
  // Swaps passed when they were made, and may have changed any entry since.
  if (!swaps.empty()) checked.unset = unset;
  return checked;
}

Manifest Manifest::reread() const {
  if (file.empty()) return *this;
  Manifest fresh = load(file);
  fresh.overrides = overrides;
  const Json before = parse_json(written, "the manifest");
  const Json after = parse_json(fresh.written, "the manifest");
  for (const Edit& swap : swaps) {
    if (entry_around(before, swap) == entry_around(after, swap)) {
      fresh.swaps.push_back(swap);
    }
  }
  return fresh;
}

std::vector<Edit> Manifest::edits_to(const Manifest& other) const {
  std::vector<Edit> edits;
  add_differences(document_of(*this), document_of(other), "", edits);
  return edits;
}

}  // namespace envrack::host
