// Decides whether a rack may take up untried code, by playing it in a copy of the process.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/guard/trial.hpp"
#include "runtime/rack.hpp"

namespace envrack::host {

class SwapTrial {
 public:
  SwapTrial(Rack& rack, CompositionPtr next, const SwapOptions& options)
      : rack_(rack), next_(std::move(next)), options_(options) {}

  /// Throws if the swap must be refused. It changes nothing.
  void run();

 private:
  /// Who takes part.
  struct Cast {
    bool still = false;    // Time cannot move on.
    bool partial = false;  // Some component reads one that is muted.
    std::vector<const Instance*> muted{};
  };

  Cast cast_of(const Composition& composition) const;
  /// Whether the trial itself may be the cause.
  bool is_excusable(const TrialFailure& failure, bool is_tried) const;
  std::optional<TrialFailure> attempt(const CompositionPtr& composition) const;
  /// These two run in the child.
  void play(const CompositionPtr& composition) const;
  /// In place of a reset, which would leave zeros in the signals of those that are muted.
  void restart_watchers(Rack& copy) const;

  Rack& rack_;
  CompositionPtr next_;
  SwapOptions options_;
  std::vector<std::string> tried_;    // By id, as are the excused.
  std::vector<std::string> excused_;  // They fail in any trial, and so are muted.
};

}  // namespace envrack::host
