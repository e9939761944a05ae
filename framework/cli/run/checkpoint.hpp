// All that a run needs to go on from between two steps. docs/reference/compatibility.md gives the
// format.
#pragma once

#include <chrono>
#include <filesystem>
#include <memory>
#include <string>

#include "cli/command.hpp"
#include "cli/run/output_copy.hpp"
#include "cli/run/runner.hpp"

namespace envrack::host::cli {

/// One that was read, for --resume.
class Checkpoint {
 public:
  explicit Checkpoint(const std::filesystem::path& file);

  /// With the manifest as it stood, and the swaps that were still to come.
  const RunPlan& plan() const { return plan_; }
  const RunResult& result() const { return result_; }
  const OutputCopy::Extent& extent() const { return extent_; }
  const Json& recorder_state() const;

  /// Adds the run's own options where `given` has none. Refuses an output that cannot go on.
  Arguments completed(const Arguments& given) const;
  /// Refuses other data. Warns of other libraries, and says whether there are any.
  bool verify(const Composition& composition) const;
  /// Lets go of the saved lanes.
  void restore(Rack& rack);

 private:
  std::string name_;
  std::shared_ptr<const Json> header_;
  std::string snapshot_;
  RunPlan plan_;
  RunResult result_;
  OutputCopy::Extent extent_;
};

class CheckpointWriter {
 public:
  /// `resumed` is null for a new run, which may not replace a file.
  CheckpointWriter(const Arguments& arguments, const RunPlan& plan, const Checkpoint* resumed);

  /// Refuses what could not be taken up again, before it has done anything.
  static void require_resumable(const Composition& composition);

  const OutputCopy& output() const { return *output_; }
  bool is_due(std::uint64_t steps) const;
  /// Only the first must succeed. After a later failure the run goes on, and the last one stands.
  void write(Rack& rack, Recorder& recorder, const RunResult& result, std::size_t swaps_made);

 private:
  using Clock = std::chrono::steady_clock;

  const RunPlan& plan_;
  std::filesystem::path file_;
  std::shared_ptr<Json> constant_;  // The part of the header that never changes.
  std::optional<OutputCopy> output_;
  std::uint64_t every_steps_ = 0;  // 0 where it goes by time.
  std::chrono::nanoseconds every_time_{};
  std::optional<std::uint64_t> last_steps_;
  Clock::time_point last_time_ = Clock::now();
};

}  // namespace envrack::host::cli
