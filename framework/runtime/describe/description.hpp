// Signals, spaces and components as JSON, for people and for other programs.
#pragma once

#include "core/json.hpp"
#include "runtime/composition.hpp"

namespace envrack::host {

/// {name, type, shape, flags, writer, description}, and any bounds, categories and labels.
Json describe_signal(const Composition& composition, SignalId id);

/// {manifest, observation_space, action_space, signals, tables, constants, live, notices}
Json describe_composition(const Composition& composition);

struct SwapReport;
/// Its members, by their names.
Json describe_swap(const SwapReport& report);

/// {kind, name, version, summary, path, parameters}
Json describe_component(const ComponentInfo& component);

}  // namespace envrack::host
