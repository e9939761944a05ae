// envrack run
#include <algorithm>
#include <charconv>

#include "cli/command.hpp"
#include "cli/run/checkpoint.hpp"
#include "cli/run/policy_option.hpp"
#include "cli/run/rehearsal.hpp"
#include "cli/run/runner.hpp"
#include "cli/run/summary.hpp"
#include "core/error.hpp"
#include "core/interrupt.hpp"
#include "manifest/times.hpp"
#include "runtime/columns/values.hpp"

namespace envrack::host::cli {
namespace {

using kit::concat;

/// Swaps at one step are made together.
std::vector<PlannedSwap> swaps_in(const Arguments& arguments) {
  std::map<std::uint64_t, std::vector<Edit>> by_step;
  for (const std::string& given : arguments.texts("swap")) {
    std::uint64_t step = 0;
    const auto read = std::from_chars(given.data(), given.data() + given.size(), step);
    if (read.ec != std::errc() || *read.ptr != ':') {
      throw InputError(concat("--swap: '", given, "' names no step; write STEP:KEY.PATH=VALUE"));
    }
    by_step[step].push_back(Edit::parse(read.ptr + 1));
  }
  std::vector<PlannedSwap> swaps;
  swaps.reserve(by_step.size());
  for (const auto& [step, edits] : by_step) swaps.push_back({step, edits});
  return swaps;
}

RunPlan plan_from(const Arguments& arguments) {
  if (arguments.operands().empty())
    throw InputError("MANIFEST is missing; see `envrack run --help`");
  const bool bounded = arguments.has("actions") || arguments.has("steps");
  RunPlan plan{.lanes = arguments.count("lanes", 1, 1, most_lanes),
               .seed = arguments.count("seed", 0),
               .episodes = arguments.count("episodes", bounded ? UINT64_MAX : 1, 1),
               .steps = arguments.count("steps", UINT64_MAX, 1),
               .actions = from_utf8(arguments.text("actions")),
               .settings = arguments.texts("setting"),
               .swaps = swaps_in(arguments)};
  if (arguments.has("actions") &&
      (arguments.has("policy") || plan.lanes > 1 || plan.actions.empty())) {
    throw InputError(
        "--actions plays one file on one lane; name it, and drop --policy and --lanes");
  }
  plan.manifest = arguments.manifest();
  plan.policy =
      choose_policy(plan.actions.empty() ? policy_option(arguments) : "random", plan.manifest);
  return plan;
}

/// For --replay and --resume, whose file decides the run.
std::filesystem::path stored_run(const Arguments& arguments, const char* option,
                                 std::vector<const char*> clashes) {
  clashes.insert(clashes.end(), {"lanes", "seed", "episodes", "steps", "policy", "actions",
                                 "setting", "swap", "set", "checkpoint"});
  std::string clash = arguments.operands().empty() ? "" : arguments.operands()[0];
  for (const char* other : clashes) {
    if (arguments.has(other)) clash = concat("--", other);
  }
  if (clash.empty()) return from_utf8(arguments.text(option));
  throw InputError(concat("--", option,
                          " takes the manifest and all that decides the run from its ",
                          "file; drop ", clash));
}

void apply_setting(Rack& rack, const std::string& assignment) {
  const std::size_t equals = assignment.find('=');
  if (equals == std::string::npos) throw InputError("--setting: write NAME=VALUE");
  const SignalId id = rack.composition().signal(assignment.substr(0, equals), "--setting");
  const SignalInfo& setting = rack.composition().signals[id];
  const std::string text = assignment.substr(equals + 1);
  const std::size_t count = rack.lanes() * setting.count;
  std::vector<std::int64_t> values(count);
  if (setting.type == ENVRACK_TIME) {
    const auto time = parse_time(text);
    if (!time) throw InputError(concat("--setting: '", text, "' is not a time like 2020-03-12"));
    values.assign(count, *time);
  } else if (setting.has(ENVRACK_SIGNAL_SETTING)) {
    const auto value = parse_element(setting, text);
    if (!value)
      throw InputError(concat("--setting: '", text, "' is not ", allowed_values(setting)));
    for (std::size_t i = 0; i < count; ++i) store_number(setting.type, values.data(), i, *value);
  }
  rack.set_setting(id, values.data());
}

/// The run's own failure matters more than one in writing its files.
void keep_what_was_played(Recorder& recorder, std::uint64_t steps, const char* failure) {
  try {
    recorder.finish(steps, {"failed", failure});
  } catch (const std::exception& error) {
    log_warning(error.what());
  }
}

void play_and_keep(Runner& runner, Recorder& recorder, bool is_repeatable) try {
  runner.play();
} catch (const Interrupted&) {
  recorder.finish(runner.result().steps, {"interrupted"});
  throw;
} catch (const std::exception& error) {
  const std::uint64_t steps = runner.result().steps;
  const bool was_refused = steps == 0 && dynamic_cast<const InputError*>(&error) != nullptr;
  if (was_refused && recorder.is_blank()) throw;
  // Even a file with a gap is better than none, if the run cannot be played again.
  if (!is_repeatable || (!was_refused && !recorder.has_failed())) {
    keep_what_was_played(recorder, steps, error.what());
  }
  throw;
}

/// At most one of `replay` and `resumed` is given.
int play_run(const Arguments& arguments, const RunPlan& plan, const Replay* replay,
             Checkpoint* resumed) {
  std::optional<CheckpointWriter> checkpoints;
  if (arguments.has("checkpoint")) {
    checkpoints.emplace(arguments, plan, resumed);
  } else if (arguments.has("checkpoint-every")) {
    throw InputError("--checkpoint-every says when to write a checkpoint; add --checkpoint FILE");
  }
  const RunnerOptions options{
      .watch = arguments.has("watch"),
      .pace = std::chrono::nanoseconds(arguments.duration("pace", 0)),
      .swap = {.allow_space_change = replay != nullptr || arguments.has("allow-space-change"),
               .allow_cold = replay != nullptr || arguments.has("allow-cold"),
               .keep_a_policy = plan.policy == of_manifest},
      .replay = replay,
      .checkpoints = checkpoints ? &*checkpoints : nullptr};
  const std::size_t threads = arguments.count("threads", 0, 0, most_threads);

  const CompositionPtr composition = arguments.compose(plan.manifest);
  if (checkpoints) CheckpointWriter::require_resumable(*composition);
  const bool external =
      composition->has(ENVRACK_COMPONENT_EXTERNAL) || !composition->contents.persist.empty();
  const bool is_chosen =
      arguments.has("policy") || arguments.has("actions") || plan.policy == of_manifest;
  if (external && (replay != nullptr || !is_chosen)) {
    throw InputError(
        concat("this manifest acts on the world outside, so ",
               replay != nullptr
                   ? "its runs cannot be replayed"
                   : "it has no default policy; give --policy or --actions, or add a \"policy\""));
  }
  if (replay != nullptr) replay->verify(*composition, 0);
  const bool rebuilt = resumed != nullptr && resumed->verify(*composition);
  // Such a run may never reach its summary.
  if (composition->live) std::ranges::for_each(composition->notices(), log_info);
  Rack rack(composition, {.lanes = plan.lanes,
                          .threads = threads,
                          .seed = plan.seed,
                          .listeners = {.notice = log_info, .cancelled = interrupted}});
  for (const std::string& setting : plan.settings) {
    if (resumed == nullptr) apply_setting(rack, setting);
  }
  const auto policy =
      plan.actions.empty() ? named_policy(plan.policy, rack) : actions_file(plan.actions, rack);
  if (resumed != nullptr) resumed->restore(rack);
  Recorder recorder(arguments, plan, rack,
                    resumed != nullptr ? &resumed->recorder_state() : nullptr);
  if (replay == nullptr) rehearse_swaps(plan.swaps, composition, options.swap, recorder);
  Runner runner(plan, options, rack, *policy, recorder);
  if (resumed != nullptr && checkpoints) {
    recorder.refill(checkpoints->output());
    if (rebuilt) recorder.swapped(resumed->result().steps, *composition);
    runner.resume(resumed->result());
    log_info(concat("resuming after ", resumed->result().steps, " steps"));
  }
  play_and_keep(runner, recorder, !external && !composition->live);
  const RunResult& result = runner.result();
  recorder.finish(result.steps, {result.interrupted ? "interrupted" : ""});
  print_summary((arguments.json() ? summary_json : summary_text)(plan, result, rack.composition()),
                recorder.takes_standard_output());
  if (result.interrupted) throw Interrupted(concat("interrupted after ", result.steps, " steps"));
  return 0;
}

int run(const Arguments& arguments) {
  if (arguments.has("resume")) {
    Checkpoint checkpoint(stored_run(arguments, "resume", {"replay", "signals"}));
    return play_run(checkpoint.completed(arguments), checkpoint.plan(), nullptr, &checkpoint);
  }
  if (!arguments.has("replay")) return play_run(arguments, plan_from(arguments), nullptr, nullptr);
  const Replay replay(stored_run(arguments, "replay", {"watch"}));
  return play_run(arguments, replay.plan(), &replay, nullptr);
}

}  // namespace

Command run_command() {
  return {"run",
          "Play episodes of a manifest, and print a summary",
          {"[MANIFEST]"},
          {{"episodes", "N", "Episodes a lane (default 1, or no limit with --steps or --actions)"},
           {"steps", "N", "Stop after this many steps of each lane"},
           {"policy", "P", policy_help},
           {"actions", "FILE", "Play the rows of a CSV file on one lane"},
           {"lanes", "N", "Copies of the environment (default 1)"},
           {"threads", "N", "Threads (default: one a core)"},
           {"seed", "S", "Lane i gets seed S+i (default 0)"},
           {"setting", "NAME=VALUE", "Give a value to a signal that `describe` marks as a setting",
            true},
           {"trace", "FILE", "Write every step as CSV, and FILE.run.json beside it"},
           {"signals", "A,B", "The signals to trace (default: every scalar)"},
           {"events", "FILE", "Write events as JSON lines, or as CSV to a .csv"},
           {"export", "FILE", "At each episode's end, add the view named by the file's extension"},
           {"watch", nullptr, "Swap in edits to the manifest and rebuilt plugins"},
           {"pace", "TIME", "Take at least this long a step, such as 200ms"},
           {"swap", "STEP:KEY.PATH=VALUE", "Swap once this many steps are played", true},
           {"allow", "NAME", "Give a permission that a component asks for", true},
           {"allow-space-change", nullptr, "Let a swap add, remove or reshape observations"},
           {"allow-cold", nullptr, "Let a swap bring in what lacks the history to warm up"},
           {"replay", "RECORD", "Play again the run that a .run.json file describes"},
           {"checkpoint", "FILE", "Keep in FILE what --resume needs"},
           {"checkpoint-every", "N", "Steps between checkpoints, or a duration (default 1m)"},
           {"resume", "FILE", "Go on from a checkpoint"}},
          run};
}

}  // namespace envrack::host::cli
