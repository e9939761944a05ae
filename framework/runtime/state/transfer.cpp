#include "runtime/state/transfer.hpp"

#include <algorithm>

#include <envrack/kit/time.hpp>

#include "core/error.hpp"
#include "runtime/state/new_store.hpp"
#include "runtime/state/old_state.hpp"
#include "runtime/state/signature.hpp"

namespace envrack::host {
namespace {

using kit::concat;

std::string spaces_of(const Composition& composition) {
  std::vector<std::string> parts;
  for (const auto* ids : {&composition.observations, &composition.actions}) {
    for (const SignalId id : *ids) {
      const SignalInfo& signal = composition.signals[id];
      parts.push_back(concat(signal.name, " ", signal.type_text()));
      if (signal.low > -0x1p1000 || signal.high < 0x1p1000) {
        parts.back() += concat(" in [", signal.low, ", ", signal.high, "]");
      }
    }
  }
  return kit::join(parts, "; ");
}

[[noreturn]] void refuse_mover(const Instance& instance, const std::string& why) {
  throw InputError(concat(instance.label(), ": ", why,
                          ". Only features and rewards can start afresh in the middle of a run; "
                          "undo that change, or start a new run"));
}

}  // namespace

Transfer::Transfer(LaneStore& from, const Composition& next, const SwapOptions& options,
                   const std::vector<std::string>& afresh)
    : from_(from), old_(from.composition()), new_(next) {
  if (options.keep_a_policy && next.policy() == nullptr) {
    throw InputError("policy: this run plays it, so a swap may change it but not remove it");
  }
  match_instances(afresh);
  check_spaces(options);
  if (!options.allow_cold) check_warm_up();
}

void Transfer::fill(LaneStore& to, Worker& worker) {
  copy_signals(to);
  for (InstanceId id = 0; id < origins_.size(); ++id) move_objects(to, worker, id);
  to.aim(to.current, {}, true);
  Pipeline pipeline(to, worker);
  for_started_lanes(to, [&](Range run) { start_views(to, new_views_, no_id, run); });
  const auto bring_up_to_date = [&](InstanceId id) {
    for_started_lanes(to, [&](Range run) {
      if (origins_[id] == no_id) return pipeline.reset_instance(id, {&run, 1});
      pipeline.refresh(id, run);
      start_views(to, new_views_, id, run);
    });
  };
  // An env's observation may draw on those that are migrated after it.
  for (const InstanceId id : new_.plan.movers) migrate(to, worker, id);
  for (const InstanceId id : new_.plan.movers) bring_up_to_date(id);
  for (const InstanceId id : new_.plan.watchers) {
    migrate(to, worker, id);
    bring_up_to_date(id);
  }
  // A policy that starts afresh is reset when it is first asked.
  if (const InstanceId id = new_.plan.policy.instance; id != no_id) {
    migrate(to, worker, id);
    if (origins_[id] != no_id) bring_up_to_date(id);
  }
  // A component that cannot observe should fail now, while the old one can still go on.
  for_started_lanes(to, [&](Range run) { pipeline.observe(to.current, run); });
  note_carried();
}

std::string Transfer::obstacle(InstanceId before, InstanceId after) const {
  if (before == no_id) return "it is new";
  const Instance& was = *old_.instances[before];
  const Instance& now = *new_.instances[after];
  const Signature from = signature_of(old_, was, &now);
  const Signature to = signature_of(new_, now, &was);
  const bool can_migrate = migration_from(from.state_revision, now) != nullptr;
  std::string difference = change_of_setup(from, to, now);
  if (difference.empty() && !can_migrate) difference = change_of_state(from, to);
  if (!difference.empty() || was.code->original == now.code->original) return difference;
  if ((was.keeps_objects() != now.keeps_objects() && !can_migrate) || !can_save_objects(was) ||
      !can_save_objects(now)) {
    return "its library changed, and its objects cannot be saved";
  }
  return "";
}

bool Transfer::migrates(InstanceId id) const {
  return origins_[id] != no_id && old_.instances[origins_[id]]->calls().state_revision <
                                      new_.instances[id]->calls().state_revision;
}

void Transfer::match_instances(const std::vector<std::string>& afresh) {
  origins_.assign(new_.instances.size(), no_id);
  for (InstanceId id = 0; id < origins_.size(); ++id) {
    const Instance& instance = *new_.instances[id];
    const InstanceId before = old_.find_instance(instance.entry.id).value_or(no_id);
    const std::string why =
        std::ranges::count(afresh, instance.entry.id) > 0 ? "it has failed" : obstacle(before, id);
    if (why.empty()) {
      origins_[id] = before;
    } else if (instance.is_watcher()) {
      report_.started.push_back(instance.entry.id);
      report_.reasons[instance.entry.id] = why;
    } else if (!instance.is_source()) {
      refuse_mover(instance, why);
    }
  }
  for (const auto& instance : old_.instances) {
    if (instance->is_source() || new_.find_instance(instance->entry.id)) continue;
    if (!instance->is_watcher()) refuse_mover(*instance, "it would be removed");
    report_.removed.push_back(instance->entry.id);
  }
}

void Transfer::note_carried() {
  for (InstanceId id = 0; id < origins_.size(); ++id) {
    if (origins_[id] == no_id) continue;
    const Instance& instance = *new_.instances[id];
    if (old_.instances[origins_[id]]->code->library_hash != instance.code->library_hash) {
      report_.reloaded.push_back(instance.entry.id);
    }
    if (instance.is_source()) continue;
    (migrates(id) ? report_.migrated : report_.kept).push_back(instance.entry.id);
  }
}

void Transfer::check_spaces(const SwapOptions& options) {
  const std::string before = spaces_of(old_);
  const std::string after = spaces_of(new_);
  report_.spaces_changed = before != after;
  if (!report_.spaces_changed || options.allow_space_change) return;
  throw InputError(concat("the swap would change the spaces from {", before, "} to {", after,
                          "}; keep them as they are, or allow it with allow_space_change ",
                          "(--allow-space-change on the command line)"));
}

void Transfer::check_warm_up() const {
  const auto clock = old_.clock();
  for (InstanceId id = 0; clock && id < origins_.size(); ++id) {
    const Instance& instance = *new_.instances[id];
    if (instance.is_policy()) continue;
    if (origins_[id] != no_id && old_.instances[origins_[id]]->warm_time >= instance.warm_time) {
      continue;
    }
    for (std::size_t lane = 0; lane < from_.lanes(); ++lane) {
      const std::int64_t time = from_.column<std::int64_t>(*clock)[lane];
      if (from_.status()[lane] != LaneStatus::running || time >= instance.warm_time) continue;
      throw InputError(concat(instance.label(), ": it has enough history only from ",
                              kit::format_time(instance.warm_time), ", and lane ", lane, " is at ",
                              kit::format_time(time), "; swap later, or allow it with allow_cold ",
                              "(--allow-cold on the command line)"));
    }
  }
}

SignalId Transfer::origin_of_signal(SignalId id) const {
  const SignalInfo& signal = new_.signals[id];
  if (id < own::count) return id;
  const bool is_view = signal.view_of != no_id;
  if (is_view ? origin_of_signal(signal.view_of) == no_id : origins_[signal.owner] == no_id)
    return no_id;
  const auto& stored = old_.plan.stored;
  const auto found = std::find_if(stored.begin(), stored.end(), [&](SignalId candidate) {
    const SignalInfo& other = old_.signals[candidate];
    if (is_view)
      return other.view == signal.view && other.view_of == origin_of_signal(signal.view_of);
    return other.view_of == no_id && other.owner == origins_[signal.owner] &&
           other.declared_name == signal.declared_name &&
           other.stored_type() == signal.stored_type();
  });
  return found != stored.end() ? *found : no_id;
}

void Transfer::copy_signals(const LaneStore& to) {
  const Range all{0, to.lanes()};
  for (const SignalId id : new_.plan.stored) {
    const SignalId origin = origin_of_signal(id);
    if (origin == no_id) {
      if (new_.signals[id].view_of != no_id) new_views_.push_back(id);
      continue;
    }
    to.copy(id, from_.column(origin), to.column(id), all);
    if (to.staged(id) != nullptr && from_.staged(origin) != nullptr) {
      to.copy(id, from_.staged(origin), to.staged(id), all);
    }
  }
}

void Transfer::move_objects(LaneStore& to, Worker& worker, InstanceId id) const {
  const InstanceId origin = origins_[id];
  if (origin != no_id &&
      old_.instances[origin]->code->original == new_.instances[id]->code->original) {
    to.objects[id] = from_.objects[origin];
    return;
  }
  Pipeline pipeline(to, worker);
  pipeline.open_objects(id);
  if (origin == no_id || !to.objects[id] || !from_.objects[origin]) return;
  for (std::size_t lane = 0; lane < to.lanes(); ++lane) {
    pipeline.load_object(id, lane, Pipeline(from_, worker).save_object(origin, lane));
  }
}

void Transfer::migrate(LaneStore& to, Worker& worker, InstanceId id) {
  if (!migrates(id)) return;
  const Instance& instance = *new_.instances[id];
  std::map<std::string, Snapshot::Column> columns;
  for (const SignalId old : old_.plan.stored) {
    const SignalInfo& signal = old_.signals[old];
    if (signal.owner != origins_[id] || signal.view_of != no_id) continue;
    columns[concat(instance.entry.id, "/", signal.declared_name)] = {
        signal.stored_type(), {from_.column<char>(old), signal.bytes * from_.lanes()}};
  }
  try {
    migrate_state(to, worker, id, old_.instances[origins_[id]]->calls().state_revision, columns);
  } catch (const InputError& refusal) {
    if (!instance.is_watcher()) throw;
    report_.started.push_back(instance.entry.id);
    report_.reasons[instance.entry.id] = concat("its migration declined: ", refusal.what());
    origins_[id] = no_id;
    zero_signals_of(to, id);
    move_objects(to, worker, id);
  }
}

}  // namespace envrack::host
