// The checks that run components. Each may throw, and then it has failed.
#pragma once

#include <chrono>
#include <cstddef>
#include <map>
#include <string>

#include "check/verdict.hpp"
#include "runtime/composition.hpp"
#include "runtime/episode_statistics.hpp"

namespace envrack::host {

/// What one long play showed.
struct Survey {
  std::size_t steps = 0;  // A lane.
  bool out_of_time = false;
  Distribution lengths;
  std::map<std::string, std::size_t> end_reasons;
  std::map<SignalId, Distribution> rewards;  // The sum, and each term.
};

struct CheckContext {
  CompositionPtr composition;
  Survey survey{};

  bool heavy() const { return composition->has(ENVRACK_COMPONENT_HEAVY); }
  std::size_t lanes() const { return heavy() ? 2 : 9; }  // More than the widest vector holds.
  std::size_t steps() const { return heavy() ? 6 : 400; }
};

/// Ends a search that could go on for long. A check that it cuts short says how far it came.
class Deadline {
 public:
  bool passed() const { return std::chrono::steady_clock::now() > end_; }

 private:
  std::chrono::steady_clock::time_point end_ =
      std::chrono::steady_clock::now() + std::chrono::seconds(10);
};

/// Fills in the survey, which the next two read.
Verdict check_outputs(CheckContext& context);
Verdict check_episodes(CheckContext& context);
Verdict check_rewards(CheckContext& context);
Verdict check_float_mode(CheckContext& context);
Verdict check_observe(CheckContext& context);

Verdict check_seed(CheckContext& context);
Verdict check_vectors(CheckContext& context);
Verdict check_resets(CheckContext& context);
Verdict check_lanes(CheckContext& context);
Verdict check_snapshot(CheckContext& context);
Verdict check_swap(CheckContext& context);

Verdict check_look_ahead(CheckContext& context);

/// Both are `refused` if no auditor applies.
Verdict check_leaks(CheckContext& context);
Verdict check_audit(CheckContext& context);

}  // namespace envrack::host
