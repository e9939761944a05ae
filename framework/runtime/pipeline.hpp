// Runs a composition's plan on a dense range of lanes.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <envrack/kit/vectors.hpp>

#include "runtime/lane_store.hpp"
#include "runtime/worker.hpp"

namespace envrack::host {

class Pipeline {
 public:
  Pipeline(LaneStore& store, Worker& worker)
      : store_(store), worker_(worker), plan_(store.composition().plan) {}

  /// Starts each lane's next episode.
  void reset(Range range);
  /// Throws an ActionError if the staged actions are refused. Changes nothing.
  void validate(Range range);
  /// Whether `validate` is sure to pass, whichever of the lanes take part.
  bool accepts_all(Range range) const;
  /// Plays the staged actions.
  void step(Range range);

  /// The same in parts, for a step that waits between `act` and `advance`.
  void begin_step(Range range);
  void begin_pass(Range range);
  void finish_pass(Range range);
  void note_endings(InstanceId id, Range range) const;
  bool is_pending(std::size_t lane) const;
  void finish_step(Range range);

  void copy_out(const LaneStore::Target& target, Range range) const;
  void observe(const LaneStore::Target& target, Range range);
  /// With no target, into the rack's own columns.
  void observe_into(InstanceId id, const LaneStore::Target* target, Range range);

  /// Starts one component's state afresh, wherever the lanes are in their episodes.
  void reset_instance(InstanceId id, Range range);
  /// Brings up to date those of its derived signals that other components read.
  void refresh(InstanceId id, Range range);

  /// These do nothing for a component without lane objects.
  void open_objects(InstanceId id);
  bool can_save_objects(InstanceId id) const;
  std::string save_object(InstanceId id, std::size_t lane);
  void load_object(InstanceId id, std::size_t lane, std::string_view bytes);

 private:
  void call(InstanceId id, envrack_stage stage, Range range) {
    if (stage != nullptr) worker_.call(store_, id, store_.addresses(), range, stage);
  }
  const Instance& instance(InstanceId id) const { return *store_.composition().instances[id]; }
  const envrack_ext_lane_object* object_calls(InstanceId id) const;

  template <class Body>
  void for_each_lane(Range range, const Body& body) const {
    kit::for_each_index(worker_.vectors(), range.begin, range.end, body);
  }
  std::size_t first_bad_element(SignalId action, Range range) const;
  void run_pass(Range range);
  void run_pending_passes(Range range);
  void add_up_rewards(Range range) const;
  void fill_views(const std::vector<SignalId>& views, Range range) const;
  void require_finite(SignalId id, const void* values, Range range) const;

  LaneStore& store_;
  Worker& worker_;
  const Plan& plan_;
};

}  // namespace envrack::host
