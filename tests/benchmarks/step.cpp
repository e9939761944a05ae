// Measures a trading manifest and some variants of it beside the copy floor:
// bench_step MANIFEST [RATES.csv]
//
// The cases take turns over many short rounds, so that a drift in the machine's speed meets all of
// them alike. A ratio is taken within each round, and each figure is the median over the rounds.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <fstream>
#include <functional>

#include "benchmarks/copy_floor.hpp"
#include "benchmarks/resident.hpp"
#include "runtime/machine.hpp"
#include "runtime/rack.hpp"
#include "runtime/random_policy.hpp"

namespace envrack::host {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t quoted_lanes = 4096;
constexpr std::size_t rounds = 21;
constexpr std::size_t episode_steps = 512;

struct Case {
  std::string name;
  std::string baseline;  // The case that it is compared with.
  std::size_t lanes;
  std::function<void()> step;
  std::vector<double> nanoseconds{};
};

struct Variant {
  std::vector<std::string> edits{};
  std::size_t lanes = quoted_lanes;
  std::size_t threads = 1;
  bool staggered = false;
  Autoreset autoreset = Autoreset::same_step;
};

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

Case rack_case(std::string name, std::string baseline, const Composition& base,
               const Variant& variant) {
  Manifest manifest = base.manifest;
  for (const std::string& edit : variant.edits) manifest.overrides.push_back(Edit::parse(edit));
  const auto rack = std::make_shared<Rack>(
      recompose(base, manifest, base.options),
      RackOptions{
          .lanes = variant.lanes, .threads = variant.threads, .autoreset = variant.autoreset});
  rack->reset();
  const auto tape = std::make_shared<ActionTape>(*rack);
  if (variant.staggered) stagger(*rack, *tape);
  return {std::move(name), std::move(baseline), variant.lanes, [rack, tape] {
            tape->play(*rack);
            rack->step();
          }};
}

Case floor_case(std::string name, std::size_t rows, CopyFloor::Method method) {
  const auto floor = std::make_shared<CopyFloor>(quoted_lanes, rows, method);
  return {std::move(name), "floor", quoted_lanes, [floor] { floor->step(); }};
}

/// Times whole episodes, so that every round holds its share of resets.
void run_round(Case& measured) {
  const std::size_t steps = episode_steps * std::max<std::size_t>(1, 1024 / measured.lanes);
  measured.step();
  const auto start = Clock::now();
  for (std::size_t step = 0; step < steps; ++step) measured.step();
  const std::chrono::duration<double, std::nano> taken = Clock::now() - start;
  measured.nanoseconds.push_back(taken.count() / static_cast<double>(steps * measured.lanes));
}

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

const Case& named(const std::vector<Case>& cases, const std::string& name) {
  // The floor is the quicker of two ways to copy.
  if (name == "floor") {
    return median(cases[0].nanoseconds) < median(cases[1].nanoseconds) ? cases[0] : cases[1];
  }
  return *std::find_if(cases.begin(), cases.end(),
                       [&](const Case& other) { return other.name == name; });
}

void report(const std::vector<Case>& cases) {
  std::printf("%-28s %10s %12s   %s\n", "", "ns a step", "M steps/s", "cost (quartiles)");
  for (const Case& measured : cases) {
    std::vector<double> ratios = named(cases, measured.baseline).nanoseconds;
    for (std::size_t i = 0; i < rounds; ++i) ratios[i] = measured.nanoseconds[i] / ratios[i];
    std::sort(ratios.begin(), ratios.end());
    const double cost = median(measured.nanoseconds);
    std::printf("%-28s %10.1f %12.2f   %.2f (%.2f to %.2f) x %s\n", measured.name.c_str(), cost,
                1e3 / cost, ratios[rounds / 2], ratios[rounds / 4], ratios[rounds * 3 / 4],
                measured.baseline.c_str());
  }
}

void write_rates(const std::vector<Case>& cases, const char* path) {
  std::ofstream file(path);
  for (const char* name : {"floor", "one thread", "two threads"}) {
    file << name << ',' << 1e9 / median(named(cases, name).nanoseconds) << '\n';
  }
  if (!file.flush()) throw std::runtime_error(kit::concat("cannot write ", path));
}

/// What a lane adds to the memory in use, measured and not merely counted.
void report_memory(const CompositionPtr& composition) {
  for (const std::size_t lanes : {65'536, 524'288}) {
    const std::size_t before = resident_bytes();
    Rack rack(composition, {.lanes = lanes, .threads = 1});
    rack.reset();
    draw_random_actions(rack);
    rack.step();
    std::printf("%zu lanes: %zu bytes a lane resident\n", lanes,
                (resident_bytes() - before) / lanes);
  }
}

void run(const char* manifest, const char* rates) {
  const CompositionPtr base = compose(Manifest::load(manifest));
  const std::size_t rows = base->tables.at("bars")->view().rows;
  const auto generated = [](std::size_t count) {
    return kit::concat(R"(data.bars={"type": "synthetic", "volatility": 0.2, "rows": )", count,
                       "}");
  };
  const std::vector<std::string> more_features{
      R"(features.ta={"type": "indicators", "names": [
          "sma_20", "sma_50", "sma_200", "ema_20", "ema_50", "rsi_14", "macd", "macd_signal",
          "macd_hist", "stoch_slow_k", "stoch_slow_d", "bb_upper", "bb_lower", "bb_percent_b",
          "atr_14", "adx_14", "plus_di_14", "minus_di_14", "obv", "vwap_20", "mfi_14", "cmf_20",
          "ad", "volume_ratio_20", "volatility_20"]})",
      R"(data.mood={"type": "synthetic", "makes": "sentiment", "start": "2015-01-01",
          "rows": 100000})",
      R"(features.mood={"type": "sentiment", "table": "mood", "column": "value", "delay": "1h",
          "max_age": "1d"})"};
  std::vector<Case> cases{
      floor_case("copy floor, vector loop", rows, CopyFloor::Method::vectors),
      floor_case("copy floor, memcpy", rows, CopyFloor::Method::library),
      rack_case("one thread", "floor", *base, {}),
      rack_case("two threads", "one thread", *base, {.threads = 2}),
      rack_case("next-open fills", "one thread", *base, {.edits = {"exchange.fill=next_open"}}),
      rack_case("staggered episodes", "one thread", *base, {.staggered = true}),
      rack_case("the same, next-step resets", "one thread", *base,
                {.staggered = true, .autoreset = Autoreset::next_step}),
      rack_case("sharpe", "one thread", *base, {.edits = {"reward.type=sharpe"}}),
      rack_case("sortino", "one thread", *base, {.edits = {"reward.type=sortino"}}),
      rack_case("25 indicators and sentiment", "one thread", *base, {.edits = more_features}),
      rack_case("z-scored window", "one thread", *base,
                {.edits = {"features.market.normalize=zscore"}}),
      rack_case("generated data", "one thread", *base, {.edits = {generated(rows)}}),
      rack_case("ten times the data", "generated data", *base, {.edits = {generated(10 * rows)}}),
      floor_case("floor, ten times the data", 10 * rows, CopyFloor::Method::vectors),
      rack_case("64 lanes", "one thread", *base, {.lanes = 64}),
      rack_case("64 lanes, two threads", "64 lanes", *base, {.lanes = 64, .threads = 2}),
      rack_case("one lane", "one thread", *base, {.lanes = 1}),
  };
  for (std::size_t round = 0; round < rounds; ++round) {
    for (Case& measured : cases) run_round(measured);
  }
  std::printf("%zu lanes on %zu bars, %s vectors, %zu bytes a lane\n\n", quoted_lanes, rows,
              vectors_name(widest_vectors()).c_str(), Rack(base).bytes_per_lane());
  report(cases);
  report_memory(base);
  if (rates != nullptr) write_rates(cases, rates);
}

}  // namespace
}  // namespace envrack::host

int main(int argc, char** argv) {
  try {
    if (argc < 2 || argc > 3) throw std::runtime_error("usage: bench_step MANIFEST [RATES.csv]");
    envrack::host::run(argv[1], argv[2]);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
