#include "benchmarks/turns.hpp"

#include <algorithm>
#include <cstdio>

#include "benchmarks/copy_floor.hpp"
#include "runtime/random_policy.hpp"

namespace envrack::host {
namespace {

/// Leaves the lanes spread evenly over their episodes.
void stagger(Rack& rack, ActionTape& tape) {
  std::vector<std::uint8_t> mask(rack.lanes());
  for (std::size_t step = 0; step < episode_steps; ++step) {
    for (std::size_t lane = 0; lane < mask.size(); ++lane) {
      mask[lane] = envrack_mix(0, lane) % episode_steps == step ? 1 : 0;
    }
    rack.reset(mask);
    tape.play(rack);
    rack.step();
  }
}

Case floor_case(std::string name, std::size_t rows, CopyFloor::Method method) {
  const auto floor = std::make_shared<CopyFloor>(quoted_lanes, rows, method);
  return {std::move(name), "floor", quoted_lanes, [floor] { floor->step(); }};
}

double now(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return 1e9 * static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec);
}

/// Nanoseconds a lane-step. A few lanes take more steps, so that the turn is not too short.
double time_turn(const Case& measured, const Schedule& schedule) {
  const std::size_t steps = schedule.turn_steps * std::max<std::size_t>(1, 1024 / measured.lanes);
  measured.step();  // The last case has filled the caches.
  const double start = now(schedule.clock);
  for (std::size_t step = 0; step < steps; ++step) measured.step();
  return (now(schedule.clock) - start) / static_cast<double>(steps * measured.lanes);
}

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

const Case& named(const std::vector<Case>& cases, const std::string& name) {
  if (name == "floor") {
    return median(cases[0].nanoseconds) < median(cases[1].nanoseconds) ? cases[0] : cases[1];
  }
  return *std::find_if(cases.begin(), cases.end(),
                       [&](const Case& other) { return other.name == name; });
}

}  // namespace

CompositionPtr edited(const Composition& base, const std::vector<std::string>& edits) {
  Manifest manifest = base.manifest;
  for (const std::string& edit : edits) manifest.overrides.push_back(Edit::parse(edit));
  return recompose(base, manifest, base.options);
}

Case rack_case(std::string name, std::string baseline, const Composition& base,
               const Variant& variant) {
  const auto rack = std::make_shared<Rack>(
      edited(base, variant.edits),
      RackOptions{
          .lanes = variant.lanes, .threads = variant.threads, .autoreset = variant.autoreset});
  rack->reset();
  const auto tape = std::make_shared<ActionTape>(*rack);
  if (variant.staggered) stagger(*rack, *tape);
  rack->record_events(variant.recording);
  return {std::move(name), std::move(baseline), variant.lanes,
          [rack, tape, recording = variant.recording] {
            tape->play(*rack);
            rack->step();
            if (recording) rack->take_events();
          }};
}

std::vector<Case> floor_cases(std::size_t rows) {
  return {floor_case("copy floor, vector loop", rows, CopyFloor::Method::vectors),
          floor_case("copy floor, memcpy", rows, CopyFloor::Method::library)};
}

void take_turns(std::vector<Case>& cases, const Schedule& schedule) {
  const std::size_t turns = (schedule.round_steps + schedule.turn_steps - 1) / schedule.turn_steps;
  for (std::size_t round = 0; round < schedule.rounds; ++round) {
    for (Case& measured : cases) measured.nanoseconds.push_back(0);
    for (std::size_t turn = 0; turn < turns; ++turn) {
      for (Case& measured : cases) {
        measured.nanoseconds.back() += time_turn(measured, schedule) / static_cast<double>(turns);
      }
    }
  }
}

double nanoseconds_of(const std::vector<Case>& cases, const std::string& name) {
  return median(named(cases, name).nanoseconds);
}

void report(const std::vector<Case>& cases) {
  std::printf("%-28s %10s %12s   %s\n", "", "ns a step", "M steps/s", "cost (quartiles)");
  for (const Case& measured : cases) {
    std::vector<double> ratios = named(cases, measured.baseline).nanoseconds;
    const std::size_t rounds = ratios.size();
    for (std::size_t i = 0; i < rounds; ++i) ratios[i] = measured.nanoseconds[i] / ratios[i];
    std::sort(ratios.begin(), ratios.end());
    const double cost = median(measured.nanoseconds);
    std::printf("%-28s %10.1f %12.2f   %.2f (%.2f to %.2f) x %s\n", measured.name.c_str(), cost,
                1e3 / cost, ratios[rounds / 2], ratios[rounds / 4], ratios[rounds * 3 / 4],
                measured.baseline.c_str());
  }
}

}  // namespace envrack::host
