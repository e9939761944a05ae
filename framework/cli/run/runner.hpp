// Plays a run's episodes, and makes its swaps between steps.
#pragma once

#include <chrono>
#include <optional>
#include <vector>

#include "cli/console.hpp"
#include "cli/run/action_source.hpp"
#include "cli/run/change_watcher.hpp"
#include "cli/run/recorder.hpp"
#include "runtime/episode_statistics.hpp"

namespace envrack::host::cli {

class CheckpointWriter;

struct RunnerOptions {
  bool watch = false;
  std::chrono::nanoseconds pace{};  // The least time from one step to the next.
  SwapOptions swap{};
  const Replay* replay = nullptr;
  CheckpointWriter* checkpoints = nullptr;
};

/// A swap that the rack undid, once that many steps had been played.
struct UndoneSwap {
  std::uint64_t step = 0;
  std::string id;
  std::string error;
};

void to_json(Json& json, const UndoneSwap& undone);
void from_json(const Json& json, UndoneSwap& undone);

struct RunResult {
  EpisodeStatistics statistics;
  std::uint64_t steps = 0;  // Of the whole rack.
  std::uint64_t lane_steps = 0;
  std::size_t swaps = 0;
  std::vector<UndoneSwap> reverts;
  double seconds = 0;
  bool interrupted = false;
};

class Runner {
 public:
  Runner(const RunPlan& plan, const RunnerOptions& options, Rack& rack, ActionSource& policy,
         Recorder& recorder);

  /// Makes play() go on from this result. The rack must stand where it stood then.
  void resume(const RunResult& so_far);
  void play();
  /// So far, if play() threw.
  const RunResult& result() const { return result_; }

 private:
  using Clock = std::chrono::steady_clock;

  void want_outputs();
  void step();
  void write_checkpoint();
  void count_time();
  void close_episode(std::size_t lane);
  void wait_for_turn();
  void make_planned_swaps();
  void take_up_changes();
  void note_swap(const Composition& before, const SwapReport& report);
  /// Follows each call that plays the rack.
  void note_reverts();
  void record_reverts();
  void warn_not_swapped(const Error& error) const;
  void show_progress();

  const RunPlan& plan_;
  RunnerOptions options_;
  Rack& rack_;
  ActionSource& policy_;
  Recorder& recorder_;
  std::uint64_t last_step_;
  std::optional<ChangeWatcher> watcher_;
  std::vector<Output> outputs_;
  std::vector<std::uint8_t> playing_;  // By lane: it has episodes left.
  std::vector<std::uint8_t> ended_;
  std::size_t lanes_playing_;
  std::size_t next_swap_ = 0;
  bool terms_moved_ = false;  // A revert has changed the positions in the list of rewards.
  bool resumed_ = false;
  Clock::time_point counted_ = Clock::now();  // The result's seconds run up to here.
  Clock::time_point next_turn_ = counted_;
  ProgressBar bar_;
  RunResult result_;
};

}  // namespace envrack::host::cli
