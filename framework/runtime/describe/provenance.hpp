// What a composition was made from, for reproducing runs.
#pragma once

#include <filesystem>
#include <string>

#include "core/json.hpp"
#include "runtime/composition.hpp"

namespace envrack::host {

/// Empty for a pipe, which cannot be read twice. Snapshots and run records keep the result, so its
/// recipe must not change. Throws an InputError if the file cannot be read.
std::string hash_of_file(const std::filesystem::path& path);

/// The manifest with every default filled in and every version pinned.
Json resolved_manifest(const Composition& composition);

/// The same, to stand in the manifest's folder with no bases: what they named in other folders has
/// an absolute path.
Json standalone_manifest(const Composition& composition);

/// An instance's entry in the same way, since an edit's paths start from the manifest's `folder`.
Entry standalone_entry(const Instance& instance, const std::filesystem::path& folder);

/// {"libraries": {PLACE: {type, version, path, hash}}, "data": {TABLE: {rows, hash}},
///  "files": {PLACE: {PATH: hash}}}, the last for components that read a file themselves.
Json fingerprints(const Composition& composition);

}  // namespace envrack::host
