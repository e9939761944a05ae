// Changes every source's tables after a time, and requires all up to that time to stay the same.
#include <algorithm>
#include <array>
#include <envrack/kit/time.hpp>

#include "check/checker/altered_table.hpp"
#include "check/checker/checks.hpp"
#include "check/checker/random_player.hpp"
#include "core/error.hpp"

namespace envrack::host {
namespace {

using kit::concat;

std::int64_t time_of(const Digest& digest, SignalId clock) {
  return static_cast<std::int64_t>(digest[clock]);
}

/// Each is a moment at which some lane decides, so that a peek at the very next row shows. The
/// first steps come first, since they leave the most of the data to change.
std::vector<std::int64_t> choose_cuts(const std::vector<Recording>& runs, SignalId clock,
                                      std::size_t count) {
  std::vector<std::int64_t> cuts;
  for (std::size_t k = 0; k < count; ++k) {
    const Recording& run = runs[k % runs.size()];
    const std::size_t early = k / runs.size();
    const std::size_t step = early < 4 ? early : envrack_mix(0, k) % run.size();
    cuts.push_back(time_of(run[std::min(step, run.size() - 1)], clock));
  }
  return cuts;
}

/// Null if nothing comes after `cut`, or if the components refuse every kind of change.
CompositionPtr with_other_future(const Composition& original, std::int64_t cut, std::size_t turn,
                                 std::string& refusal) {
  // Large factors move the extremes of a whole series, wherever they were.
  constexpr std::array<double, 5> scales{1.5, 0.6, 30, 0.03, 1};
  const double scale = scales[turn % scales.size()];
  for (const Alteration& alteration :
       {Alteration{true, scale, turn}, Alteration{false, scale, turn}, Alteration{true, 1, turn}}) {
    ComposeOptions options = original.options;
    for (const auto& instance : original.instances) {
      if (!instance->is_source()) continue;
      for (const auto& [name, table] : instance->tables) {
        if (auto altered = alter_after(table, cut, alteration))
          options.replaced_tables[name] = altered;
      }
    }
    show_life();
    if (options.replaced_tables.empty()) continue;
    try {
      return recompose(original, original.manifest, options);
    } catch (const InputError& error) {
      refusal = error.what();
    }
  }
  return nullptr;
}

/// The observations that the manifest marks as a whole.
std::vector<SignalId> intended_leaks(const Composition& composition) {
  const std::vector<std::string>& names = composition.contents.intended_leaks;
  std::vector<SignalId> marked;
  for (SignalId id = 0; id < composition.signals.size(); ++id) {
    const SignalInfo& signal = composition.signals[id];
    const bool is_watched =
        signal.owner != no_id && composition.instances[signal.owner]->is_watcher();
    if (is_watched && std::count(names.begin(), names.end(), signal.name) > 0) marked.push_back(id);
  }
  return marked;
}

/// Plays a lane for as long as the original stayed at or before `cut`.
std::string replay(const Composition& original, const CompositionPtr& altered, const Recording& run,
                   std::uint64_t seed, std::int64_t cut) {
  const auto beyond = std::find_if(run.begin(), run.end(), [&](const Digest& digest) {
    return time_of(digest, *original.clock()) > cut;
  });
  if (beyond == run.begin()) return "";
  try {
    Recording again = RandomPlayer(altered, 1, seed).play(beyond - run.begin() - 1)[0];
    for (const SignalId id : intended_leaks(original)) {
      for (std::size_t step = 0; step < again.size() && id < again[step].size(); ++step) {
        again[step][id] = run[step][id];
      }
    }
    return difference(original, run, again);
  } catch (const Error& error) {
    return error.what();
  }
}

bool has_times(const std::pair<const std::string, TablePtr>& table) {
  return table.second->view().stamps != nullptr;
}

/// Without a clock nothing can be tried, which matters once a component could read ahead.
Verdict without_clock(const Composition& composition) {
  const char* lack = composition.find_signal("time")
                         ? "the signal `time` is not one value of the type Time"
                         : "no signal `time` says when a lane decides";
  for (const auto& instance : composition.instances) {
    const auto table = std::ranges::find_if(instance->tables_read, has_times);
    if (instance->is_source() || table == instance->tables_read.end()) continue;
    return {
        Status::warning,
        concat("NOT CHECKED: ", instance->label(), " reads the table '", table->first,
               "', which has times, but ", lack,
               ". In the env, use setup.declare<envrack::Time>({.name = \"time\"}), or "
               "ENVRACK_TIME in C, and set it to the moment of decision in `reset` and `step`")};
  }
  return {Status::skipped, lack};
}

}  // namespace

Verdict check_look_ahead(CheckContext& context) {
  const Composition& original = *context.composition;
  if (std::ranges::none_of(original.tables, has_times)) {
    return {Status::skipped, "no table has times"};
  }
  const std::optional<SignalId> clock = original.clock();
  if (!clock) return without_clock(original);

  std::vector<Recording> runs;
  for (std::uint64_t seed = 0; seed < 3; ++seed) {
    runs.push_back(RandomPlayer(context.composition, 1, seed).play(context.steps() / 2)[0]);
  }
  const std::vector<std::int64_t> cuts = choose_cuts(runs, *clock, 48);
  const Deadline time;
  std::size_t tried = 0;
  std::string refusal;
  std::size_t turn = 0;
  for (; turn < cuts.size() && (turn < 5 || !time.passed()); ++turn) {
    const CompositionPtr altered = with_other_future(original, cuts[turn], turn, refusal);
    if (!altered) continue;
    ++tried;
    for (std::uint64_t seed = 0; seed < runs.size(); ++seed) {
      const std::string found = replay(original, altered, runs[seed], seed, cuts[turn]);
      if (found.empty()) continue;
      return {Status::failed,
              concat("with the data changed only after ", kit::format_time(cuts[turn]), ", ", found,
                     "; use only the rows that are known by `time`")};
    }
  }
  if (tried == 0) {
    return {Status::skipped, refusal.empty() ? "no source has numbers after the times played"
                                             : "every change to the data was refused: " + refusal};
  }
  return {Status::ok, concat("the past stayed the same under ", tried, " other futures",
                             turn < cuts.size() ? ", which is all that there was time for" : "")};
}

}  // namespace envrack::host
