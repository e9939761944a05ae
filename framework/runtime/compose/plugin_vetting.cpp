#include "runtime/compose/plugin_vetting.hpp"

#include <algorithm>

#include <envrack/kit/text.hpp>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/kind.hpp"
#include "loader/installation.hpp"
#include "runtime/composition.hpp"

namespace envrack::host {
namespace {

using kit::concat;

/// Empty if it fits.
std::string misfit(const Requirement& needed, const LoadedComponent& found) {
  const std::string where = found.info.path.empty() ? "this process" : to_utf8(found.info.path);
  if (!is_in_range(found.info.version, needed.version)) {
    return concat(".version: the manifest needs ", needed.version, ", but ", where, " has version ",
                  found.info.version, "; install one that fits, or accept it with `envrack pin`");
  }
  if (needed.hash.empty() || needed.hash == found.library_hash) return "";
  return concat(".hash: ", where, " is not the build that the manifest pins; install that one, ",
                "accept this one with `envrack pin`, or remove the hash");
}

}  // namespace

void require_plugins(const std::vector<Requirement>& requirements, const Registry& registry,
                     const std::vector<std::shared_ptr<const LoadedComponent>>& own) {
  std::vector<std::string> faults;
  for (const Requirement& needed : requirements) {
    const auto given = std::ranges::find_if(own, [&](const auto& component) {
      return component->info.kind == needed.kind && component->info.name == needed.name;
    });
    std::string fault;
    try {
      fault =
          misfit(needed, *(given != own.end() ? *given : registry.load(needed.kind, needed.name)));
    } catch (const InputError& error) {
      fault = concat(": ", error.what());
    }
    if (fault.empty()) continue;
    if (!needed.install.empty()) fault += "\n  To install it, the manifest says: " + needed.install;
    faults.push_back(concat("requires.", needed.key(), fault));
  }
  if (!faults.empty()) throw InputError(kit::join(faults, "\n"));
}

bool is_shipped(const std::filesystem::path& library) {
  std::error_code absent;
  return std::filesystem::equivalent(library.parent_path(), Installation::locate().plugin_folder(),
                                     absent);
}

std::vector<std::string> skipping_notices(const Registry& registry) {
  std::vector<std::string> notices;
  for (const PluginProblem& problem : registry.problems()) {
    notices.push_back(concat("skipped ", to_utf8(problem.path), ": ", problem.reason));
  }
  return notices;
}

std::string hiding_notice(const ComponentInfo& component) {
  if (std::ranges::none_of(component.hides, is_shipped)) return "";
  return concat("the ", kind_name(component.kind), " '", component.name, "' comes from ",
                to_utf8(component.path), ", which hides the one that ships with envrack; if that ",
                "is not meant, remove that library or rename its component");
}

std::vector<std::string> hiding_notices(const Composition& composition) {
  std::vector<std::string> notices;
  for (const auto& instance : composition.instances) {
    const std::string notice = hiding_notice(instance->code->info);
    if (!notice.empty()) notices.push_back(concat(instance->entry.place, ": ", notice));
  }
  return notices;
}

}  // namespace envrack::host
