// Merges a manifest with those that it extends.
#pragma once

#include <filesystem>

#include "manifest/manifest.hpp"

namespace envrack::host {

/// One file as it stands, in whatever encoding.
Json read_manifest_file(const std::filesystem::path& file);

/// Fills in `written` and `lineage` from what the manifest itself states. Reads its bases.
Manifest with_bases_merged(Manifest manifest, Json own);

}  // namespace envrack::host
