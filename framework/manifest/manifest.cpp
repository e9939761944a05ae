#include "manifest/manifest.hpp"

#include <algorithm>
#include <map>

#include <envrack/kit/text.hpp>
#include <nlohmann/json.hpp>

#include "core/error.hpp"
#include "core/files.hpp"
#include "manifest/extends.hpp"
#include "manifest/json_text.hpp"
#include "manifest/sections.hpp"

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

bool is_keyed(const std::string& section) {
  return what_section_holds(section) == SectionHolds::named_entries;
}

/// Gives each entry's type, and where that stands, after a name for its place: its key or section.
template <class Visit>
void for_each_type(const Json& document, const Visit& visit) {
  for (const auto& [name, section] : document.items()) {
    if (what_section_holds(name) == SectionHolds::settings || !section.is_structured()) continue;
    const Json::json_pointer at = Json::json_pointer() / name;
    if (section.is_object() && !is_keyed(name)) {
      visit(name, member(section, "type"), at / "type");
      continue;
    }
    for (const auto& [key, entry] : section.items()) {
      visit(is_keyed(name) ? concat(name, ".", key) : name, member(entry, "type"),
            at / key / "type");
    }
  }
}

Json origins_after_edits(const Manifest& manifest) {
  Json origins = Json::parse(manifest.lineage.origins);
  Json document = parse_json(manifest.written, "the manifest");
  std::map<std::string, Json> of_types;
  for_each_type(document, [&](const std::string& place, const Json& type, const auto& at) {
    if (origins.contains(at)) of_types.emplace(place + to_text(type), origins[at]);
  });
  for (const auto* edits : {&manifest.overrides, &manifest.swaps}) {
    for (const Edit& edit : *edits) {
      const KeyPath steps = edit.steps_in(document);
      if (edit.apply(document))
        follow_edit(origins, document, steps, Json::parse(edit.json).is_null());
    }
  }
  // As between files, a type that is stated again stays where it was first stated. A revert does
  // so.
  for_each_type(document, [&](const std::string& place, const Json& type, const auto& at) {
    const auto first = of_types.find(place + to_text(type));
    if (first != of_types.end() && origins.contains(at) && origins[at] == Lineage::from_edit) {
      origins[at] = first->second;
    }
  });
  return origins;
}

/// Empty for an edit, and for a manifest from memory.
fs::path file_of_origin(const Manifest& manifest, int origin) {
  if (origin == Lineage::from_itself) return manifest.file;
  const std::vector<fs::path>& bases = manifest.lineage.bases;
  return origin > 0 && origin <= std::ssize(bases) ? bases[static_cast<std::size_t>(origin) - 1]
                                                   : fs::path();
}

fs::path folder_of_origin(const Manifest& manifest, const Json& origin) {
  const fs::path file = origin.is_number() ? file_of_origin(manifest, origin.get<int>()) : "";
  return file.empty() ? manifest.folder : file.parent_path();
}

/// A member, or an item by its position. Null if there is none.
const Json& part_of(const Json& whole, const std::string& step) {
  const bool is_item = whole.is_array() && !step.empty() && step.size() < 9 &&
                       step.find_first_not_of("0123456789") == std::string::npos &&
                       std::stoul(step) < whole.size();
  return is_item ? whole[std::stoul(step)] : member(whole, step);
}

void collect_texts(const Manifest& manifest, const Json& value, const Json& origins,
                   const std::string& key, std::vector<StatedText>& texts) {
  if (value.is_string() && origins.is_number()) {
    texts.push_back({key, value.get<std::string>(), folder_of_origin(manifest, origins)});
  }
  if (!value.is_structured()) return;
  for (const auto& [step, part] : value.items()) {
    collect_texts(manifest, part, part_of(origins, step),
                  key.empty() ? step : concat(key, ".", step), texts);
  }
}

void note_folders(const Manifest& manifest, const Json& origins, std::vector<Entry>& entries) {
  for (Entry& entry : entries) {
    const Json* at = &origins;
    for (const std::string& step : Edit{entry.place, ""}.steps()) at = &part_of(*at, step);
    Json stated = Json::parse(entry.parameters);
    stated["type"] = entry.type;
    collect_texts(manifest, stated, *at, "", entry.stated);
    const auto is_here = [&](const StatedText& text) { return text.folder == manifest.folder; };
    if (std::ranges::all_of(entry.stated, is_here)) entry.stated.clear();
  }
}

void note_unset(const Manifest& manifest, std::vector<Entry>& entries) {
  for (const KeyPath& steps : manifest.unset) {
    for (Entry& entry : entries) {
      if (!kit::join(steps, ".").starts_with(entry.place + ".")) continue;
      const auto depth = std::count(entry.place.begin(), entry.place.end(), '.') + 1;
      entry.unset.emplace_back(steps.begin() + depth, steps.end());
    }
  }
}

std::vector<fs::path> plugin_paths_in(const Manifest& manifest, const Json& document,
                                      const Json& origins) {
  std::vector<fs::path> paths;
  for (const Json& path : member(document, "plugin_paths")) {
    const Json& origin = part_of(member(origins, "plugin_paths"), concat(paths.size()));
    paths.push_back(folder_of_origin(manifest, origin) / from_utf8(path.get<std::string>()));
  }
  return paths;
}

fs::path persist_path_in(const Manifest& manifest, const Json& document, const Json& origins) {
  if (!document.contains("persist")) return {};
  const Json& section = document["persist"];
  const Json& path = member(section, "path");
  const std::string name = path.is_string() ? path.get<std::string>() : "";
  expect_value(section.size() == 1 && !name.empty() && name.find('\0') == std::string::npos,
               "persist", R"(an object like {"path": "run.state"})", section);
  return folder_of_origin(manifest, part_of(member(origins, "persist"), "path")) / from_utf8(name);
}

ManifestContents contents_of(const Manifest& manifest, const Json& document) {
  ManifestContents contents{.entries = read_entries(document)};
  const Json origins = manifest.lineage.bases.empty() ? Json() : origins_after_edits(manifest);
  if (!manifest.lineage.bases.empty()) note_folders(manifest, origins, contents.entries);
  note_unset(manifest, contents.entries);
  contents.plugin_paths = plugin_paths_in(manifest, document, origins);
  contents.requirements = read_requirements(member(document, "requires"));
  contents.intended_leaks = document.value("intended_leaks", std::vector<std::string>());
  contents.guard = GuardSettings::of(document);
  contents.persist = persist_path_in(manifest, document, origins);
  return contents;
}

/// The whole entry that an edit leads into, or null.
Json entry_around(const Json& document, const Edit& edit) {
  const KeyPath steps = edit.steps();
  const Json& section = member(document, steps[0]);
  return is_keyed(steps[0]) && steps.size() > 1 ? member(section, steps[1]) : section;
}

/// For a removal that found nothing.
void refuse_unless_entry_exists(const Json& document, const KeyPath& steps,
                                const std::string& path) {
  const auto refuse = [&](const std::string& why) {
    throw InputError(concat(path, ": nothing to remove: ", why));
  };
  const std::vector<std::string> names = section_names();
  if (std::ranges::count(names, steps[0]) == 0) refuse(kit::unknown_name("key", steps[0], names));
  if (steps[0] == "extends") refuse("bases are read before any edit; remove it from the manifest");
  if (steps.size() == 1) return;
  const Json& section = member(document, steps[0]);
  if (section.is_array() && steps[1] == concat(section.size())) {
    refuse(concat("this list of ", section.size(), " has no such position; count from 0"));
  }
  if (!is_keyed(steps[0]) || section.contains(steps[1])) return;
  refuse(kit::unknown_name("entry", steps[1], keys_of(section)));
}

/// Applies a new edit, and brings `unset` up to date.
void try_edit(const Edit& edit, Json& document, std::vector<KeyPath>& unset) {
  KeyPath steps = edit.steps_in(document);
  if (!edit.apply(document)) {
    refuse_unless_entry_exists(document, steps, edit.path);
    if (std::find(unset.begin(), unset.end(), steps) == unset.end()) unset.push_back(steps);
    return;
  }
  // Another component may now stand in that place, or the entries of a list may have moved.
  const bool in_list = steps.size() == 2 && member(document, steps[0]).is_array();
  if (in_list || steps.back() == "type") steps.pop_back();
  forget_paths_below(unset, steps);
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
  const Json own = read_manifest_file(file);
  const fs::path absolute = fs::absolute(file);
  return with_bases_merged({.file = absolute, .folder = absolute.parent_path()}, own);
}

Manifest Manifest::from_text(const std::string& json, const fs::path& folder) {
  return with_bases_merged({.folder = folder.empty() ? fs::current_path() : fs::absolute(folder)},
                           parse_json(json, "the manifest", manifest_limits));
}

std::string Manifest::text() const { return to_text(document_of(*this)); }

ManifestContents Manifest::contents() const {
  const Json document = document_of(*this);
  try {
    return contents_of(*this, document);
  } catch (const InputError& error) {
    rethrow_with_origin(error);
  }
}

Manifest Manifest::flattened() const {
  Manifest flat{.file = file, .folder = folder, .written = text(), .lineage = lineage};
  if (!lineage.bases.empty()) flat.lineage.origins = to_text(origins_after_edits(*this));
  return flat;
}

void Manifest::rethrow_with_origin(const InputError& error) const {
  std::vector<std::string> files;
  if (!lineage.bases.empty()) {
    for (const int origin : origins_named_by(error.what(), origins_after_edits(*this))) {
      const fs::path stating = file_of_origin(*this, origin);
      if (!stating.empty()) files.push_back(to_utf8(stating));
    }
  }
  if (files.empty()) throw;
  throw InputError(concat(kit::join(files, " and "), ": ", error.what()));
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
  checked.unset = lineage.unset;
  Json document = parse_json(written, "the manifest");
  for (const Edit& edit : overrides) try_edit(edit, document, checked.unset);
  // Swaps passed when they were made, and may have changed any entry since.
  if (!swaps.empty()) checked.unset = unset;
  return checked;
}

Manifest Manifest::reread() const {
  if (file.empty() && lineage.own.empty()) return *this;
  Manifest fresh = file.empty() ? from_text(lineage.own, folder) : load(file);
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
