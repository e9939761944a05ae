// Whether the plugins that were found are those that the user meant.
#pragma once

#include <string>
#include <vector>

#include "loader/registry.hpp"
#include "manifest/manifest.hpp"

namespace envrack::host {

struct Composition;

/// Refuses, all at once, the plugins of the section `requires` that are missing or do not fit.
/// `own` are the components from within the process.
void require_plugins(const std::vector<Requirement>& requirements, const Registry& registry,
                     const std::vector<std::shared_ptr<const LoadedComponent>>& own);

/// Whether the library lies in the installation's own folder.
bool is_shipped(const std::filesystem::path& library);

/// One for each file or folder that discovery skipped.
std::vector<std::string> skipping_notices(const Registry& registry);

/// Empty unless the component is used in place of a shipped one.
std::string hiding_notice(const ComponentInfo& component);
/// Those of the components in use.
std::vector<std::string> hiding_notices(const Composition& composition);

}  // namespace envrack::host
