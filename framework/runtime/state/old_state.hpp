// The signals that an earlier revision of a component left, as ext/migrate.h shows them.
#pragma once

#include <map>
#include <string>
#include <vector>

#include <envrack/ext/migrate.h>

#include "runtime/state/snapshot_format.hpp"
#include "runtime/step/worker.hpp"

namespace envrack::host {

/// Null unless the instance offers to take up state of that revision.
const envrack_ext_migrate* migration_from(std::uint32_t revision, const Instance& instance);

/// Migrates one instance in the lanes that have been reset. Its old signals are those of `columns`
/// whose names start with its id and a slash. Throws what it reports.
void migrate_state(const LaneStore& store, Worker& worker, InstanceId id, std::uint32_t revision,
                   const std::map<std::string, Snapshot::Column>& columns);

}  // namespace envrack::host
