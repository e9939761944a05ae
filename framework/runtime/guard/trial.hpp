// Tries code in a copy of this process, before the process itself depends on it.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "runtime/composition.hpp"

namespace envrack::host {

/// A swap from `earlier` to this instance runs code that has not run like this there: another build
/// of a library, or a component that envrack does not ship, new or with other essential parameters.
bool is_untried(const Composition& earlier, const Instance& instance);

/// Whether a copy of the process may call it. Python's state and the world outside are not copied.
bool may_run_in_copy(const Instance& instance);

struct TrialFailure {
  std::string message;   // It names the component and the stage.
  std::string culprit;   // The id of the entry, if it is known.
  bool refused = false;  // The component blamed the user's input.
  bool fatal = false;    // It crashed, exited or hung.
};

/// Runs `work` in a child process, where it may call the components of `composition`. Gives what
/// it threw, or how it crashed or hung.
std::optional<TrialFailure> try_in_child(const Composition& composition,
                                         const std::function<void()>& work,
                                         const std::function<bool()>& cancelled);

/// Runs `create` or `ready` for a composition that is being built, and then `destroy`, in a child
/// process, if the instance is untried or isolated. Throws if that crashes or hangs.
void try_call_first(const Seat& seat, Model& model, const Composition* earlier,
                    void (*call)(const Seat&, Model&));

}  // namespace envrack::host
