// Measures what each setting costs beside the plain workload, on one thread and by its CPU time:
// bench_workloads FOLDER | PLAIN.json [OTHER.json...] [--only NAME,...] [--rounds N] [--steps N]
//
// A FOLDER holds the plain workload as manifest.json, and others as workloads/NAME.json. A manifest
// takes the place of the row below that has its name.
#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <map>
#include <set>
#include <sstream>

#include <unistd.h>

#include <envrack/kit/time.hpp>

#include "benchmarks/turns.hpp"
#include "runtime/machine.hpp"

namespace envrack::host {
namespace {

namespace fs = std::filesystem;
using kit::concat;

/// Another workload, edited.
struct Row {
  std::string name;
  std::string base;
  std::vector<std::string> edits{};
  bool recording = false;
};

std::vector<Row> table_of_rows(const fs::path& rates) {
  const std::string brackets =
      R"(action={"type": "bracket", "stops": [-0.015, -0.03], "targets": [0.015, 0.03]})";
  const std::string stock = R"(exchange.instrument={"type": "stock"})";
  const std::string cap = "exchange.max_volume_share=0.01";
  const auto gated = [](const std::string& gate, const std::string& venue) {
    return concat(R"(exchange=[{"type": "limits", "max_daily_loss": 0.04, )", gate,
                  R"(}, {"type": "simulated", "fee": 0.0005, "leverage": 2)", venue, "}]");
  };
  return {
      {"zscore", "plain", {"features.market.normalize=zscore"}},
      {"formula", "plain", {R"(reward={"type": "formula", "expression":
           "log(max(equity / prev_equity, 1e-6)) - 0.0005 * abs(position - prev_position) / 2"})"}},
      {"gate", "plain", {gated(R"("max_gross": 1.6)", "")}},
      {"lots_and_funding",
       "plain",
       {concat(R"(data.funding={"type": "table", "path": ")", rates.string(), "\"}"),
        R"(exchange.funding={"table": "funding"})", "exchange.lot=0.001", "exchange.tick=0.01",
        "exchange.fill=next_open"}},
      {"stock", "plain", {stock, "exchange.fill=next_open"}},
      {"brackets", "plain", {brackets, "exchange.fill=next_open"}},
      {"limit_orders",
       "plain",
       {R"(action={"type": "order", "types": ["market", "limit", "stop"], "max_size": 0.2})",
        "exchange.fill=next_open"}},
      {"portfolio",
       "plain",
       {R"(data.bars={"type": "synthetic", "symbols": 25, "period": "1d", "weekdays": true,
           "rows": 2500})",
        "env.episode.steps=250", R"(action={"type": "weights"})",
        R"(exchange={"type": "simulated", "cash": 1e6, "fee": 0.0005})", "features.market.length=8",
        "features.market.normalize=log_return"}},
      {"spread_and_slippage", "plain", {"exchange.spread=0.0002", "exchange.slippage=0.0001"}},
      {"interest", "plain", {"exchange.borrow_rate=0.06", "exchange.short_rate=0.02"}},
      {"volume_cap", "plain", {cap, "exchange.fill=next_open"}},
      {"events", "plain", {}, true},
      {"sharpe", "plain", {"reward.type=sharpe"}},
      {"gate_brackets_lots_funding",
       "lots_and_funding",
       {brackets, gated(R"("max_gross": 1.6)",
                        R"(, "lot": 0.001, "tick": 0.01, "funding": {"table": "funding"})")}},
      {"limit_orders_stock_cap", "limit_orders", {stock, cap}},
      {"portfolio_lots_shorts_gate",
       "portfolio",
       {gated(R"("max_weight": 0.1)", R"(, "cash": 1e6, "lot": 1, "short": true)")}},
  };
}

/// A file of funding rates, every 8 hours from 2010 to 2037.
struct Rates {
  Rates() {
    std::ofstream file(path);
    file << "time,funding_rate\n";
    for (std::uint64_t row = 0; row < 30'000; ++row) {
      const auto time = static_cast<std::int64_t>(14'610 * kit::day + row * 8 * kit::hour);
      file << kit::format_time(time) << ',' << static_cast<int>(envrack_mix(0, row) % 40) - 10
           << "e-5\n";
    }
  }
  Rates(const Rates&) = delete;
  Rates& operator=(const Rates&) = delete;
  ~Rates() { std::remove(path.c_str()); }

  fs::path path = fs::temp_directory_path() / concat("envrack-rates-", getpid(), ".csv");
};

struct Selection {
  std::map<std::string, fs::path> files;  // By the workload's name.
  std::set<std::string> only;
  Schedule schedule{.rounds = 5, .turn_steps = 32, .clock = CLOCK_THREAD_CPUTIME_ID};

  void add(const fs::path& path) {
    if (!fs::is_directory(path)) {
      files[files.empty() ? "plain" : path.stem().string()] = path;
      return;
    }
    add(path / "manifest.json");
    for (const auto& entry : fs::directory_iterator(path / "workloads")) {
      if (entry.path().extension() == ".json") add(entry.path());
    }
  }

  void set(const std::string& flag, const std::string& value) {
    if (flag == "--only") {
      std::istringstream names(value);
      for (std::string name; std::getline(names, name, ',');) only.insert(name);
      return;
    }
    const long count = std::strtol(value.c_str(), nullptr, 10);
    if ((flag != "--rounds" && flag != "--steps") || count < 1) {
      throw std::runtime_error("the flags are --only NAME,..., --rounds N and --steps N (a round)");
    }
    (flag == "--rounds" ? schedule.rounds : schedule.round_steps) = static_cast<std::size_t>(count);
  }
};

/// Composes each workload when it is first needed.
struct Workloads {
  CompositionPtr operator[](const std::string& name) {
    CompositionPtr& composition = composed[name];
    if (composition) return composition;
    if (files.contains(name)) return composition = compose(Manifest::load(files.at(name)));
    const Row& row = *std::ranges::find(rows, name, &Row::name);
    return composition = edited(*(*this)[row.base], row.edits);
  }

  std::map<std::string, fs::path> files;
  std::vector<Row> rows;
  std::map<std::string, CompositionPtr> composed{};
};

void run(Selection selection) {
  const Rates rates;
  if (selection.files.empty()) selection.add("examples/manifests/benchmark.json");
  Workloads workloads{selection.files, table_of_rows(rates.path)};
  std::vector<std::string> names{"plain"};
  for (const Row& row : workloads.rows) names.push_back(row.name);
  for (const auto& [name, path] : selection.files) {
    if (std::ranges::count(names, name) == 0) names.push_back(name);
  }
  for (const std::string& name : selection.only) {
    if (std::ranges::count(names, name) != 0) continue;
    throw std::runtime_error("--only: " + kit::unknown_name("workload", name, names));
  }

  const std::size_t bars = workloads["plain"]->tables.at("bars")->view().rows;
  std::vector<Case> cases = floor_cases(bars);
  for (const std::string& name : names) {
    if (name != "plain" && !selection.only.empty() && !selection.only.contains(name)) continue;
    const auto row = std::ranges::find(workloads.rows, name, &Row::name);
    cases.push_back(rack_case(name, name == "plain" ? "floor" : "plain", *workloads[name],
                              {.recording = row != workloads.rows.end() && row->recording}));
  }
  take_turns(cases, selection.schedule);
  std::printf("%zu lanes on %zu bars, one thread, %s vectors\n\n", quoted_lanes, bars,
              vectors_name(widest_vectors()).c_str());
  report(cases);
}

}  // namespace
}  // namespace envrack::host

int main(int argc, char** argv) {
  try {
    envrack::host::Selection selection;
    for (int i = 1; i < argc; ++i) {
      const std::string word = argv[i];
      if (word.starts_with("--")) {
        selection.set(word, ++i < argc ? argv[i] : "");
      } else {
        selection.add(word);
      }
    }
    envrack::host::run(selection);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
