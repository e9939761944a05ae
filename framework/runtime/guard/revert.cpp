// How a component gives way. The lanes of the turn go back to where it began, an ordinary swap is
// made there, and the components that had played the turn get their results back.
#include <algorithm>
#include <cstring>

#include "core/error.hpp"
#include "runtime/columns/values.hpp"
#include "runtime/guard/turns.hpp"
#include "runtime/rack.hpp"
#include "runtime/state/new_store.hpp"
#include "runtime/state/transfer.hpp"

namespace envrack::host {
namespace {

using kit::concat;

/// The same outputs in another store. One whose signal has gone is filled with zeros.
std::vector<Output> outputs_in(const LaneStore& to, const Composition& from,
                               const std::vector<Output>& outputs) {
  std::vector<Output> found;
  for (Output output : outputs) {
    const SignalInfo& signal = from.signals[output.signal];
    output.signal = to.composition().find_signal(signal.name).value_or(no_id);
    if (output.signal != no_id &&
        to.composition().signals[output.signal].type_text() == signal.type_text()) {
      found.push_back(output);
    } else if (output.data != nullptr) {
      std::memset(output.data, 0, signal.bytes * to.lanes());
    }
  }
  return found;
}

/// Its signals can be put back as they were, but not its objects or the world.
bool can_play_twice(const Instance& instance) {
  return !instance.keeps_objects() && !instance.is_external();
}

bool holds_nan(const LaneStore& store, InstanceId id) {
  return std::ranges::any_of(store.composition().plan.stored, [&](SignalId stored) {
    const SignalInfo& signal = store.composition().signals[stored];
    return signal.owner == id && first_not_finite(signal.type, store.column(stored), 0,
                                                  signal.count * store.lanes()) != no_id;
  });
}

std::string in_words(const Fallbacks::Remedy& remedy) {
  if (remedy.give_way.empty())
    return "Its state came from a version that failed, so it starts afresh";
  return concat("So the swap of ", kit::join(remedy.give_way),
                " is undone, and the run goes on with what was there before",
                remedy.afresh.empty() ? "" : ", started afresh");
}

}  // namespace

void Turns::choose_past() {
  const Composition& composition = rack_.composition();
  const std::vector<SignalInfo>& signals = composition.signals;
  is_kept_.assign(signals.size(), false);
  for (const InstanceId id : composition.plan.watchers) {
    for (const Port& port : composition.instances[id]->ports) {
      is_kept_[port.signal] = is_kept_[composition.behind(port.signal)] = true;
    }
  }
  keeps_all_ = false;
  for (SignalId id = 0; id < signals.size(); ++id) {
    const bool was_read = rack_.fallbacks_.inputs().contains(signals[id].name);
    is_kept_[id] = is_kept_[id] || was_read || id < own::count;
    // Nobody keeps such a signal up to date, so its owner must be able to work it out again.
    keeps_all_ = keeps_all_ || (was_read && signals[id].has(ENVRACK_SIGNAL_DERIVED) &&
                                !composition.plan.duties[signals[id].owner].is_read);
  }
  if (keeps_all_) is_kept_.assign(signals.size(), true);
  past_.resize(signals.size());
  for (const SignalId id : composition.plan.stored) {
    if (is_kept_[id]) past_[id].resize(signals[id].bytes * rack_.lanes());
  }
  past_is_chosen_ = true;
}

void Turns::keep_past() {
  if (!past_is_chosen_) choose_past();
  rack_.on_tiles([this](Worker& worker, Range tile) {
    const LaneStore& store = *rack_.store_;
    const Runs runs = runs_in(tile, worker);
    for (const SignalId id : store.composition().plan.stored) {
      if (!is_kept_[id]) continue;
      for (const Range run : runs) store.copy(id, store.column(id), past_[id].data(), run);
    }
  });
}

void Turns::swap_in_past() {
  const LaneStore& store = *rack_.store_;
  for (const SignalId id :
       runs_.empty() ? std::vector<SignalId>() : store.composition().plan.stored) {
    const std::size_t bytes = store.composition().signals[id].bytes;
    if (!is_kept_[id]) past_[id].assign(store.column(id), store.column(id) + bytes * store.lanes());
    for (const Range run : runs_) {
      std::swap_ranges(store.column(id) + run.begin * bytes, store.column(id) + run.end * bytes,
                       past_[id].data() + run.begin * bytes);
    }
  }
}

void Turns::find_answerable() {
  if (!answerable_.empty()) return;
  const Composition& composition = rack_.composition();
  answerable_.assign(composition.instances.size(), no_id);
  for (InstanceId id = 0; id < answerable_.size(); ++id) {
    const Instance& instance = *composition.instances[id];
    if (!instance.is_watcher()) continue;
    if (rack_.fallbacks_.has(instance.entry.id)) answerable_[id] = id;
    if (rack_.fallbacks_.empty() || !can_play_twice(instance)) continue;
    for (const InstanceId writer : composition.writers_for(id)) {
      if (answerable_[id] == no_id) answerable_[id] = answerable_[writer];
    }
  }
}

void Turns::give_way(InstanceId id, const std::string& error) {
  const std::string failed = rack_.composition().instances[id]->entry.id;
  if (rack_.options_.listeners.recovering) rack_.options_.listeners.recovering();
  swap_in_past();
  std::string obstacle;
  for (Fallbacks::Remedy remedy :
       rack_.fallbacks_.remedies_for(failed, holds_nan(*rack_.store_, id))) {
    for (const auto& instance : rack_.composition().instances) {
      if (runs_.empty() || can_play_twice(*instance)) continue;
      if (std::ranges::count(remedy.give_way, instance->entry.id) > 0)
        remedy.afresh.push_back(instance->entry.id);
    }
    Revert revert{.id = failed,
                  .error = error,
                  .gave_way = remedy.give_way,
                  .before = rack_.shared_composition()};
    try {
      move_to(rack_.fallbacks_.without(rack_.composition(), remedy.give_way, revert.edits), remedy);
    } catch (const Interrupted&) {
      throw;
    } catch (const Error& refusal) {
      if (rack_.options_.listeners.recovering) rack_.options_.listeners.recovering();
      if (obstacle.empty()) obstacle = refusal.what();
      continue;
    }
    rack_.fallbacks_.note_remedy(remedy);
    find_answerable();
    revert.after = rack_.shared_composition();
    rack_.reverts_.push_back(revert);
    return rack_.notify(concat(error, ". ", in_words(remedy)));
  }
  throw Failure(concat(error, ". It could not give way to the version before it: ", obstacle));
}

std::vector<bool> Turns::done_after(const Transfer& transfer, const Composition& next,
                                    const Fallbacks::Remedy& remedy) const {
  std::vector<bool> done(next.instances.size());
  for (InstanceId id = 0; id < done.size() && !runs_.empty(); ++id) {
    const Instance& instance = *next.instances[id];
    const InstanceId origin = transfer.origin_of_instance(id);
    const auto has_changed = [&](InstanceId writer) { return writer < id && !done[writer]; };
    const bool is_outdated = instance.is_watcher() && can_play_twice(instance) &&
                             std::ranges::any_of(next.writers_for(id), has_changed);
    done[id] = origin != no_id && done_[origin] && !is_outdated &&
               std::ranges::count(remedy.give_way, instance.entry.id) == 0;
  }
  return done;
}

void Turns::keep_events_of(const std::vector<bool>& done, const Transfer& transfer) {
  std::vector<InstanceId> successors(done_.size(), no_id);
  for (InstanceId id = 0; id < done.size(); ++id) {
    if (done[id]) successors[transfer.origin_of_instance(id)] = id;
  }
  std::vector<Event>& events = rack_.events_;
  const auto first = events.begin() + static_cast<std::ptrdiff_t>(earlier_events_);
  for (auto at = first; at != events.end(); ++at) at->sender = successors[at->sender];
  events.erase(
      std::remove_if(first, events.end(), [](const Event& e) { return e.sender == no_id; }),
      events.end());
}

void Turns::move_to(const CompositionPtr& composition, const Fallbacks::Remedy& remedy) {
  LaneStore& from = *rack_.store_;
  Worker& worker = rack_.workers_[0];
  Transfer transfer(from, *composition, {.allow_cold = true}, remedy.afresh);
  std::unique_ptr<LaneStore> to = rack_.new_store(composition);
  // Only some of the movers' signals have gone back, which would not make sense to them.
  std::vector<const Instance*> movers;
  for (const InstanceId id : composition->plan.movers) {
    if (!runs_.empty() && !keeps_all_) movers.push_back(composition->instances[id].get());
  }
  worker.mute(movers);
  try {
    transfer.fill(*to, worker);
  } catch (...) {
    worker.mute({});
    throw;
  }
  worker.mute({});

  const std::vector<bool> done = done_after(transfer, *composition, remedy);
  // Another component may yet fail in this turn.
  decltype(past_) past(composition->signals.size());
  for (const SignalId id : composition->plan.stored) {
    past[id].assign(to->column(id), to->column(id) + composition->signals[id].bytes * to->lanes());
  }
  const auto put_back = [&](Range run) {
    std::vector<SignalId> new_views;
    for (const SignalId id : composition->plan.stored) {
      const SignalInfo& signal = composition->signals[id];
      const InstanceId owner = composition->signals[composition->behind(id)].owner;
      if (owner == no_id || !done[owner]) continue;
      if (const SignalId origin = transfer.origin_of_signal(id); origin != no_id) {
        to->copy(id, past_[origin].data(), to->column(id), run);
      } else if (signal.view_of != no_id && kind_ == Kind::reset) {
        new_views.push_back(id);
      }
    }
    Pipeline pipeline(*to, worker);
    for (const auto* order : {&composition->plan.movers, &composition->plan.watchers}) {
      for (const InstanceId id : *order) {
        if (!done[id]) continue;
        pipeline.refresh(id, run);
        start_views(*to, new_views, id, run);
        if (kind_ == Kind::step) pipeline.note_endings(id, run);
      }
    }
  };
  for (const Range run : runs_) {
    Pipeline pipeline(*to, worker);
    kind_ == Kind::step ? pipeline.begin_step(run) : pipeline.begin_reset(run);
    put_back(run);
  }
  to->aim(to->current, outputs_in(*to, from.composition(), from.current.asked), true);
  to->aim(to->stepped, outputs_in(*to, from.composition(), from.stepped.asked), false);
  if (!runs_.empty()) keep_events_of(done, transfer);
  done_ = done;
  past_ = std::move(past);
  is_kept_.assign(past_.size(), true);
  rack_.adopt(std::move(to));
}

}  // namespace envrack::host
