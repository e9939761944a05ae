// Decides what to try, in which manifest, and makes the checks that need only a library's file.
#include "check/check.hpp"

#include <algorithm>
#include <envrack/kit/text.hpp>
#include <optional>
#include <set>

#include "check/supervisor.hpp"
#include "core/error.hpp"
#include "core/files.hpp"
#include "core/kind.hpp"
#include "loader/image.hpp"
#include "loader/installation.hpp"
#include "loader/search.hpp"
#include "runtime/compose/plugin_vetting.hpp"

namespace envrack::host {
namespace {

namespace fs = std::filesystem;
using kit::concat;
using Lines = std::vector<CheckLine>;

std::string label_of(const ComponentInfo& component) {
  return concat(kind_name(component.kind), " ", component.name);
}

bool is_entry_for(const Entry& entry, const ComponentInfo& component) {
  return entry.kind == component.kind && entry.type == component.name;
}

Verdict check_exports(const fs::path& library) {
  std::vector<std::string> names = exports_of(read_file(library, largest_library));
  if (names.empty()) return {Status::skipped, "only ELF symbol tables can be read"};
  // Older linkers add the others by themselves.
  const std::set<std::string> allowed{"envrack_entry", "_init", "_fini",
                                      "_edata",        "_end",  "__bss_start"};
  std::erase_if(names, [&](const std::string& name) { return allowed.contains(name); });
  if (names.empty()) return {Status::ok, "envrack_entry alone"};
  const std::size_t count = names.size();
  std::sort(names.begin(), names.end());
  names.resize(std::min<std::size_t>(count, 3));
  return {Status::failed,
          concat("it also exports ", kit::join(names),
                 count > names.size() ? concat(" and ", count - names.size(), " more") : "",
                 ", which another library's symbols can replace; make them static, or build with "
                 "envrack_add_plugin()")};
}

/// Whether the caller or the manifest names this library, or its folder.
bool is_named(const fs::path& library, const SearchPaths& paths) {
  const auto names_it = [&](const fs::path& path) {
    std::error_code error;
    return fs::equivalent(path, library, error) ||
           fs::equivalent(path, library.parent_path(), error);
  };
  return std::ranges::any_of(paths.caller, names_it) ||
         std::ranges::any_of(paths.manifest, names_it);
}

/// A skipped library does not say what it holds. But if a file of its name is used in its place,
/// the checks have tried another build than the one that the user named.
Verdict check_discovery(const Registry& registry, const std::vector<ComponentInfo>& used,
                        const std::set<fs::path>& libraries) {
  for (const PluginProblem& problem : registry.problems()) {
    if (!is_named(problem.path, registry.paths())) continue;
    for (const fs::path& library : libraries) {
      if (library == problem.path || library.filename() != problem.path.filename()) continue;
      return {Status::failed, concat("skipped ", to_utf8(problem.path), ": ", problem.reason,
                                     ". The other checks tried ", to_utf8(library), " instead")};
    }
  }
  std::string found = concat(libraries.size(), libraries.size() == 1 ? " library" : " libraries",
                             " with sound descriptors");
  for (const ComponentInfo& component : used) {
    if (is_shipped(component.path)) continue;
    found += concat("; ", label_of(component), " is from ", to_utf8(component.path));
  }
  std::vector<std::string> remarks = skipping_notices(registry);
  const Status status = remarks.empty() ? Status::ok : Status::warning;
  remarks.push_back(found);
  return {status, kit::join(remarks, ". ")};
}

void add_verdicts(Lines& lines, const std::string& subject, const std::vector<Verdict>& verdicts) {
  for (std::size_t i = 0; i < verdicts.size(); ++i) {
    if (verdicts[i].status == Status::refused) continue;
    lines.push_back({subject, std::string(check_names[i]), verdicts[i]});
  }
}

Lines check_file(const fs::path& file, const CheckOptions& options) {
  Manifest manifest = Manifest::load(file);
  manifest.overrides = options.overrides;
  return check_manifest(manifest, to_utf8(file), checker_command(file, options), options);
}

/// The author's own manifest, which is beside the library or above its build folder.
std::optional<Manifest> manifest_near(const fs::path& library, const ComponentInfo& component) {
  fs::path folder = library.parent_path();
  for (int level = 0; level < 3; ++level, folder = folder.parent_path()) {
    std::error_code error;
    if (!fs::is_regular_file(folder / "manifest.json", error)) continue;
    try {
      const Manifest manifest = Manifest::load(folder / "manifest.json");
      for (const Entry& entry : manifest.entries()) {
        if (is_entry_for(entry, component)) return manifest;
      }
    } catch (const InputError&) {
      continue;  // Many tools have a file of this name.
    }
  }
  return std::nullopt;
}

/// Nobody named this manifest, so it may not bring in code from beyond the library's own folder.
CheckOptions confined(CheckOptions options, const Manifest& manifest, const fs::path& library) {
  for (const fs::path& path : manifest.plugin_paths()) {
    std::error_code error;
    if (fs::equivalent(path, library.parent_path(), error)) options.plugin_paths.push_back(path);
  }
  options.overrides.insert(options.overrides.begin(), {"plugin_paths", "[]"});
  return options;
}

/// Tries KIND.json, KIND-2.json and so on, with the component in place of the type "$checked".
void try_stand_ins(Lines& lines, const ComponentInfo& component, const CheckOptions& options) {
  const fs::path folder = Installation::locate().share_folder() / "check";
  const std::string kind = kind_name(component.kind);
  std::vector<std::string> refusals;
  fs::path file = folder / (kind + ".json");
  for (int next = 2; fs::exists(file); file = folder / concat(kind, "-", next++, ".json")) {
    CheckOptions placed = options;
    for (const Entry& entry : Manifest::load(file).entries()) {
      if (entry.type != "$checked") continue;
      placed.overrides.insert(placed.overrides.begin(),
                              {entry.place + ".type", concat('"', component.name, '"')});
    }
    const std::vector<Verdict> verdicts = run_checker(checker_command(file, placed), placed);
    if (verdicts[0].status != Status::refused) {
      add_verdicts(lines, concat(label_of(component), ", in ", to_utf8(file)), verdicts);
      return;
    }
    refusals.push_back(verdicts[0].detail);
  }
  if (refusals.empty()) throw Failure(to_utf8(file) + " is missing; install envrack again");
  lines.push_back({label_of(component),
                   "compose",
                   {Status::skipped, concat("it was not run, since no stand-in manifest suits it (",
                                            refusals[0], "); check a manifest that uses it")}});
}

Lines check_library(const fs::path& given, CheckOptions options) {
  const fs::path library = fs::absolute(given).lexically_normal();
  const std::string subject = to_utf8(given);
  options.plugin_paths.insert(options.plugin_paths.begin(), library);
  std::string fault;
  std::vector<ComponentInfo> components;
  std::vector<std::string> labels;
  const auto registry = Registry::discover({.caller = options.plugin_paths});
  const auto is_it = [&](const fs::path& path) {
    std::error_code error;
    return fs::equivalent(path, library, error);
  };
  for (const PluginProblem& problem : registry->problems()) {
    if (is_it(problem.path)) fault = problem.reason;
  }
  for (const ComponentInfo& component : registry->components()) {
    if (!is_it(component.path)) continue;
    components.push_back(component);
    labels.push_back(concat(label_of(component), " ", component.version));
  }
  if (components.empty()) {
    return {{subject, "abi", {Status::failed, fault.empty() ? "it has no components" : fault}},
            {subject, "exports", {Status::skipped, "'abi' failed"}}};
  }

  Lines lines{{subject, "abi", {Status::ok, kit::join(labels)}},
              {subject, "exports", check_exports(library)}};
  std::set<fs::path> tried;
  for (const ComponentInfo& component : components) {
    const std::optional<Manifest> manifest = manifest_near(library, component);
    if (!manifest) {
      try_stand_ins(lines, component, options);
    } else if (tried.insert(manifest->file).second) {
      const std::vector<Verdict> verdicts = run_checker(
          checker_command(manifest->file, confined(options, *manifest, library)), options);
      if (verdicts[0].status == Status::refused) {
        throw InputError(concat(to_utf8(manifest->file), ": ", verdicts[0].detail));
      }
      add_verdicts(lines, to_utf8(manifest->file), verdicts);
    }
  }
  return lines;
}

}  // namespace

Lines check_manifest(const Manifest& manifest, const std::string& subject,
                     const std::vector<std::string>& command, const CheckOptions& options) {
  const std::vector<Entry> entries = manifest.entries();
  const std::vector<Verdict> verdicts = run_checker(command, options);
  if (verdicts[0].status == Status::refused) throw InputError(verdicts[0].detail);

  std::vector<ComponentInfo> used;
  std::set<fs::path> libraries;
  const auto registry =
      Registry::discover({options.plugin_paths, manifest.plugin_paths(), options.package_paths});
  for (const ComponentInfo& component : registry->components()) {
    const auto names_it = [&](const Entry& entry) { return is_entry_for(entry, component); };
    if (std::ranges::none_of(entries, names_it)) continue;
    used.push_back(component);
    libraries.insert(component.path);
  }
  Verdict exports{Status::ok, "envrack_entry alone"};
  for (const fs::path& library : libraries) {
    const Verdict verdict = check_exports(library);
    if (verdict.status <= exports.status) continue;
    exports = {verdict.status, concat(to_utf8(library), ": ", verdict.detail)};
  }
  Lines lines{{subject, "abi", check_discovery(*registry, used, libraries)},
              {subject, "exports", exports}};
  add_verdicts(lines, subject, verdicts);
  return lines;
}

Lines run_checks(const fs::path& target, const CheckOptions& options) {
  std::error_code error;
  if (!fs::is_regular_file(target, error)) {
    throw InputError(concat(to_utf8(target),
                            fs::exists(target, error) ? ": not a file" : ": no such file",
                            "; give a manifest or a plugin library"));
  }
  const std::string extension = kit::lower_case(to_utf8(target.extension()));
  const bool library = extension == ".so" || extension == ".dll" || extension == ".dylib";
  return library ? check_library(target, options) : check_file(target, options);
}

}  // namespace envrack::host
