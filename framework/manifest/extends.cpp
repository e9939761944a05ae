#include "manifest/extends.hpp"

#include <algorithm>
#include <fstream>
#include <utility>

#include <envrack/kit/decode.hpp>
#include <envrack/kit/text.hpp>
#include <nlohmann/json.hpp>

#include "core/error.hpp"
#include "core/files.hpp"
#include "manifest/json_text.hpp"
#include "manifest/sections.hpp"

namespace envrack::host {
namespace {

namespace fs = std::filesystem;
using kit::concat;

constexpr std::size_t deepest_bases = 16;
constexpr std::size_t most_bases = 64;

bool leads_to_entry(const KeyPath& steps) {
  const SectionHolds holds = steps.empty() ? SectionHolds::settings : what_section_holds(steps[0]);
  return holds != SectionHolds::settings &&
         steps.size() == (holds == SectionHolds::named_entries ? 2 : 1);
}

std::vector<std::string> bases_named_in(const Json& document, const std::string& name) {
  std::vector<std::string> bases;
  for (const Json& base : member(document, "extends")) {
    if (!base.is_string() || base.get<std::string>().empty() || document["extends"].is_object()) {
      throw InputError(concat(name, ": extends: expected a path or a list of paths, but found ",
                              excerpt(document["extends"])));
    }
    bases.push_back(base.get<std::string>());
  }
  return bases;
}

/// Lays each file over those before it. A base that is reached twice is merged only the first
/// time, so that it does not undo what was laid over it since.
class BaseMerger {
 public:
  explicit BaseMerger(Manifest& manifest) : manifest_(manifest), lineage_(manifest.lineage) {}

  void run(const Json& own) {
    const fs::path& file = manifest_.file;
    const std::string name = file.empty() ? "the manifest" : to_utf8(file);
    std::error_code ignored;
    chain_.push_back({fs::weakly_canonical(file, ignored), name});
    merge_bases(own, manifest_.folder);
    merge_file(own, Lineage::from_itself);
    manifest_.written = to_text(document_);
    manifest_.unset = lineage_.unset;
    if (lineage_.bases.empty()) return;
    lineage_.origins = to_text(origins_);
    if (file.empty()) lineage_.own = to_text(own);
  }

 private:
  struct Link {
    fs::path identity;
    std::string name;
  };

  void merge_bases(const Json& document, const fs::path& folder) {
    const std::string name = chain_.back().name;
    for (const std::string& given : bases_named_in(document, name)) {
      const fs::path file = tidy(folder / from_utf8(given));
      std::error_code error;
      const Link link{fs::canonical(file, error), to_utf8(file)};
      if (error || !fs::is_regular_file(file, error)) {
        throw InputError(concat(name, ": extends: there is no file '", given, "' (", link.name,
                                "); give its path from the folder of the file that names it"));
      }
      refuse_cycle(link);
      if (std::ranges::count(seen_, link.identity) > 0) continue;
      if (chain_.size() > deepest_bases || seen_.size() == most_bases) {
        throw InputError(concat(name, ": extends: '", given, "' is past the limit of ", most_bases,
                                " bases, ", deepest_bases, " deep; merge some of them"));
      }
      seen_.push_back(link.identity);
      chain_.push_back(link);
      const Json base = read_manifest_file(file);
      merge_bases(base, file.parent_path());
      lineage_.bases.push_back(file);
      merge_file(base, static_cast<int>(lineage_.bases.size()));
      chain_.pop_back();
    }
  }

  /// Without "..", and with the manifest's own folder spelt as the manifest spells it.
  fs::path tidy(const fs::path& file) const {
    std::error_code error;
    if (fs::equivalent(file.parent_path(), manifest_.folder, error)) {
      return manifest_.folder / file.filename();
    }
    const fs::path folder = fs::canonical(file.parent_path(), error);
    return error ? file : folder / file.filename();
  }

  void refuse_cycle(const Link& next) const {
    std::string names;
    for (const Link& link : chain_) {
      if (!names.empty() || link.identity == next.identity) names += link.name + " extends ";
    }
    if (names.empty()) return;
    throw InputError(concat(chain_.back().name, ": extends: these form a cycle: ", names, next.name,
                            "; remove one of the links"));
  }

  void merge_file(Json file, int origin) {
    try {
      check_section_names(file);
      file.erase("extends");
      file.erase("$schema");
      if (document_.is_null() && member(file, "env").contains("type")) {
        // A whole manifest means what it means alone, where a parameter may be null.
        document_ = file;
        origins_ = origins_of(file, origin);
      } else {
        KeyPath steps;
        merge(document_, origins_, file, origin, steps);
      }
      parse_json(to_text(document_), "with its bases", manifest_limits);
    } catch (const InputError& error) {
      throw InputError(concat(chain_.back().name, ": ", error.what()));
    }
  }

  /// A source reads only those before it. So a new one that is written before one of the base's
  /// goes there, and not to the end.
  static void place_new_sources(Json& sources, const Json& patch) {
    Json placed = Json::object();
    for (const auto& [name, source] : sources.items()) {
      for (auto own = patch.begin(); patch.contains(name) && own.key() != name; ++own) {
        if (!sources.contains(own.key()) && !own->is_null()) placed[own.key()] = nullptr;
      }
      placed[name] = source;
    }
    sources = std::move(placed);
  }

  void merge(Json& target, Json& origins, const Json& patch, int origin, KeyPath& steps) {
    const Json& type = member(patch, "type");
    const bool is_entry = leads_to_entry(steps);
    if (is_entry && target.is_array() && patch.is_object() && type.is_null()) {
      throw InputError(concat(steps[0], ": its base has a list here, and a list is replaced as a ",
                              R"(whole; give the whole list, or one entry with its "type")"));
    }
    const bool retyped =
        is_entry && !type.is_null() && target.contains("type") && target["type"] != type;
    if (!patch.is_object() || !target.is_object() || retyped) {
      forget_paths_below(lineage_.unset, steps);
      target = patch.is_object() ? Json::object() : patch;
      origins = origins_of(target, origin);
    }
    if (!patch.is_object()) return;
    if (steps == KeyPath{"data"}) place_new_sources(target, patch);
    for (const auto& [key, value] : patch.items()) {
      steps.push_back(key);
      if (!origins.is_object()) origins = Json::object();
      if (value.is_null()) {
        remove(target, origins, origin, steps);
      } else if (!is_entry || key != "type" || !target.contains(key)) {
        merge(target[key], origins[key], value, origin, steps);
      }
      steps.pop_back();
    }
  }

  void remove(Json& parent, Json& origins, int origin, const KeyPath& steps) {
    forget_paths_below(lineage_.unset, steps);
    origins.erase(steps.back());
    if (parent.erase(steps.back()) > 0 || steps.size() == 1) return;
    if (leads_to_entry(steps)) {
      throw InputError(concat(kit::join(steps, "."), ": nothing to remove: ",
                              kit::unknown_name("entry", steps.back(), keys_of(parent))));
    }
    lineage_.unset.push_back(steps);
    origins[steps.back()] = origin;  // To blame, if the key turns out to be unknown.
  }

  Manifest& manifest_;
  Lineage& lineage_;
  std::vector<Link> chain_;  // From the manifest to the file that is being read.
  std::vector<fs::path> seen_;
  Json document_;
  Json origins_;
};

/// Whether neither its name nor its start is that of JSON. A pipe can be read only once, so it
/// is not looked at.
bool is_other_kind_of_file(const fs::path& file) {
  std::error_code error;
  if (kit::lower_case(to_utf8(file.extension())) == ".json" || !fs::is_regular_file(file, error)) {
    return false;
  }
  // White space, with the marks and the padding of UTF-8 and UTF-16.
  using namespace std::string_view_literals;
  constexpr std::string_view blank = " \t\r\n\0\xEF\xBB\xBF\xFE\xFF"sv;
  std::ifstream stream(file, std::ios::binary);
  for (char first = 0; stream.get(first);) {
    if (blank.find(first) == blank.npos) return first != '{';
  }
  return false;
}

}  // namespace

Json read_manifest_file(const fs::path& file) {
  if (is_other_kind_of_file(file)) {
    throw InputError(concat(to_utf8(file),
                            ": this is not a manifest; give the JSON file that names your data and "
                            "components. `envrack examples` copies some to start from, and "
                            "`envrack data FILE` shows how a data file is read"));
  }
  const std::string text = kit::decode_text(read_file(file, manifest_limits.bytes));
  return parse_json(text, to_utf8(file), manifest_limits);
}

Manifest with_bases_merged(Manifest manifest, Json own) {
  if (own.contains("extends")) {
    BaseMerger(manifest).run(own);
    return manifest;
  }
  if (own.is_object()) own.erase("$schema");
  manifest.written = to_text(own);
  return manifest;
}

}  // namespace envrack::host
