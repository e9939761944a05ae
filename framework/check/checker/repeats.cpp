// The checks that play the same thing in two ways, and want the same bits from both.

#include <algorithm>

#include "check/checker/checks.hpp"
#include "check/checker/random_player.hpp"
#include "core/error.hpp"
#include "runtime/machine.hpp"
#include "runtime/step/pipeline.hpp"

namespace envrack::host {
namespace {

using kit::concat;

template <class Record>
void require_same(const CheckContext& context, const Record& expected, const Record& found,
                  const std::string& when, const char* advice) {
  const std::string text = difference(*context.composition, expected, found);
  if (!text.empty()) throw Failure(concat(when, ", ", text, "; ", advice));
}

std::vector<Recording> plain_run(const CheckContext& context) {
  return RandomPlayer(context.composition, context.lanes()).play(context.steps());
}

ComposeOptions afresh(ComposeOptions options) {
  options.afresh = true;
  return options;
}

/// With its own copy of each library, as another process would have.
CompositionPtr composed_afresh(const CheckContext& context) {
  return compose(context.composition->manifest, afresh(context.composition->options));
}

/// Plays on within the first episode.
void wander(RandomPlayer& player, std::size_t steps) {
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
std::vector<Recording> staggered_run(const CheckContext& context) {
  RandomPlayer player(context.composition, context.lanes());
  std::vector<Recording> runs = player.play(0);
  for (std::size_t step = 0; step < context.steps(); ++step) {
    std::vector<std::uint8_t> mask(runs.size(), 1);
    const std::size_t resting = step % runs.size();
    mask[resting] = 0;
    player.step(mask);
    require_same(context, runs[resting].back(), player.digest(resting),
                 "in a lane that did not step", "touch only the lanes of the call");
    for (std::size_t lane = 0; lane < runs.size(); ++lane) {
      if (lane != resting) runs[lane].push_back(player.digest(lane));
    }
  }
  return runs;
}

}  // namespace

Verdict check_seed(CheckContext& context) {
  const char* advice = "draw random numbers from the lane's own stream, and keep state in signals";
  const std::vector<Recording> first = plain_run(context);
  require_same(context, first, plain_run(context), "played again with the same seed", advice);
  require_same(context, first, plain_run({composed_afresh(context)}), "composed again", advice);
  RandomPlayer recorded(context.composition, context.lanes());
  recorded.rack().record_events(true);
  recorded.reset(0);
  require_same(context, first, recorded.play(context.steps()), "with events recorded",
               "sending an event must change nothing else");
  return {Status::ok, "the same seed gives the same run, also when composed again or recorded"};
}

Verdict check_vectors(CheckContext& context) {
  if (widest_vectors() == ENVRACK_VECTORS_BASELINE) {
    return {Status::skipped, "only one vector width is available here"};
  }
  const std::vector<Recording> widest = plain_run(context);
  for (std::uint32_t width = ENVRACK_VECTORS_BASELINE; width < widest_vectors(); ++width) {
    require_same(
        context, widest,
        RandomPlayer(context.composition, context.lanes(), 0, 1, width).play(context.steps()),
        concat("with ", vectors_name(width), " vectors"),
        "build with -ffp-contract=off, and without -ffast-math");
  }
  return {Status::ok, "the same bits at every width up to " + vectors_name(widest_vectors())};
}

Verdict check_resets(CheckContext& context) {
  const char* advice = "clear in `reset` whatever is not a signal";
  RandomPlayer used(context.composition, context.lanes(), 1000);
  const std::vector<Recording> fresh = plain_run(context);
  used.play(context.steps());
  used.reset(0);
  require_same(context, fresh, used.play(context.steps()), "after a seeded reset of a used lane",
               advice);

  if (const auto& kept = context.composition->plan.kept; !kept.empty()) {
    return {Status::ok, concat("a seeded reset leaves no trace; others are meant to keep ",
                               context.composition->signal_in_words(kept[0]))};
  }
  const auto second_episode = [&](std::size_t steps_in_first) {
    RandomPlayer player(context.composition, context.lanes());
    wander(player, steps_in_first);
    player.reset();
    return player.play(context.steps());
  };
  const std::vector<Recording> after_none = second_episode(0);
  require_same(context, after_none, second_episode(context.steps()), "after a longer episode",
               advice);
  return {Status::ok, "an episode does not depend on the one before"};
}

Verdict check_lanes(CheckContext& context) {
  const char* advice = "keep state in signals, and touch only the lanes of the call";
  const std::vector<Recording> together = plain_run(context);
  for (std::size_t lane = 0; lane < together.size(); ++lane) {
    require_same(context, together[lane],
                 RandomPlayer(context.composition, 1, lane).play(context.steps())[0],
                 concat("with lane ", lane, " played alone"), advice);
  }
  require_same(context, together, staggered_run(context), "with lanes out of step", advice);

  // Enough lanes for several tiles, within a bounded amount of memory.
  const std::size_t lane_size = RandomPlayer(context.composition, 1).rack().bytes_per_lane();
  const std::size_t crowd =
      context.heavy() ? 2 : std::clamp<std::size_t>((8U << 20U) / lane_size, 2, 2048);
  const auto on_threads = [&](std::size_t threads) {
    RandomPlayer player(context.composition, crowd, 0, threads);
    return player.play(std::min<std::size_t>(context.steps(), 12));
  };
  const std::vector<Recording> on_one = on_threads(1);
  require_same(context, on_one, on_threads(4), "on several threads",
               "threads share the model, so no stage may change it");
  return {Status::ok, "a lane plays the same alone, among others, out of step and on any thread"};
}

Verdict check_snapshot(CheckContext& context) {
  for (const auto& instance : context.composition->instances) {
    if (!can_save_objects(*instance)) {
      return {Status::skipped, instance->label() + " does not offer to save its state"};
    }
  }
  RandomPlayer player(context.composition, context.lanes());
  player.play(context.steps() / 8 + 2);
  const std::string saved = player.rack().snapshot();
  const std::vector<Recording> onward = player.play(context.steps());
  const auto resumed = [&](RandomPlayer& other) {
    other.rack().restore(saved);
    other.observe();
    return other.play(context.steps());
  };
  const char* advice = "keep all state in signals, with no pointers, or save and load it";
  require_same(context, onward, resumed(player), "after a restore", advice);
  RandomPlayer stranger(composed_afresh(context), context.lanes(), 1000);
  require_same(context, onward, resumed(stranger), "restored into a new composition", advice);
  return {Status::ok, "a restored run goes on as the original did, also in a new composition"};
}

Verdict check_swap(CheckContext& context) {
  const auto onward = [&](bool swapped) {
    RandomPlayer player(context.composition, context.lanes());
    player.play(context.steps() / 8 + 2);
    const Composition& now = *context.composition;
    if (swapped) player.rack().swap(recompose(now, now.manifest, afresh(now.options)));
    player.observe();
    return player.play(context.steps());
  };
  const std::vector<Recording> undisturbed = onward(false);
  require_same(context, undisturbed, onward(true), "after a swap for identical components",
               "keep all state in signals, and make `create` deterministic");
  return {Status::ok, "a swap for identical components changes no later number"};
}

}  // namespace envrack::host
