// What a step and a reset do, worked out once so that they look nothing up.
#pragma once

#include <cstdint>
#include <vector>

#include <envrack/component.h>
#include <envrack/ext/strided.h>

#include "runtime/columns/signal_info.hpp"
#include "runtime/guard/activity.hpp"

namespace envrack::host {

struct Composition;

/// The host's own signals, which every composition starts with.
namespace own {
enum : SignalId {
  reward,
  terminated,
  truncated,
  episode,
  step,
  episode_return,
  seed,
  status,
  count
};
}

/// The values of own::status.
enum class LaneStatus : std::uint8_t { idle, running, ended };

struct Plan {
  struct Call {
    InstanceId instance;
    Stage stage;
    envrack_stage function;
  };
  struct Term {
    SignalId signal;
    double weight;
  };
  /// The signals of one instance that the host attends to.
  struct Duties {
    std::vector<SignalId> derived;
    std::vector<SignalId> endings;
    std::vector<SignalId> scanned_state;  // Observed, and checked for NaN after the state changes.
    std::vector<SignalId> initial_views;
    std::vector<SignalId> previous_views;
    bool is_read = false;  // Someone reads its derived signals, so they are kept up to date.
    const envrack_ext_strided* strided = nullptr;  // If it has one, and its signals suit.
  };
  /// It is in none of the lists of calls, since it runs only when it is asked.
  struct PolicyDuties {
    struct Backup {
      SignalId original;
      SignalId copy;
    };
    InstanceId instance = no_id;
    SignalId mark = no_id;  // 1 more than `step` was at the latest `act`, or 0 before any.
    SignalId clock = no_id;
    /// Its state before the latest `act`, or with `keeps_answers` the action that it gave.
    std::vector<Backup> backups{};
    bool keeps_answers = false;
    std::vector<InstanceId> observers{};  // Only the policy reads their derived signals.
  };

  std::vector<Call> validators;
  std::vector<Call> pass;
  std::size_t acts = 0;              // How many calls of a pass come before the wait for live data.
  std::vector<InstanceId> movers;    // The env, the action and the exchanges, in reset order.
  std::vector<InstanceId> watchers;  // Features, then rewards.
  std::vector<InstanceId> observers;
  std::vector<Duties> duties;  // By instance.
  std::vector<Term> terms;
  PolicyDuties policy;

  std::vector<SignalId> previous_views;
  std::vector<SignalId> zeroed_each_step;
  std::vector<SignalId> pending;
  std::vector<SignalId> cleared;  // At every reset.
  /// Under `persist`, at every reset but the first. Otherwise it is empty.
  std::vector<SignalId> cleared_if_persisting;
  std::vector<SignalId> kept;
  std::vector<SignalId> stored;  // All that a snapshot holds.

  static Plan of(const Composition& composition);
};

}  // namespace envrack::host
