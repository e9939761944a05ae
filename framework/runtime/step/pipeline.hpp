// Runs a composition's plan on a dense range of lanes.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <envrack/kit/vectors.hpp>

#include "runtime/step/lane_store.hpp"
#include "runtime/step/worker.hpp"

namespace envrack::host {

/// True too for a component without lane objects.
bool can_save_objects(const Instance& instance);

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

  /// A reset in parts: the movers, `reset_instance` for each watcher, and the finish.
  void reset_movers(Range range);
  void finish_reset(Range range);
  /// A step in parts, likewise.
  void move(Range range);
  void step_watcher(InstanceId id, Runs runs);
  void finish_step(Range range);
  /// Otherwise a reward that is not finite shows only in `finish_step`.
  void require_finite_term(InstanceId id, Runs runs) const;

  /// The parts of `reset_movers` and `move`, for a step that waits or is played over.
  void begin_reset(Range range);
  void begin_step(Range range);
  void begin_pass(Range range);
  void finish_pass(Range range);
  void note_endings(InstanceId id, Range range) const;
  bool is_pending(std::size_t lane) const;
  void refresh_movers(Range range);

  void copy_out(const LaneStore::Target& target, Range range) const;
  void observe(const LaneStore::Target& target, Range range);
  /// With no target, into the rack's own columns.
  void observe_into(InstanceId id, const LaneStore::Target* target, Range range);

  /// Starts one component's state afresh, wherever the lanes are in their episodes.
  void reset_instance(InstanceId id, Runs runs);
  /// Brings up to date those of its derived signals that other components read.
  void refresh(InstanceId id, Range range);

  /// These do nothing for a component without lane objects.
  void open_objects(InstanceId id);
  std::string save_object(InstanceId id, std::size_t lane);
  void load_object(InstanceId id, std::size_t lane, std::string_view bytes);

 private:
  void call(InstanceId id, Stage stage, envrack_stage function, Runs runs) {
    if (function != nullptr) worker_.play(store_, id, store_.addresses(), runs, stage, function);
  }
  const Instance& instance(InstanceId id) const { return *store_.composition().instances[id]; }
  const envrack_ext_lane_object* object_calls(InstanceId id) const;

  template <class Body>
  void for_each_lane(Range range, const Body& body) const {
    kit::for_each_index(worker_.vectors(), range.begin, range.end, body);
  }
  std::size_t first_bad_element(SignalId action, Range range) const;
  /// Whether the action and the exchanges keep their state over a reset: see ext/persist.h.
  bool carries_over(Range range) const {
    return !plan_.cleared_if_persisting.empty() && store_.status()[range.begin] != LaneStatus::idle;
  }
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
