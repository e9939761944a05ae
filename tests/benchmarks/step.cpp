// Measures a trading manifest and some variants of it beside the copy floor:
// bench_step MANIFEST [RATES.csv]
#include <cstdio>
#include <fstream>

#include "benchmarks/resident.hpp"
#include "benchmarks/turns.hpp"
#include "runtime/machine.hpp"
#include "runtime/rack.hpp"
#include "runtime/random_policy.hpp"

namespace envrack::host {
namespace {

void write_rates(const std::vector<Case>& cases, const char* path) {
  std::ofstream file(path);
  for (const char* name : {"floor", "one thread", "two threads"}) {
    file << name << ',' << 1e9 / nanoseconds_of(cases, name) << '\n';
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
  Case large_floor = floor_cases(10 * rows).front();
  large_floor.name = "floor, ten times the data";
  const std::vector<Case> others{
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
      large_floor,
      rack_case("64 lanes", "one thread", *base, {.lanes = 64}),
      rack_case("64 lanes, two threads", "64 lanes", *base, {.lanes = 64, .threads = 2}),
      rack_case("one lane", "one thread", *base, {.lanes = 1}),
  };
  std::vector<Case> cases = floor_cases(rows);
  cases.insert(cases.end(), others.begin(), others.end());
  take_turns(cases, {.rounds = 21});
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
