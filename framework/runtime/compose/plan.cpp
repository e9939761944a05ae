#include "runtime/compose/plan.hpp"

#include <algorithm>

#include "runtime/compose/policy_wiring.hpp"
#include "runtime/composition.hpp"
#include "runtime/guard/isolation.hpp"

namespace envrack::host {
namespace {

std::vector<InstanceId> of_kinds(const Composition& composition,
                                 std::initializer_list<envrack_kind> kinds) {
  std::vector<InstanceId> found;
  for (const envrack_kind kind : kinds) {
    for (InstanceId id = 0; id < composition.instances.size(); ++id) {
      if (composition.instances[id]->entry.kind == kind) found.push_back(id);
    }
  }
  return found;
}

void add_calls(const Composition& composition, const std::vector<InstanceId>& order, Stage stage,
               envrack_stage envrack_component::*member, std::vector<Plan::Call>& calls) {
  for (const InstanceId id : order) {
    const envrack_stage function = composition.instances[id]->calls().*member;
    if (function != nullptr) calls.push_back({id, stage, function});
  }
}

void plan_calls(const Composition& composition, Plan& plan) {
  plan.movers =
      of_kinds(composition, {ENVRACK_KIND_ENV, ENVRACK_KIND_ACTION, ENVRACK_KIND_EXCHANGE});
  plan.watchers = of_kinds(composition, {ENVRACK_KIND_FEATURE, ENVRACK_KIND_REWARD});
  const std::vector<InstanceId> venue_first =
      of_kinds(composition, {ENVRACK_KIND_EXCHANGE, ENVRACK_KIND_ACTION, ENVRACK_KIND_ENV});
  const std::vector<InstanceId> venue_last(venue_first.rbegin(), venue_first.rend());
  add_calls(composition, venue_last, Stage::validate, &envrack_component::validate,
            plan.validators);
  add_calls(composition, plan.watchers, Stage::validate, &envrack_component::validate,
            plan.validators);
  add_calls(composition, venue_last, Stage::act, &envrack_component::act, plan.pass);
  plan.acts = plan.pass.size();
  add_calls(composition, venue_last, Stage::advance, &envrack_component::advance, plan.pass);
  add_calls(composition, venue_first, Stage::step, &envrack_component::step, plan.pass);
}

void plan_view(const Composition& composition, SignalId id, Plan& plan) {
  const SignalInfo& view = composition.signals[id];
  plan.stored.push_back(id);
  if (view.view == ENVRACK_READ_PREVIOUS) plan.previous_views.push_back(id);
  // Until its signal's owner has been reset, a view must not show the last episode.
  plan.cleared.push_back(id);
  const InstanceId owner = composition.signals[view.view_of].owner;
  if (owner == no_id) return;
  Plan::Duties& duties = plan.duties[owner];
  (view.view == ENVRACK_READ_INITIAL ? duties.initial_views : duties.previous_views).push_back(id);
}

void plan_signal(const Composition& composition, SignalId id, Plan& plan) {
  const SignalInfo& signal = composition.signals[id];
  Plan::Duties& duties = plan.duties[signal.owner];
  if (signal.has(ENVRACK_SIGNAL_DERIVED)) {
    if (duties.derived.empty()) plan.observers.push_back(signal.owner);
    duties.derived.push_back(id);
    if (!duties.is_read) return;
  } else if (signal.has(ENVRACK_SIGNAL_OBSERVED) && !signal.has(ENVRACK_SIGNAL_FINITE)) {
    duties.scanned_state.push_back(id);
  }
  plan.stored.push_back(id);
  (signal.has(ENVRACK_SIGNAL_KEPT) ? plan.kept : plan.cleared).push_back(id);
  const bool ends = signal.has(ENVRACK_SIGNAL_TERMINATES | ENVRACK_SIGNAL_TRUNCATES);
  if (ends) duties.endings.push_back(id);
  if (ends || signal.has(ENVRACK_SIGNAL_ZEROED)) plan.zeroed_each_step.push_back(id);
  if (signal.has(ENVRACK_SIGNAL_PENDING)) plan.pending.push_back(id);
  const Entry& entry = composition.instances[signal.owner]->entry;
  if (entry.kind == ENVRACK_KIND_REWARD && signal.declared_name.empty()) {
    plan.terms.push_back({id, entry.weight});
  }
}

/// `observe` is pure, so any order will do. A large observation pushes out of the cache the state
/// that a small one is about to read.
void order_observers(const Composition& composition, Plan& plan) {
  const auto bytes_of = [&](InstanceId id) {
    std::size_t bytes = 0;
    for (const SignalId signal : plan.duties[id].derived)
      bytes += composition.signals[signal].bytes;
    return bytes;
  };
  std::stable_sort(plan.observers.begin(), plan.observers.end(),
                   [&](InstanceId a, InstanceId b) { return bytes_of(a) < bytes_of(b); });
}

void plan_striding(const Composition& composition, InstanceId id, Plan::Duties& duties) {
  if (is_isolated(composition, *composition.instances[id])) return;
  const SignalInfo& signal = composition.signals[duties.derived.front()];
  if (duties.derived.size() == 1 && signal.type == ENVRACK_F32 &&
      signal.has(ENVRACK_SIGNAL_OBSERVED) && signal.has(ENVRACK_SIGNAL_FINITE)) {
    duties.strided = composition.instances[id]->extension<envrack_ext_strided>(ENVRACK_EXT_STRIDED);
  }
}

bool outlives_episodes(const Composition& composition, const SignalInfo& signal) {
  if (signal.owner == no_id || signal.view_of != no_id || !signal.is_state()) return false;
  const envrack_kind kind = composition.instances[signal.owner]->entry.kind;
  return kind == ENVRACK_KIND_ACTION || kind == ENVRACK_KIND_EXCHANGE;
}

}  // namespace

Plan Plan::of(const Composition& composition) {
  Plan plan;
  plan_calls(composition, plan);
  plan.duties.resize(composition.instances.size());
  for (const auto& instance : composition.instances) {
    for (const Port& port : instance->ports) {
      const SignalInfo& signal = composition.signals[composition.behind(port.signal)];
      const bool on_demand =
          instance->is_policy() && composition.behind(port.signal) == port.signal;
      if (!port.declared && !on_demand && signal.has(ENVRACK_SIGNAL_DERIVED)) {
        plan.duties[signal.owner].is_read = true;
      }
    }
  }
  for (SignalId id = 0; id < own::count; ++id) plan.stored.push_back(id);
  plan.cleared = {own::reward, own::terminated, own::truncated, own::step, own::episode_return};
  for (SignalId id = own::count; id < composition.signals.size(); ++id) {
    if (composition.signals[id].view_of != no_id) {
      plan_view(composition, id, plan);
    } else {
      plan_signal(composition, id, plan);
    }
  }
  for (const SignalId id : plan.cleared) {
    if (composition.contents.persist.empty() ||
        outlives_episodes(composition, composition.signals[id]))
      continue;
    plan.cleared_if_persisting.push_back(id);
  }
  order_observers(composition, plan);
  for (const InstanceId id : plan.observers) plan_striding(composition, id, plan.duties[id]);
  plan.policy = plan_policy(composition, plan);
  return plan;
}

}  // namespace envrack::host
