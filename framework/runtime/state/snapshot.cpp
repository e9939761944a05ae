// Saves a rack's state, and restores it into a new store that replaces the old one if all fits.
#include <algorithm>
#include <cstring>
#include <deque>
#include <utility>

#include "core/error.hpp"
#include "runtime/live/live_step.hpp"
#include "runtime/rack.hpp"
#include "runtime/state/new_store.hpp"
#include "runtime/state/old_state.hpp"
#include "runtime/state/snapshot_format.hpp"

namespace envrack::host {
namespace {

using kit::concat;

/// "OWNER/NAME", by the names that a component and its entry have of their own. So it stays the
/// same when a signal is made public, or other components come to declare more.
std::string column_name(const Composition& composition, SignalId id) {
  const SignalInfo& signal = composition.signals[id];
  if (signal.view_of != no_id) {
    return (signal.view == ENVRACK_READ_PREVIOUS ? "previous:" : "initial:") +
           column_name(composition, signal.view_of);
  }
  const std::string& name = signal.declared_name;
  if (signal.owner == no_id) return name.starts_with("host/") ? name : "host/" + name;
  return concat(composition.instances[signal.owner]->entry.id, "/", name);
}

std::string staged_name(const std::string& column) { return "next:" + column; }

void require_savable(const Composition& composition) {
  for (const auto& held : composition.instances) {
    const Instance& instance = *held;
    if (instance.is_external()) {
      refuse_snapshot(instance.label() +
                      " acts on the world outside, which cannot be saved, copied or restored");
    }
    if (!can_save_objects(instance)) {
      refuse_snapshot(instance.label() + " cannot save its state; swap it for one that can");
    }
  }
}

class Restorer {
 public:
  /// `resuming` is given where the tables have moved on, and hears what starts afresh.
  Restorer(const Snapshot& saved, LaneStore& store, Worker& worker,
           const Listeners* resuming = nullptr)
      : saved_(saved),
        resuming_(resuming),
        store_(store),
        worker_(worker),
        composition_(store.composition()),
        pipeline_(store, worker),
        migrations_(composition_.instances.size()),
        stale_(composition_.instances.size()),
        afresh_(composition_.instances.size()) {}

  void run() {
    if (saved_.lanes != store_.lanes()) {
      refuse_snapshot(
          concat("it holds ", saved_.lanes, " lanes, and this rack has ", store_.lanes()));
    }
    match_components();
    read_columns();
    for (InstanceId id = 0; id < composition_.instances.size(); ++id) read_objects(id);
    start_views_of(no_id);
    if (resuming_ != nullptr) idle_live(store_, worker_, {{0, store_.lanes()}}, *resuming_);
    for (const auto* order : {&composition_.plan.movers, &composition_.plan.watchers}) {
      for (const InstanceId id : *order) migrate(id);
      for (const InstanceId id : *order) {
        if (afresh_[id]) {
          for_started_lanes(store_, [&](Range run) { pipeline_.reset_instance(id, {&run, 1}); });
        }
        if (stale_[id]) for_started_lanes(store_, [&](Range run) { pipeline_.refresh(id, run); });
        start_views_of(id);
      }
    }
    if (const InstanceId id = composition_.plan.policy.instance; id != no_id) {
      migrate(id);
      start_views_of(id);
    }
  }

 private:
  [[noreturn]] void refuse_change(const std::string& change) const {
    if (resuming_ != nullptr) throw InputError(change + "; put that back");
    refuse_snapshot(change + "; restore it with the manifest and data that it was made with");
  }

  void match_components() {
    for (InstanceId id = 0; id < composition_.instances.size(); ++id) {
      const Instance& instance = *composition_.instances[id];
      try {
        if (!instance.is_source()) match_component(id);
      } catch (const InputError&) {
        if (resuming_ == nullptr || !instance.is_watcher()) throw;
        afresh_[id] = true;
        if (resuming_->notice) {
          resuming_->notice(concat("persist: ", instance.entry.id,
                                   " is new or has changed, so it starts afresh"));
        }
      }
    }
    for (const auto& [name, signature] : saved_.components) {
      const bool watched =
          name.starts_with("features.") || name.starts_with("reward.") || name == "policy";
      if (composition_.find_instance(name) || (resuming_ != nullptr && watched)) continue;
      refuse_change(concat("it was made with ", name, ", now missing"));
    }
  }

  void match_component(InstanceId id) {
    const Instance& instance = *composition_.instances[id];
    const std::string& name = instance.entry.id;
    const auto found = saved_.components.find(name);
    if (found == saved_.components.end()) refuse_change("it was made without " + name);
    const Signature now =
        signature_of(composition_, instance, resuming_ != nullptr ? &instance : nullptr);
    const std::string change = change_of_setup(found->second, now, instance);
    if (!change.empty()) refuse_change(concat("it does not fit ", name, ": ", change));
    migrations_[id] = migration_for(instance, found->second, now);
  }

  bool starts_afresh(SignalId id) const {
    const InstanceId owner = composition_.signals[composition_.behind(id)].owner;
    return owner != no_id && afresh_[owner];
  }

  /// Null if the state fits as it is.
  static const envrack_ext_migrate* migration_for(const Instance& instance, const Signature& before,
                                                  const Signature& now) {
    const std::string change = change_of_state(before, now);
    if (change.empty()) return nullptr;
    if (const auto* migration = migration_from(before.state_revision, instance)) return migration;
    const bool older = before.state_revision < now.state_revision;
    refuse_snapshot(concat("it does not fit ", instance.entry.id, ": ", change,
                           older ? ", and it offers no migration" : "",
                           "; restore it with the manifest and plugins that it was made with"));
  }

  /// False if the snapshot has no such column of this signal's type.
  bool read_column(const std::string& name, const SignalInfo& signal, void* values) const {
    const auto found = saved_.columns.find(name);
    if (found == saved_.columns.end() || found->second.type != signal.stored_type()) return false;
    const std::string_view bytes = found->second.bytes;
    if (bytes.size() != signal.bytes * store_.lanes()) refuse_damaged_snapshot();
    std::memcpy(values, bytes.data(), bytes.size());
    return true;
  }

  void read_columns() {
    for (const SignalId id : composition_.plan.stored) {
      const SignalInfo& signal = composition_.signals[id];
      const std::string name = column_name(composition_, id);
      if (starts_afresh(id)) continue;
      if (signal.has(ENVRACK_SIGNAL_SETTING))
        read_column(staged_name(name), signal, store_.staged(id));
      if (read_column(name, signal, store_.column(id))) continue;
      if (signal.view_of != no_id) {
        new_views_.push_back(id);
      } else if (signal.has(ENVRACK_SIGNAL_DERIVED)) {
        stale_[signal.owner] = true;
      } else if (signal.owner == no_id ||
                 (signal.is_state() && migrations_[signal.owner] == nullptr)) {
        refuse_damaged_snapshot();
      }
    }
    for (std::size_t lane = 0; lane < store_.lanes(); ++lane) {
      if (store_.status()[lane] > LaneStatus::ended) refuse_damaged_snapshot();
    }
  }

  void read_objects(InstanceId id) {
    pipeline_.open_objects(id);
    if (afresh_[id]) return;
    const Instance& instance = *composition_.instances[id];
    const auto found = saved_.objects.find(instance.entry.id);
    const bool were_saved = found != saved_.objects.end();
    if (were_saved != (store_.objects[id] != nullptr) && migrations_[id] == nullptr) {
      refuse_snapshot(concat("it does not fit ", instance.entry.id, ", which ",
                             were_saved ? "no longer keeps" : "now keeps",
                             " lane objects; restore it with the plugins that it was made with"));
    }
    for (std::size_t lane = 0; were_saved && lane < store_.lanes(); ++lane) {
      pipeline_.load_object(id, lane, found->second[lane]);
    }
  }

  void migrate(InstanceId id) {
    if (migrations_[id] == nullptr) return;
    const Signature& saved = saved_.components.at(composition_.instances[id]->entry.id);
    migrate_state(store_, worker_, id, saved.state_revision, saved_.columns);
    stale_[id] = true;
  }

  void start_views_of(InstanceId owner) const {
    start_views(store_, new_views_, owner, {0, store_.lanes()});
  }

  const Snapshot& saved_;
  const Listeners* resuming_;
  LaneStore& store_;
  Worker& worker_;
  const Composition& composition_;
  Pipeline pipeline_;
  std::vector<const envrack_ext_migrate*> migrations_;  // By instance.
  std::vector<bool> stale_;   // By instance: the derived signals that others read are out of date.
  std::vector<bool> afresh_;  // By instance.
  std::vector<SignalId> new_views_;
};

}  // namespace

std::string Rack::snapshot() { return save_lanes(true); }

std::string Rack::save_lanes(bool names_data) {
  const Composition& composed = composition();
  Pipeline pipeline(*store_, workers_[0]);
  require_savable(composed);
  Snapshot saved;
  saved.lanes = lanes();
  for (const SignalId id : composed.plan.stored) {
    const SignalInfo& signal = composed.signals[id];
    const auto column = [&](const void* values) -> Snapshot::Column {
      return {signal.stored_type(), {static_cast<const char*>(values), signal.bytes * lanes()}};
    };
    const std::string name = column_name(composed, id);
    saved.columns[name] = column(store_->column(id));
    if (signal.has(ENVRACK_SIGNAL_SETTING))
      saved.columns[staged_name(name)] = column(store_->staged(id));
  }
  std::deque<std::string> objects;
  for (InstanceId id = 0; id < composed.instances.size(); ++id) {
    const Instance& instance = *composed.instances[id];
    if (!instance.is_source())
      saved.components[instance.entry.id] =
          signature_of(composed, instance, names_data ? nullptr : &instance);
    for (std::size_t lane = 0; store_->objects[id] && lane < lanes(); ++lane) {
      saved.objects[instance.entry.id].push_back(
          objects.emplace_back(pipeline.save_object(id, lane)));
    }
  }
  return encode_snapshot(saved, composed, names_data);
}

void Rack::resume_from(std::string_view snapshot) {
  auto store = new_store(shared_composition());
  Restorer(decode_snapshot(snapshot), *store, workers_[0], &options_.listeners).run();
  adopt(std::move(store));
}

void Rack::restore(std::string_view snapshot) {
  if (persistence_)
    refuse_snapshot("under \"persist\" a lane only goes forward; remove that section");
  require_savable(composition());
  const Snapshot saved = decode_snapshot(snapshot);
  auto store = new_store(shared_composition());
  Restorer(saved, *store, workers_[0]).run();
  adopt(std::move(store));
}

std::unique_ptr<Rack> Rack::clone() {
  const std::string saved = snapshot();
  auto copy = std::make_unique<Rack>(shared_composition(), options_);
  copy->restore(saved);
  copy->fallbacks_ = fallbacks_;
  return copy;
}

}  // namespace envrack::host
