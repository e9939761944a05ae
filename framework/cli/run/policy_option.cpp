#include "cli/run/policy_option.hpp"

#include <nlohmann/json.hpp>

#include "cli/run/action_source.hpp"
#include "core/error.hpp"
#include "core/files.hpp"
#include "manifest/json_text.hpp"

namespace envrack::host::cli {
namespace {

using kit::concat;

/// What to type for the formula `given`. Text that a shell's quotes cannot hold is left out.
std::string formula_advice(const std::string& given) {
  const std::string shown = given.find('\'') == std::string::npos ? given : "...";
  return concat(". A formula goes in an entry: --policy '", R"({"type": "formula", "expression": )",
                to_text(Json(shown)), "}'");
}

/// JSON for what is neither random nor constant.
std::string entry_for(const std::string& given) {
  if (given.starts_with('{')) return to_text(parse_json(given, "--policy", manifest_limits));
  const std::filesystem::path folder = from_utf8(given);
  std::error_code absent;
  // A plugin's own folder often has the name of its type.
  if (std::filesystem::exists(folder / "policy.json", absent) ||
      std::filesystem::exists(folder / "study.json", absent)) {
    return to_text(Json{{"type", "trained"}, {"path", to_utf8(std::filesystem::absolute(folder))}});
  }
  const bool is_formula = given.find_first_of("<>=?[(*+") != std::string::npos;
  if (!is_formula && given != "constant" && given.find_first_of("/\\: \"'") == std::string::npos) {
    return to_text(Json{{"type", given}});
  }
  throw InputError(concat("--policy: unknown policy '", given,
                          "'; give random, constant:ACTION, a type from `envrack list`, an entry "
                          "in JSON, or a folder that `envrack train` wrote",
                          is_formula ? formula_advice(given) : ""));
}

/// Whether `entry` has nothing but the type of the manifest's own policy.
bool names_own_policy(const std::string& entry, const Manifest& manifest) {
  const Json written = parse_json(manifest.written, "the manifest");
  const auto own = written.find("policy");
  return own != written.end() && own->contains("type") &&
         Json::parse(entry) == Json{{"type", own->at("type")}};
}

}  // namespace

std::string policy_option(const Arguments& arguments) {
  if (arguments.has("policy") && arguments.text("policy").empty()) {
    throw InputError(concat("--policy: it is empty; give ", policy_help));
  }
  return arguments.text("policy");
}

std::string choose_policy(const std::string& given, Manifest& manifest) {
  if (given.empty() || given == "random" || given.starts_with(constant_prefix)) {
    const std::vector<Entry> entries = manifest.with_checked_overrides().entries();
    if (entries.back().kind != ENVRACK_KIND_POLICY) return given.empty() ? "random" : given;
    if (given.empty()) return of_manifest;
    manifest.overrides.push_back({"policy", "null"});
    return given;
  }
  const std::string entry = entry_for(given);
  if (!given.starts_with('{') && names_own_policy(entry, manifest)) return of_manifest;
  // First, so that --set reaches its parameters.
  manifest.overrides.insert(manifest.overrides.begin(), {"policy", entry});
  return of_manifest;
}

}  // namespace envrack::host::cli
