// A swap builds a whole new store beside the old one, and replaces it only once that has worked.
#include <algorithm>
#include <utility>

#include <envrack/kit/time.hpp>

#include "core/error.hpp"
#include "runtime/live.hpp"
#include "runtime/rack.hpp"
#include "runtime/signature.hpp"
#include "runtime/takeover.hpp"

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

class Transfer {
 public:
  Transfer(LaneStore& from, LaneStore& to, Worker& worker)
      : from_(from),
        to_(to),
        old_(from.composition()),
        new_(to.composition()),
        old_pipeline_(from, worker),
        pipeline_(to, worker) {}

  SwapReport run(const SwapOptions& options) {
    match_instances();
    check_spaces(options);
    if (!options.allow_cold) check_warm_up();
    copy_signals();
    for (InstanceId id = 0; id < origins_.size(); ++id) move_objects(id);
    to_.aim(to_.current, {}, true);
    for_started_lanes(to_, [&](Range run) { bring_up_to_date(run); });
    return report_;
  }

 private:
  /// Empty if the state of `before` can carry over to `after`.
  std::string obstacle(InstanceId before, InstanceId after) const {
    if (before == no_id) return "it is new";
    const Instance& was = *old_.instances[before];
    const Instance& now = *new_.instances[after];
    const Signature from = signature_of(old_, was);
    const Signature to = signature_of(new_, now);
    std::string difference = change_of_setup(from, to, now);
    if (difference.empty()) difference = change_of_state(from, to);
    if (!difference.empty() || was.code->original == now.code->original) return difference;
    const bool had_objects = from_.objects[before] != nullptr;
    const bool has_objects = now.extension<void>(ENVRACK_EXT_LANE_OBJECT) != nullptr;
    if (had_objects != has_objects || !old_pipeline_.can_save_objects(before) ||
        !pipeline_.can_save_objects(after)) {
      return "its library changed, and its objects cannot be saved";
    }
    return "";
  }

  void match_instances() {
    origins_.assign(new_.instances.size(), no_id);
    for (InstanceId id = 0; id < origins_.size(); ++id) {
      const Instance& instance = *new_.instances[id];
      const InstanceId before = old_.find_instance(instance.entry.id).value_or(no_id);
      const std::string why = obstacle(before, id);
      if (why.empty()) {
        origins_[id] = before;
        if (old_.instances[before]->code->library_hash != instance.code->library_hash) {
          report_.reloaded.push_back(instance.entry.id);
        }
      } else if (instance.is_watcher()) {
        report_.started.push_back(instance.entry.id);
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

  void check_spaces(const SwapOptions& options) {
    const std::string before = spaces_of(old_);
    const std::string after = spaces_of(new_);
    report_.spaces_changed = before != after;
    if (!report_.spaces_changed || options.allow_space_change) return;
    throw InputError(concat("the swap would change the spaces from {", before, "} to {", after,
                            "}; keep them as they are, or allow it with allow_space_change ",
                            "(--allow-space-change on the command line)"));
  }

  void check_warm_up() const {
    const auto clock = old_.clock();
    for (InstanceId id = 0; clock && id < origins_.size(); ++id) {
      const Instance& instance = *new_.instances[id];
      if (origins_[id] != no_id && old_.instances[origins_[id]]->warm_time >= instance.warm_time) {
        continue;
      }
      for (std::size_t lane = 0; lane < from_.lanes(); ++lane) {
        const std::int64_t time = from_.column<std::int64_t>(*clock)[lane];
        if (from_.status()[lane] != LaneStatus::running || time >= instance.warm_time) continue;
        throw InputError(concat(instance.label(), ": it has enough history only from ",
                                kit::format_time(instance.warm_time), ", and lane ", lane,
                                " is at ", kit::format_time(time),
                                "; swap later, or allow it with allow_cold ",
                                "(--allow-cold on the command line)"));
      }
    }
  }

  /// The signal of the old composition that this one continues, or no_id.
  SignalId origin_of(SignalId id) const {
    const SignalInfo& signal = new_.signals[id];
    if (id < own::count) return id;
    const bool is_view = signal.view_of != no_id;
    if (is_view ? origin_of(signal.view_of) == no_id : origins_[signal.owner] == no_id)
      return no_id;
    const auto& stored = old_.plan.stored;
    const auto found = std::find_if(stored.begin(), stored.end(), [&](SignalId candidate) {
      const SignalInfo& other = old_.signals[candidate];
      if (is_view) return other.view == signal.view && other.view_of == origin_of(signal.view_of);
      return other.view_of == no_id && other.owner == origins_[signal.owner] &&
             other.declared_name == signal.declared_name &&
             other.stored_type() == signal.stored_type();
    });
    return found != stored.end() ? *found : no_id;
  }

  void copy_signals() {
    const Range all{0, to_.lanes()};
    for (const SignalId id : new_.plan.stored) {
      const SignalId origin = origin_of(id);
      if (origin == no_id) {
        if (new_.signals[id].view_of != no_id) new_views_.push_back(id);
        continue;
      }
      to_.copy(id, from_.column(origin), to_.column(id), all);
      if (to_.staged(id) != nullptr && from_.staged(origin) != nullptr) {
        to_.copy(id, from_.staged(origin), to_.staged(id), all);
      }
    }
  }

  void move_objects(InstanceId id) {
    const InstanceId origin = origins_[id];
    if (origin != no_id &&
        old_.instances[origin]->code->original == new_.instances[id]->code->original) {
      to_.objects[id] = from_.objects[origin];
      return;
    }
    pipeline_.open_objects(id);
    for (std::size_t lane = 0; origin != no_id && to_.objects[id] && lane < to_.lanes(); ++lane) {
      pipeline_.load_object(id, lane, old_pipeline_.save_object(origin, lane));
    }
  }

  void bring_up_to_date(Range range) {
    start_views(to_, new_views_, no_id, range);
    for (const auto* order : {&new_.plan.movers, &new_.plan.watchers}) {
      for (const InstanceId id : *order) {
        if (origins_[id] == no_id) {
          pipeline_.reset_instance(id, range);
        } else {
          pipeline_.refresh(id, range);
          start_views(to_, new_views_, id, range);
        }
      }
    }
    // A component that cannot observe should fail now, while the old one can still go on.
    pipeline_.observe(to_.current, range);
  }

  LaneStore& from_;
  LaneStore& to_;
  const Composition& old_;
  const Composition& new_;
  Pipeline old_pipeline_;
  Pipeline pipeline_;
  std::vector<InstanceId> origins_;  // By new instance: the old one whose state it takes over.
  std::vector<SignalId> new_views_;
  SwapReport report_;
};

}  // namespace

SwapReport Rack::swap(CompositionPtr next, const SwapOptions& options) {
  check_call({});
  next = with_rows_of(composition(), next);
  auto store = new_store(std::move(next));
  SwapReport report = Transfer(*store_, *store, workers_[0]).run(options);
  adopt(std::move(store));
  return report;
}

SwapReport Rack::swap(const Edit& edit, const SwapOptions& options) {
  const Composition& now = composition();
  return swap(recompose(now, now.manifest.with_swap(edit), now.options), options);
}

SwapReport Rack::reload(const SwapOptions& options) {
  const Composition& now = composition();
  return swap(recompose(now, now.manifest.reread(), now.options, Libraries::look_again), options);
}

}  // namespace envrack::host
