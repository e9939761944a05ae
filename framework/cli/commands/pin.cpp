// envrack pin
#include <algorithm>

#include <envrack/kit/decode.hpp>
#include <nlohmann/json.hpp>

#include "cli/command.hpp"
#include "cli/commands/json_splice.hpp"
#include "cli/console.hpp"
#include "cli/text_layout.hpp"
#include "core/error.hpp"
#include "core/files.hpp"
#include "manifest/json_text.hpp"
#include "runtime/compose/plugin_vetting.hpp"

namespace envrack::host::cli {
namespace {

using kit::concat;

/// What is stated stays, as far as it still holds.
Json renewed_pin(const Requirement& old, const LoadedComponent& found, const Arguments& arguments) {
  const bool fits = !old.version.empty() && is_in_range(found.info.version, old.version);
  const std::string range = fits ? old.version : compatible_range(found.info.version);
  Json pin = Json::object();
  if (!range.empty()) pin["version"] = range;
  if (arguments.has("hash") || !old.hash.empty()) pin["hash"] = found.library_hash;
  if (!old.install.empty()) {
    pin["install"] = old.install;
  } else if (arguments.has("install") && !is_shipped(found.info.path)) {
    pin["install"] = Json::parse(to_text(arguments.text("install")));  // Makes it UTF-8.
  }
  return pin;
}

Json pins_for(const Manifest& manifest, const Arguments& arguments) {
  const auto registry = arguments.discover_for_manifest();
  Json pins = Json::object();
  const auto add = [&](const Requirement& old, const std::string& place, bool if_shipped) {
    if (pins.contains(old.key())) return;
    try {
      const auto found = registry->load(old.kind, old.name);
      if (const std::string notice = hiding_notice(found->info); !notice.empty())
        log_warning(notice);
      if (if_shipped || !is_shipped(found->info.path)) {
        pins[old.key()] = renewed_pin(old, *found, arguments);
      }
    } catch (const InputError& error) {
      throw InputError(concat(place, ": ", error.what()));
    }
  };
  const ManifestContents contents = manifest.contents();
  for (const Requirement& old : contents.requirements) add(old, "requires." + old.key(), true);
  const std::vector<Entry>& entries = contents.entries;
  for (const Entry& entry : entries) {
    add({.kind = entry.kind, .name = entry.type}, entry.place + ".type", arguments.has("all"));
  }
  if (std::ranges::count(entries, ENVRACK_KIND_REWARD, &Entry::kind) > 0) return pins;
  // Only composing would tell which is the env's default, and that needs the data.
  for (const ComponentInfo& info : registry->components()) {
    if (info.kind != ENVRACK_KIND_REWARD || hiding_notice(info).empty()) continue;
    add({.kind = info.kind, .name = info.name}, "reward", false);
  }
  return pins;
}

/// What a manifest must state, so that merging it into `base` gives `wanted`.
Json changes_to(const Json& base, const Json& wanted) {
  if (!base.is_object()) return wanted;
  Json changes = Json::object();
  for (const auto& [key, value] : wanted.items()) {
    if (value == member(base, key)) continue;
    const Json change = changes_to(member(base, key), value);
    if (!change.empty() || !base.contains(key)) changes[key] = change;
  }
  for (const std::string& key : keys_of(base)) {
    if (!wanted.contains(key)) changes[key] = nullptr;
  }
  return changes;
}

/// False if the file says so already.
bool write_pins(const Manifest& manifest, const Json& pins) {
  const std::string name = to_utf8(manifest.file);
  const std::string bytes = read_file(manifest.file, manifest_limits.bytes);
  Json own = parse_json(kit::decode_text(bytes), name, manifest_limits);
  const Json stated = member(Json::parse(manifest.written), "requires");
  if (changes_to(stated, pins).empty()) return false;
  Json unpinned = own;
  unpinned.erase("requires");
  const Json inherited = member(
      Json::parse(Manifest::from_text(to_text(unpinned), manifest.folder).written), "requires");
  own["requires"] = changes_to(inherited, pins);
  const std::string edited = with_member(bytes, "requires", own["requires"]);
  if (parse_json(kit::decode_text(edited), name, manifest_limits) != own) {
    throw InputError(name + ": it cannot be edited in its encoding; save it as UTF-8");
  }
  OutputFile file(manifest.file);
  file.write(edited);
  file.commit();
  return true;
}

int pin(const Arguments& arguments) {
  if (arguments.has("set"))
    throw InputError("--set: pins are for the file as it is; edit it first");
  const std::string& name = arguments.operands()[0];
  std::error_code ignored;
  if (std::filesystem::is_other(from_utf8(name), ignored)) {
    throw InputError(name + ": it is no file that could be changed; name the manifest's file");
  }
  const Manifest manifest = arguments.manifest();
  const Json pins = pins_for(manifest, arguments);
  const bool changed = write_pins(manifest, pins);
  std::vector<std::vector<std::string>> rows;
  for (const auto& [key, pinned] : pins.items()) {
    rows.push_back({key, pinned.value("version", ""), pinned.value("hash", "")});
  }
  if (arguments.json()) {
    print(to_text({{"changed", changed}, {"requires", pins}}, 2) + "\n");
  } else if (pins.empty()) {
    print(name + " names only shipped components. To pin those, give --all.\n");
  } else {
    print(concat(name, changed ? " now requires:\n" : " already requires:\n",
                 format_columns(rows, "", "  ")));
  }
  return 0;
}

}  // namespace

Command pin_command() {
  return {"pin",
          "Write into a manifest the versions of the plugins that it uses",
          {"MANIFEST"},
          {{"hash", nullptr, "Also pin each library's exact build"},
           {"all", nullptr, "Also pin the shipped components"},
           {"install", "TEXT", "What to tell whoever lacks a plugin, where its pin says nothing"}},
          pin};
}

}  // namespace envrack::host::cli
