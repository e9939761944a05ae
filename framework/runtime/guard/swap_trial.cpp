// A swap's trial: the swap itself and some steps after it, on a copy of the lanes.
#include <algorithm>
#include <chrono>

#include "core/error.hpp"
#include "runtime/guard/forked_child.hpp"
#include "runtime/guard/trial.hpp"
#include "runtime/rack.hpp"
#include "runtime/random_policy.hpp"
#include "runtime/transfer.hpp"

namespace envrack::host {
namespace {

using kit::concat;

constexpr std::size_t most_trial_steps = 128;
constexpr std::size_t heavy_trial_lanes = 4;
constexpr auto trial_time = std::chrono::milliseconds(100);

/// Time cannot move on where rows must be waited for, or where a part of the world cannot be
/// copied.
bool stands_still(const Composition& composition) {
  return composition.live || std::ranges::any_of(composition.plan.movers, [&](InstanceId id) {
           return !may_run_in_copy(*composition.instances[id]);
         });
}

/// The components that a trial does not call. Their signals stay as they are.
std::vector<const Instance*> muted_in_trial(const Composition& composition) {
  const bool still = stands_still(composition);
  std::vector<const Instance*> muted;
  for (const auto& instance : composition.instances) {
    const bool moves_time = instance->entry.id == "env" || instance->entry.id == "exchange";
    if (!may_run_in_copy(*instance) || (still && moves_time)) muted.push_back(instance.get());
  }
  return muted;
}

/// What is muted is never reset, so a reset would leave its readers with zeros.
bool is_any_read(const Composition& composition, const std::vector<const Instance*>& muted) {
  const auto is_muted = [&](const Instance* one) { return std::ranges::count(muted, one) > 0; };
  for (const auto& reader : composition.instances) {
    for (const Port& port : is_muted(reader.get()) ? std::vector<Port>() : reader->ports) {
      const SignalId viewed = composition.signals[port.signal].view_of;
      const InstanceId owner = composition.signals[viewed != no_id ? viewed : port.signal].owner;
      if (owner != no_id && is_muted(composition.instances[owner].get())) return true;
    }
  }
  return false;
}

void play_at_random(Rack& rack, Mask mask, std::size_t steps) {
  const auto end = std::chrono::steady_clock::now() + trial_time / 2;
  for (std::size_t step = 0; step < steps; ++step) {
    if (step > 0 && std::chrono::steady_clock::now() > end) return;
    draw_random_actions(rack, step);
    try {
      rack.step(mask);
    } catch (const ActionError&) {
      continue;  // Bounds need not describe all that is allowed.
    }
  }
}

void play_trial(Rack& rack, bool can_reset) {
  std::vector<std::uint8_t> mask;
  if (rack.composition().has(ENVRACK_COMPONENT_HEAVY)) {
    mask.assign(std::min(heavy_trial_lanes, rack.lanes()), 1);
    mask.resize(rack.lanes());
  }
  const bool started = rack.status(0) != LaneStatus::idle;
  if (started) play_at_random(rack, mask, most_trial_steps / 2);
  if (!can_reset) return;
  rack.reset(started ? Mask(mask) : Mask());
  play_at_random(rack, mask, most_trial_steps / 2);
}

}  // namespace

void Rack::play_copy(const CompositionPtr& next, const SwapOptions& options) {
  std::vector<const Instance*> muted = muted_in_trial(*next);
  const bool can_reset = !stands_still(*next) && !is_any_read(*next, muted);
  const std::vector<const Instance*> muted_before = muted_in_trial(composition());
  muted.insert(muted.end(), muted_before.begin(), muted_before.end());
  Rack copy(RackOptions{.lanes = lanes(),
                        .threads = 1,
                        .autoreset = can_reset ? Autoreset::same_step : Autoreset::next_step,
                        .vectors = vectors_},
            Purpose::trial);
  copy.workers_[0].mute(muted);
  copy.record_events(workers_[0].recording());
  auto store = copy.new_store(next);
  Transfer(*store_, *next, options).fill(*store, copy.workers_[0]);
  copy.adopt(std::move(store));
  play_trial(copy, can_reset);
}

void Rack::try_swap(const CompositionPtr& next, const SwapOptions& options) {
  std::vector<std::string> tried;
  for (const auto& instance : next->instances) {
    if (!next->guard.trial || !is_untried(composition(), *instance)) continue;
    if (can_fork && may_run_in_copy(*instance)) {
      tried.push_back(instance->label());
    } else {
      notify(concat(instance->label(), ": it is taken up with no trial, since ",
                    can_fork ? "it acts on the world outside" : "that needs Linux"));
    }
  }
  if (tried.empty()) return;
  const auto attempt = [&](const CompositionPtr& composition) {
    return try_in_child(
        *composition, [&] { play_copy(composition, options); }, options_.listeners.cancelled);
  };
  const auto mishap = attempt(next);
  if (!mishap) return;
  // Random actions, or the copying itself, may be more than a component that stays can bear.
  const auto bystander = next->find_instance(mishap->culprit);
  if (bystander && !is_untried(composition(), *next->instances[*bystander])) {
    const auto usual = attempt(shared_composition());
    if (usual && usual->culprit == mishap->culprit) {
      return notify(concat(kit::join(tried), ": its trial was cut short by a failure that the ",
                           "present components have too: ", usual->message));
    }
  }
  const std::string message = concat(mishap->message, "\nThat was a trial of ", kit::join(tried),
                                     " on a copy of the lanes, and changed nothing");
  throw_status(mishap->refused ? ENVRACK_REFUSED : ENVRACK_FAILED, message);
}

}  // namespace envrack::host
