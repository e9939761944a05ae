// The file beside a trace that says how the trace was made.
#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "cli/run/run_plan.hpp"
#include "core/json.hpp"
#include "runtime/composition.hpp"

namespace envrack::host::cli {

/// The same manifest, but taking any version and any build. It keeps the advice on what to install.
Json without_pins(const Json& manifest);

/// All of a plan but its manifest and its swaps.
Json plan_json(const RunPlan& plan);
/// Refuses a file of actions that has changed. `name` is the file that holds the JSON.
RunPlan read_plan(const Json& stored, const std::string& name);

/// Refuses other data than a run had. Warns of other libraries, and says whether there are any.
bool compare_fingerprints(Json then, const Composition& composition, const std::string& name);

/// Both are empty for a run that played to its end.
struct Ending {
  std::string cause{};  // "interrupted" or "failed"
  std::string error{};
};

class RunRecord {
 public:
  RunRecord(const RunPlan& plan, const Composition& composition);
  /// Goes on from what state() gave.
  explicit RunRecord(const Json& state);

  const Json& state() const { return *record_; }
  void add_swap(std::uint64_t step, const Composition& before, const Composition& after,
                const Json* reverted);
  std::string text(std::uint64_t steps_played, const Ending& ending) const;

 private:
  std::shared_ptr<Json> record_;
};

class Replay {
 public:
  explicit Replay(const std::filesystem::path& record);

  const RunPlan& plan() const { return plan_; }
  /// Refuses other data, and warns of other libraries, than the run had after that many swaps.
  void verify(const Composition& composition, std::size_t swaps_made) const;

 private:
  std::string name_;
  std::shared_ptr<Json> record_;
  RunPlan plan_;
};

}  // namespace envrack::host::cli
