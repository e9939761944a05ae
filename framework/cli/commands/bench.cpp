// envrack bench
#include <chrono>
#include <optional>
#include <utility>

#include <envrack/kit/json_writer.hpp>

#include "cli/command.hpp"
#include "cli/console.hpp"
#include "cli/run/action_source.hpp"
#include "cli/run/policy_option.hpp"
#include "cli/text_layout.hpp"
#include "core/error.hpp"
#include "core/interrupt.hpp"
#include "runtime/machine.hpp"
#include "runtime/rack.hpp"
#include "runtime/random_policy.hpp"

namespace envrack::host::cli {
namespace {

using Clock = std::chrono::steady_clock;
using kit::concat;

struct Measurement {
  std::uint64_t steps = 0;  // Of one lane each.
  double seconds = 0;
};

template <class Choose>
Measurement measure(Rack& rack, const Choose& choose, std::chrono::nanoseconds length) {
  const auto start = Clock::now();
  Measurement result;
  // Reading the clock costs as much as a small step, so quick steps are timed in batches.
  std::uint64_t batch = 1;
  for (auto now = start; now - start < length || result.steps == 0;) {
    throw_if_interrupted();
    for (std::uint64_t i = 0; i < batch; ++i) {
      choose();
      rack.step();
    }
    result.steps += batch * rack.lanes();
    const auto before = std::exchange(now, Clock::now());
    if (now - before < std::chrono::microseconds(100)) batch *= 2;
    result.seconds = std::chrono::duration<double>(now - start).count();
  }
  return result;
}

int bench(const Arguments& arguments) {
  const RackOptions options{.lanes = arguments.count("lanes", 4096, 1, most_lanes),
                            .threads = arguments.count("threads", 0, 0, most_threads),
                            .seed = arguments.count("seed", 0),
                            .autoreset = Autoreset::same_step,
                            .listeners = {.cancelled = interrupted}};
  const std::chrono::nanoseconds length(arguments.duration("seconds", 2'000'000'000));
  if (length.count() == 0) throw InputError("--seconds: give a time above 0");
  Manifest manifest = arguments.manifest();
  const std::string name = choose_policy(policy_option(arguments), manifest);
  const CompositionPtr composition = arguments.compose(manifest);
  if (composition->has(ENVRACK_COMPONENT_EXTERNAL)) {
    throw InputError("this manifest acts on the world outside, so it cannot be benchmarked");
  }
  if (composition->live) {
    throw InputError("this manifest waits for live data; benchmark it on a finished table");
  }
  Rack rack(composition, options);
  rack.reset();
  const auto policy = named_policy(name, rack);
  std::optional<ActionTape> tape;
  if (name == "random") tape.emplace(rack);
  const auto choose = [&] { tape ? tape->play(rack) : policy->choose(rack); };
  measure(rack, choose, length / 10);
  const Measurement result = measure(rack, choose, length);
  const std::string played = name == of_manifest ? composition->policy()->entry.type : name;
  const double rate = static_cast<double>(result.steps) / result.seconds;
  if (arguments.json()) {
    kit::JsonWriter json;
    json.open('{').field("steps_per_second", rate).field("steps", result.steps);
    json.field("seconds", result.seconds).field("lanes", rack.lanes());
    json.field("policy", played);
    json.field("threads", rack.threads()).field("vectors", vectors_name(rack.vectors()));
    print(json.field("bytes_per_lane", rack.bytes_per_lane()).close('}').text() + "\n");
  } else {
    print(concat(format_number(rate), " steps a second (", format_number(1e9 / rate),
                 " ns a step)\n", "lanes ", rack.lanes(), ", threads ", rack.threads(),
                 ", vectors ", vectors_name(rack.vectors()), ", ", rack.bytes_per_lane(),
                 " bytes a lane", tape ? "" : ", policy " + played, "\n"));
  }
  return 0;
}

}  // namespace

Command bench_command() {
  return {"bench",
          "Measure steps a second, with observations, rewards and resets",
          {"MANIFEST"},
          {{"lanes", "N", "Copies of the environment (default 4096)"},
           {"policy", "P", policy_help},
           {"threads", "N", "Threads (default: one a core)"},
           {"seconds", "S", "How long to measure (default 2)"},
           {"seed", "S", "Lane i gets seed S+i (default 0)"}},
          bench};
}

}  // namespace envrack::host::cli
