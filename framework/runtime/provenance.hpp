// What a composition was made from, for reproducing runs.
#pragma once

#include "core/json.hpp"
#include "runtime/composition.hpp"

namespace envrack::host {

/// The manifest with every default filled in and every version pinned.
Json resolved_manifest(const Composition& composition);

/// {"libraries": {PLACE: {type, version, path, hash}}, "data": {TABLE: {rows, hash}},
///  "files": {PLACE: {PATH: hash}}}, the last for components that read a file themselves.
Json fingerprints(const Composition& composition);

}  // namespace envrack::host
