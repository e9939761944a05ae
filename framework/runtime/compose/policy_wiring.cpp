#include "runtime/compose/policy_wiring.hpp"

#include <algorithm>

#include "core/error.hpp"

namespace envrack::host {
namespace {

using kit::concat;

// No component can declare a name with a colon.
std::string backup_name(const SignalInfo& signal) {
  return (signal.has(ENVRACK_SIGNAL_ACTION) ? "chosen:" : "before:") + signal.declared_name;
}

/// The name has the state's revision in it, so that a migration zeroes the mark. Migrated state has
/// no backup, and must not seem to have one.
std::string mark_name(const Instance& policy) {
  return concat("asked:", policy.calls().state_revision);
}

/// Lane objects cannot be put back, so the answer of a policy that has them is kept instead.
std::vector<SignalId> backed_up(const Composition& composition, const Instance& policy) {
  if (policy.keeps_objects()) return composition.actions;
  std::vector<SignalId> ids;
  for (const Port& port : policy.ports) {
    const SignalInfo& signal = composition.signals[port.signal];
    if (port.declared && signal.is_state() && !signal.has(ENVRACK_SIGNAL_SETTING)) {
      ids.push_back(port.signal);
    }
  }
  return ids;
}

void check_contract(const Composition& composition, const Instance& policy) {
  const envrack_component& calls = policy.calls();
  if (calls.act == nullptr || calls.validate != nullptr || calls.advance != nullptr ||
      calls.step != nullptr) {
    throw Failure(policy.label() +
                  ": a policy needs `act`, where it also updates its state, and has no "
                  "`validate`, `advance` or `step`");
  }
  for (const Port& port : policy.ports) {
    if (port.access != ENVRACK_EDIT || std::ranges::count(composition.actions, port.signal) > 0)
      continue;
    throw Failure(concat(policy.label(), ": it edits '", port.asked,
                         "', but a policy may edit only actions"));
  }
  for (const SignalId action : composition.actions) {
    const auto edits_it = [&](const Port& port) {
      return port.signal == action && port.access == ENVRACK_EDIT;
    };
    if (std::ranges::any_of(policy.ports, edits_it)) continue;
    throw InputError(concat(policy.label(), ": it does not write ",
                            composition.signal_in_words(action),
                            ", which is part of the action; choose another policy or action"));
  }
}

}  // namespace

void connect_policy(Composition& composition) {
  const auto id = composition.find_instance("policy");
  if (!id) return;
  const Instance& policy = *composition.instances[*id];
  check_contract(composition, policy);
  const auto add = [&](const std::string& name, const SignalInfo& like) {
    composition.signals.push_back({.name = "policy/" + name,
                                   .declared_name = name,
                                   .type = like.type,
                                   .flags = ENVRACK_SIGNAL_PRIVATE,
                                   .shape = like.shape,
                                   .count = like.count,
                                   .bytes = like.bytes,
                                   .owner = *id});
  };
  for (const SignalId state : backed_up(composition, policy)) {
    add(backup_name(composition.signals[state]), composition.signals[state]);
  }
  add(mark_name(policy), composition.signals[own::step]);
}

Plan::PolicyDuties plan_policy(const Composition& composition, const Plan& plan) {
  Plan::PolicyDuties planned{.instance = composition.find_instance("policy").value_or(no_id)};
  if (planned.instance == no_id) return planned;
  const Instance& policy = *composition.instances[planned.instance];
  const auto added = [&](const std::string& name) {
    return composition.find_signal("policy/" + name).value_or(no_id);
  };
  planned.keeps_answers = policy.keeps_objects();
  planned.clock = composition.clock().value_or(no_id);
  planned.mark = added(mark_name(policy));
  for (const SignalId state : backed_up(composition, policy)) {
    planned.backups.push_back({state, added(backup_name(composition.signals[state]))});
  }
  for (const Port& port : policy.ports) {
    const SignalInfo& signal = composition.signals[port.signal];
    if (port.declared || !signal.has(ENVRACK_SIGNAL_DERIVED) || plan.duties[signal.owner].is_read ||
        std::ranges::count(planned.observers, signal.owner) > 0) {
      continue;
    }
    planned.observers.push_back(signal.owner);
  }
  return planned;
}

}  // namespace envrack::host
