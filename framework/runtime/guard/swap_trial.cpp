#include "runtime/guard/swap_trial.hpp"

#include <algorithm>
#include <chrono>

#include "core/error.hpp"
#include "runtime/guard/forked_child.hpp"
#include "runtime/guard/write_watch.hpp"
#include "runtime/random_policy.hpp"
#include "runtime/state/new_store.hpp"
#include "runtime/state/transfer.hpp"

namespace envrack::host {
namespace {

using kit::concat;

// For each half of a trial.
constexpr std::size_t most_trial_steps = 64;
constexpr auto trial_time = std::chrono::milliseconds(50);
constexpr std::size_t heavy_trial_lanes = 4;

void play_briefly(Rack& rack, Mask mask, bool by_policy) {
  const auto end = std::chrono::steady_clock::now() + trial_time;
  for (std::size_t step = 0; step < most_trial_steps; ++step) {
    if (step > 0 && std::chrono::steady_clock::now() > end) return;
    by_policy ? rack.ask_policy() : draw_random_actions(rack, step);
    try {
      rack.step(mask);
    } catch (const ActionError&) {
      continue;  // Bounds need not describe all that is allowed.
    }
  }
}

/// Even a shipped policy gets a trial once it is edited. It may now choose what the action refuses,
/// which would end the run. One that keeps to its caller's thread is left out, since it may need
/// longer to start than a trial has.
bool is_edited_policy(const Composition& earlier, const Instance& instance) {
  if (!instance.is_policy() || (instance.calls().flags & ENVRACK_COMPONENT_CALLER_THREAD) != 0) {
    return false;
  }
  const Instance* old = earlier.policy();
  return old == nullptr || old->entry.type != instance.entry.type ||
         old->entry.inputs != instance.entry.inputs ||
         old->parameters.essential != instance.parameters.essential;
}

void observe_flattened(Rack& rack) {
  std::vector<float> rows(rack.composition().observation_width() * rack.lanes() + 1);
  rack.observe({}, rows.data());
}

}  // namespace

SwapTrial::Cast SwapTrial::cast_of(const Composition& composition) const {
  const auto sits_out = [&](InstanceId id) {
    const Instance& instance = *composition.instances[id];
    return !may_run_in_copy(instance) || std::ranges::count(excused_, instance.entry.id) > 0;
  };
  Cast cast{.still = composition.live || std::ranges::any_of(composition.plan.movers, sits_out)};
  std::vector<bool> muted;
  for (InstanceId id = 0; id < composition.instances.size(); ++id) {
    const Instance& instance = *composition.instances[id];
    const bool moves_time = instance.entry.id == "env" || instance.entry.id == "exchange";
    muted.push_back(sits_out(id) || (cast.still && moves_time));
    if (muted.back()) cast.muted.push_back(&instance);
  }
  cast.partial = cast.still;
  for (InstanceId id = 0; id < muted.size(); ++id) {
    for (const InstanceId writer :
         muted[id] ? std::vector<InstanceId>() : composition.writers_for(id)) {
      cast.partial = cast.partial || muted[writer];
    }
  }
  return cast;
}

void SwapTrial::run() {
  if (!next_->contents.guard.trial) return;
  const Cast cast = cast_of(*next_);
  std::vector<std::string> labels;
  for (const auto& instance : next_->instances) {
    const bool edited = options_.keep_a_policy && is_edited_policy(rack_.composition(), *instance);
    if (!edited && !is_untried(rack_.composition(), *instance)) continue;
    if (can_fork && std::ranges::count(cast.muted, instance.get()) == 0) {
      tried_.push_back(instance->entry.id);
      labels.push_back(instance->label());
      continue;
    }
    rack_.notify(concat(instance->label(), ": it is taken up with no trial, since ",
                        !can_fork                 ? "that needs Linux"
                        : instance->is_external() ? "it acts on the world outside"
                                                  : "time cannot move on in a copy of this run"));
  }
  if (tried_.empty()) return;
  while (const auto failure = attempt(next_)) {
    const bool is_tried = std::ranges::count(tried_, failure->culprit) > 0;
    if (!is_excusable(*failure, is_tried)) {
      throw_status(failure->refused ? ENVRACK_REFUSED : ENVRACK_FAILED,
                   concat(failure->message, "\nThat was a trial of ", kit::join(labels),
                          " on a copy of the lanes, and changed nothing"));
    }
    if (is_tried) {
      return rack_.notify(concat(kit::join(labels), ": it is taken up although its trial failed, ",
                                 "since not all that it reads can run there: ", failure->message));
    }
    excused_.push_back(failure->culprit);
  }
}

bool SwapTrial::is_excusable(const TrialFailure& failure, bool is_tried) const {
  const auto before = rack_.composition().find_instance(failure.culprit);
  if (failure.culprit.empty() || std::ranges::count(excused_, failure.culprit) > 0) return false;
  if (is_tried && !cast_of(*next_).partial) return false;
  // Random actions, or signals that stand still, may be more than a sound component can bear.
  if (!before) return !failure.fatal && cast_of(*next_).partial;
  const auto usual = attempt(rack_.shared_composition());
  return usual && usual->culprit == failure.culprit && usual->fatal == failure.fatal;
}

std::optional<TrialFailure> SwapTrial::attempt(const CompositionPtr& composition) const {
  return try_in_child(
      *composition, [&] { play(composition); }, rack_.options_.listeners.cancelled);
}

void SwapTrial::play(const CompositionPtr& composition) const {
  Cast cast = cast_of(*composition);
  for (const Instance* old : cast_of(rack_.composition()).muted) cast.muted.push_back(old);
  WriteWatch watch(tried_);
  Rack copy({.lanes = rack_.lanes(),
             .threads = 1,
             .autoreset = cast.partial ? Autoreset::next_step : Autoreset::same_step,
             .vectors = rack_.vectors_,
             .listeners = {.calls = &watch}},
            Purpose::trial);
  copy.workers_[0].mute(cast.muted);
  copy.record_events(rack_.workers_[0].recording());
  auto store = copy.new_store(composition);
  Transfer(*rack_.store_, *composition, options_).fill(*store, copy.workers_[0]);
  copy.adopt(std::move(store));

  std::vector<std::uint8_t> mask;
  if (composition->has(ENVRACK_COMPONENT_HEAVY)) {
    mask.assign(std::min(heavy_trial_lanes, copy.lanes()), 1);
    mask.resize(copy.lanes());
  }
  const bool started = copy.status(0) != LaneStatus::idle;
  const bool by_policy = composition->policy() != nullptr &&
                         std::ranges::count(tried_, "policy") > 0 &&
                         std::ranges::count(cast.muted, composition->policy()) == 0;
  if (started) play_briefly(copy, mask, by_policy);
  if (started && cast.partial) {
    restart_watchers(copy);
  } else {
    copy.reset(started ? Mask(mask) : Mask());
  }
  play_briefly(copy, mask, by_policy);
  copy.options_.listeners.calls = nullptr;
  observe_flattened(copy);
}

void SwapTrial::restart_watchers(Rack& copy) const {
  const Composition& composition = copy.composition();
  const Range all{0, copy.lanes()};
  for (const InstanceId id : composition.plan.watchers) {
    if (std::ranges::count(tried_, composition.instances[id]->entry.id) == 0) continue;
    zero_signals_of(*copy.store_, id);
    Pipeline(*copy.store_, copy.workers_[0]).reset_instance(id, {&all, 1});
  }
}

}  // namespace envrack::host
