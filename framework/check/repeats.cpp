// The checks that play the same thing in two ways, and want the same bits from both.
#include <envrack/ext/lane_object.h>

#include <algorithm>

#include "check/player.hpp"
#include "check/trial.hpp"
#include "core/error.hpp"
#include "runtime/machine.hpp"

namespace envrack::host {
namespace {

using kit::concat;

template <class Record>
void require_same(const Trial& trial, const Record& expected, const Record& found,
                  const std::string& when, const char* advice) {
  const std::string text = difference(*trial.composition, expected, found);
  if (!text.empty()) throw Failure(concat(when, ", ", text, "; ", advice));
}

std::vector<Run> plain_run(const Trial& trial) {
  return Player(trial.composition, trial.lanes()).play(trial.steps());
}

ComposeOptions afresh(ComposeOptions options) {
  options.afresh = true;
  return options;
}

/// With its own copy of each library, as another process would have.
CompositionPtr composed_afresh(const Trial& trial) {
  return compose(trial.composition->manifest, afresh(trial.composition->options));
}

/// Plays on within the first episode.
void wander(Player& player, std::size_t steps) {
  const Rack& rack = player.rack();
  std::vector<std::uint8_t> running(rack.lanes());
  for (std::size_t step = 0; step < steps; ++step) {
    for (std::size_t lane = 0; lane < rack.lanes(); ++lane) {
      running[lane] = rack.status(lane) == LaneStatus::running ? 1 : 0;
    }
    player.step(running, 1);
  }
}

/// Lanes take turns to sit out, so the calls cover ranges of many lengths and starts.
std::vector<Run> staggered_run(const Trial& trial) {
  Player player(trial.composition, trial.lanes());
  std::vector<Run> runs = player.play(0);
  for (std::size_t step = 0; step < trial.steps(); ++step) {
    std::vector<std::uint8_t> mask(runs.size(), 1);
    const std::size_t resting = step % runs.size();
    mask[resting] = 0;
    player.step(mask);
    require_same(trial, runs[resting].back(), player.frame(resting), "in a lane that did not step",
                 "touch only the lanes of the call");
    for (std::size_t lane = 0; lane < runs.size(); ++lane) {
      if (lane != resting) runs[lane].push_back(player.frame(lane));
    }
  }
  return runs;
}

}  // namespace

Verdict check_seed(Trial& trial) {
  const char* advice = "draw random numbers from the lane's own stream, and keep state in signals";
  const std::vector<Run> first = plain_run(trial);
  require_same(trial, first, plain_run(trial), "played again with the same seed", advice);
  require_same(trial, first, plain_run({composed_afresh(trial)}), "composed again", advice);
  Player recorded(trial.composition, trial.lanes());
  recorded.rack().record_events(true);
  recorded.reset(0);
  require_same(trial, first, recorded.play(trial.steps()), "with events recorded",
               "sending an event must change nothing else");
  return {Status::ok, "the same seed gives the same run, also when composed again or recorded"};
}

Verdict check_vectors(Trial& trial) {
  if (widest_vectors() == ENVRACK_VECTORS_BASELINE) {
    return {Status::skipped, "only one vector width is available here"};
  }
  const std::vector<Run> widest = plain_run(trial);
  for (std::uint32_t width = ENVRACK_VECTORS_BASELINE; width < widest_vectors(); ++width) {
    require_same(trial, widest,
                 Player(trial.composition, trial.lanes(), 0, 1, width).play(trial.steps()),
                 concat("with ", vectors_name(width), " vectors"),
                 "build with -ffp-contract=off, and without -ffast-math");
  }
  return {Status::ok, "the same bits at every width up to " + vectors_name(widest_vectors())};
}

Verdict check_resets(Trial& trial) {
  const char* advice = "clear in `reset` whatever is not a signal";
  Player used(trial.composition, trial.lanes(), 1000);
  const std::vector<Run> fresh = plain_run(trial);
  used.play(trial.steps());
  used.reset(0);
  require_same(trial, fresh, used.play(trial.steps()), "after a seeded reset of a used lane",
               advice);

  if (const auto& kept = trial.composition->plan.kept; !kept.empty()) {
    return {Status::ok, concat("a seeded reset leaves no trace; others are meant to keep ",
                               trial.composition->signal_in_words(kept[0]))};
  }
  const auto second_episode = [&](std::size_t steps_in_first) {
    Player player(trial.composition, trial.lanes());
    wander(player, steps_in_first);
    player.reset();
    return player.play(trial.steps());
  };
  const std::vector<Run> after_none = second_episode(0);
  require_same(trial, after_none, second_episode(trial.steps()), "after a longer episode", advice);
  return {Status::ok, "an episode does not depend on the one before"};
}

Verdict check_lanes(Trial& trial) {
  const char* advice = "keep state in signals, and touch only the lanes of the call";
  const std::vector<Run> together = plain_run(trial);
  for (std::size_t lane = 0; lane < together.size(); ++lane) {
    require_same(trial, together[lane], Player(trial.composition, 1, lane).play(trial.steps())[0],
                 concat("with lane ", lane, " played alone"), advice);
  }
  require_same(trial, together, staggered_run(trial), "with lanes out of step", advice);

  // Enough lanes for several tiles, within a bounded amount of memory.
  const std::size_t lane_size = Player(trial.composition, 1).rack().bytes_per_lane();
  const std::size_t crowd =
      trial.heavy() ? 2 : std::clamp<std::size_t>((8U << 20U) / lane_size, 2, 2048);
  const auto on_threads = [&](std::size_t threads) {
    Player player(trial.composition, crowd, 0, threads);
    return player.play(std::min<std::size_t>(trial.steps(), 12));
  };
  const std::vector<Run> on_one = on_threads(1);
  require_same(trial, on_one, on_threads(4), "on several threads",
               "threads share the model, so no stage may change it");
  return {Status::ok, "a lane plays the same alone, among others, out of step and on any thread"};
}

Verdict check_snapshot(Trial& trial) {
  for (const auto& instance : trial.composition->instances) {
    const auto* objects = instance->extension<envrack_ext_lane_object>(ENVRACK_EXT_LANE_OBJECT);
    if (objects != nullptr && (objects->save == nullptr || objects->load == nullptr)) {
      return {Status::skipped, instance->label() + " does not offer to save its state"};
    }
  }
  Player player(trial.composition, trial.lanes());
  player.play(trial.steps() / 8 + 2);
  const std::string saved = player.rack().snapshot();
  const std::vector<Run> onward = player.play(trial.steps());
  const auto resumed = [&](Player& other) {
    other.rack().restore(saved);
    other.observe();
    return other.play(trial.steps());
  };
  const char* advice = "keep all state in signals, with no pointers, or save and load it";
  require_same(trial, onward, resumed(player), "after a restore", advice);
  Player stranger(composed_afresh(trial), trial.lanes(), 1000);
  require_same(trial, onward, resumed(stranger), "restored into a new composition", advice);
  return {Status::ok, "a restored run goes on as the original did, also in a new composition"};
}

Verdict check_swap(Trial& trial) {
  const auto onward = [&](bool swapped) {
    Player player(trial.composition, trial.lanes());
    player.play(trial.steps() / 8 + 2);
    const Composition& now = *trial.composition;
    if (swapped) player.rack().swap(recompose(now, now.manifest, afresh(now.options)));
    player.observe();
    return player.play(trial.steps());
  };
  const std::vector<Run> undisturbed = onward(false);
  require_same(trial, undisturbed, onward(true), "after a swap for identical components",
               "keep all state in signals, and make `create` deterministic");
  return {Status::ok, "a swap for identical components changes no later number"};
}

}  // namespace envrack::host
