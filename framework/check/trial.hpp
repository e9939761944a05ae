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

struct Trial {
  CompositionPtr composition;
  Survey survey{};

  bool heavy() const { return composition->has(ENVRACK_COMPONENT_HEAVY); }
  std::size_t lanes() const { return heavy() ? 2 : 9; }  // More than the widest vector holds.
  std::size_t steps() const { return heavy() ? 6 : 400; }
};

/// Ends a search that could go on for long. A check that it cuts short says how far it came.
class TimeLimit {
 public:
  bool passed() const { return std::chrono::steady_clock::now() > end_; }

 private:
  std::chrono::steady_clock::time_point end_ =
      std::chrono::steady_clock::now() + std::chrono::seconds(10);
};

/// Fills in the survey, which the next two read.
Verdict check_outputs(Trial& trial);
Verdict check_episodes(Trial& trial);
Verdict check_rewards(Trial& trial);
Verdict check_float_mode(Trial& trial);
Verdict check_observe(Trial& trial);

Verdict check_seed(Trial& trial);
Verdict check_vectors(Trial& trial);
Verdict check_resets(Trial& trial);
Verdict check_lanes(Trial& trial);
Verdict check_snapshot(Trial& trial);
Verdict check_swap(Trial& trial);

Verdict check_look_ahead(Trial& trial);

/// Both are `refused` if no auditor applies.
Verdict check_leaks(Trial& trial);
Verdict check_audit(Trial& trial);

}  // namespace envrack::host
