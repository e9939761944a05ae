// Carries the state of running lanes over to another composition.
#pragma once

#include <string>
#include <vector>

#include "runtime/rack.hpp"
#include "runtime/step/pipeline.hpp"

namespace envrack::host {

class Transfer {
 public:
  /// Decides what carries over, and refuses what the options do not allow. It calls no stage.
  /// The features and rewards with the ids in `afresh` do not carry over in any case.
  Transfer(LaneStore& from, const Composition& next, const SwapOptions& options,
           const std::vector<std::string>& afresh = {});

  /// `to` is a new store of the next composition. The old store stays as it is.
  void fill(LaneStore& to, Worker& worker);

  const SwapReport& report() const { return report_; }
  /// What an instance or a signal continues in the old composition, or no_id.
  InstanceId origin_of_instance(InstanceId id) const { return origins_[id]; }
  SignalId origin_of_signal(SignalId id) const;

 private:
  /// Empty if the state of `before` can carry over to `after`.
  std::string obstacle(InstanceId before, InstanceId after) const;
  bool migrates(InstanceId id) const;
  void match_instances(const std::vector<std::string>& afresh);
  void check_spaces(const SwapOptions& options);
  void check_warm_up() const;
  void copy_signals(const LaneStore& to);
  void move_objects(LaneStore& to, Worker& worker, InstanceId id) const;
  void migrate(LaneStore& to, Worker& worker, InstanceId id);
  void note_carried();

  LaneStore& from_;
  const Composition& old_;
  const Composition& new_;
  std::vector<InstanceId> origins_;  // By new instance.
  std::vector<SignalId> new_views_;
  SwapReport report_;
};

}  // namespace envrack::host
