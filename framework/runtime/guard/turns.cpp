#include "runtime/guard/turns.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "runtime/live/live_step.hpp"
#include "runtime/live/persistence.hpp"
#include "runtime/rack.hpp"
#include "runtime/step/runs.hpp"

namespace envrack::host {

template <class Attempt>
bool Turns::survives(const Attempt& attempt) {
  try {
    attempt();
    return true;
  } catch (const Interrupted&) {
    throw;
  } catch (const ActionError&) {
    throw;
  } catch (const Error& error) {
    const InstanceId answerable = rack_.culprit_ != no_id ? answerable_[rack_.culprit_] : no_id;
    if (answerable == no_id) throw;
    give_way(answerable, error.what());
    return false;
  }
}

void Turns::step(Mask mask, float* flat) {
  const auto sort_lanes = [&] {
    running_.clear();
    ended_.clear();
    split_by_status(
        *rack_.store_, {0, rack_.lanes()}, mask, [&](Range run) { running_.push_back(run); },
        [&](Range run) { ended_.push_back(run); });
  };
  sort_lanes();
  const bool in_trial = rack_.purpose_ == Purpose::trial;
  const bool live = rack_.composition().live && !in_trial;
  play(Kind::step, running_);
  const auto idle = [this](Worker& worker) {
    idle_live(*rack_.store_, worker, runs_, rack_.options_.listeners);
  };
  while (live && !survives([&] { rack_.on_caller(idle); })) play_watchers();
  if (!ended_.empty() && !in_trial) {
    if (live) catch_up(*rack_.store_, rack_.options_.listeners);
    play(Kind::reset, ended_);
  }
  bool resets = false;
  if (rack_.options_.autoreset == Autoreset::same_step) {
    sort_lanes();
    resets = !ended_.empty();
  }
  if (resets) {
    show([this](Worker& worker, Range tile) { rack_.keep_stepped(worker, tile); });
    sort_lanes();
    play(Kind::reset, ended_);
  }
  const auto finish = [&](Worker& worker, Range tile) {
    if (!resets) rack_.keep_stepped(worker, tile);
    rack_.show_tile(worker, tile, flat);
  };
  show(std::ref(finish));
}

void Turns::reset(Mask mask, float* flat) {
  find_answerable();
  ended_.clear();
  for_each_run(
      {0, rack_.lanes()}, [&](std::size_t lane) { return takes_part(mask, lane); },
      [&](Range run) { ended_.push_back(run); });
  play(Kind::reset, ended_);
  show([this, flat](Worker& worker, Range tile) { rack_.show_tile(worker, tile, flat); });
}

void Turns::validate(Mask mask) {
  find_answerable();
  runs_.clear();
  const auto validate = [&](Worker& /*worker*/) { rack_.validate_actions(mask); };
  while (!survives([&] { rack_.on_caller(std::ref(validate)); })) continue;
}

void Turns::observe(float* flat) {
  find_answerable();
  runs_.clear();
  show([this, flat](Worker& worker, Range tile) { rack_.show_tile(worker, tile, flat); });
}

void Turns::ask_policy() {
  find_answerable();
  runs_.clear();
  while (!survives([&] { rack_.play_policy(Observed::anywhere); })) continue;
}

void Turns::play(Kind kind, std::vector<Range>& runs) {
  Persistence* const persistence = runs.empty() ? nullptr : rack_.persistence_.get();
  if (persistence != nullptr && kind == Kind::reset) persistence->play_missed_rows();
  kind_ = kind;
  runs_.swap(runs);
  earlier_events_ = rack_.events_.size();
  done_.assign(rack_.composition().instances.size(), false);
  if (!rack_.fallbacks_.empty()) keep_past();
  moved_ = kind == Kind::step && (rack_.composition().live || persistence != nullptr) &&
           rack_.purpose_ != Purpose::trial;
  if (moved_) {
    rack_.on_caller([this, persistence](Worker& worker) {
      move_live(*rack_.store_, worker, runs_, rack_.options_.listeners,
                persistence != nullptr ? persistence->attendance() : Attendance::waits);
    });
  }
  play_watchers();
  if (persistence != nullptr) {
    kind == Kind::step ? persistence->settle() : persistence->finish_reset();
  }
}

void Turns::play_watchers() {
  while (!runs_.empty()) {
    const Composition& composition = rack_.composition();
    const std::vector<InstanceId>& watchers = composition.plan.watchers;
    const auto suspect = std::ranges::find_if(
        watchers, [&](InstanceId id) { return !done_[id] && answerable_[id] != no_id; });
    const bool is_last = suspect == watchers.end();
    const auto before_it = [&](Worker& worker, Range tile) {
      play_tile(worker, tile, {watchers.begin(), suspect}, is_last);
    };
    rack_.on_tiles(std::ref(before_it));
    moved_ = true;
    for (const InstanceId id : composition.plan.movers) done_[id] = true;
    for (auto at = watchers.begin(); at != suspect; ++at) done_[*at] = true;
    if (is_last) return;
    const auto alone = [&](Worker& worker, Range tile) {
      play_tile(worker, tile, {suspect, 1}, false);
    };
    if (survives([&] { rack_.on_tiles(std::ref(alone)); })) done_[*suspect] = true;
  }
}

Runs Turns::runs_in(Range tile, Worker& worker) const {
  std::vector<Range>& runs = worker.turn_runs;
  runs.clear();
  for (auto at = std::ranges::upper_bound(runs_, tile.begin, {}, &Range::end);
       at != runs_.end() && at->begin < tile.end; ++at) {
    runs.push_back({std::max(at->begin, tile.begin), std::min(at->end, tile.end)});
  }
  return runs;
}

void Turns::play_tile(Worker& worker, Range tile, std::span<const InstanceId> watchers,
                      bool is_last) {
  const Runs runs = runs_in(tile, worker);
  if (runs.empty()) return;
  Pipeline pipeline(*rack_.store_, worker);
  const bool steps = kind_ == Kind::step;
  for (const Range run : moved_ ? Runs() : runs) {
    steps ? pipeline.move(run) : pipeline.reset_movers(run);
  }
  for (const InstanceId id : watchers) {
    if (done_[id]) continue;
    steps ? pipeline.step_watcher(id, runs) : pipeline.reset_instance(id, runs);
    if (steps) pipeline.require_finite_term(id, runs);
  }
  for (const Range run : is_last ? runs : Runs()) {
    steps ? pipeline.finish_step(run) : pipeline.finish_reset(run);
  }
}

void Turns::show(const Work& work) {
  while (!survives([&] { rack_.on_tiles(work); })) play_watchers();
}

}  // namespace envrack::host
