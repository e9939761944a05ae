// Steps and resets a rack in turns: one stage for many lanes, before the next stage for any. So an
// isolated component is called once a tile, a live step can wait, and a component that fails can
// give way in the middle of a step, with nothing else played twice.
#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "runtime/guard/fallbacks.hpp"
#include "runtime/step/pipeline.hpp"

namespace envrack::host {

class Rack;
class Transfer;

class Turns {
 public:
  using Work = std::function<void(Worker&, Range tile)>;

  explicit Turns(Rack& rack) : rack_(rack) {}

  /// The rack's targets must be aimed, and a step must follow its `validate`. After an exception,
  /// the lanes are in no state to go on.
  void step(Mask mask, float* flat);
  void reset(Mask mask, float* flat);

  /// Does work that changes no state, outside any turn. If a component fails in it and can give
  /// way, it is done again.
  void validate(Mask mask);
  void observe(float* flat);
  void ask_policy();

  /// The rack has another store, or other fallbacks.
  void forget_composition() {
    answerable_.clear();
    past_is_chosen_ = false;
  }

 private:
  enum class Kind { step, reset };

  void play(Kind kind, std::vector<Range>& runs);
  void play_watchers();
  /// The turn's lanes in a tile, in the worker's own memory.
  Runs runs_in(Range tile, Worker& worker) const;
  void play_tile(Worker& worker, Range tile, std::span<const InstanceId> watchers, bool is_last);
  /// Ends the turn that was played last, as far as giving way goes.
  void show(const Work& work);
  /// Whether it did the work. If not, the component that failed has given way.
  template <class Attempt>
  bool survives(const Attempt& attempt);
  void find_answerable();
  void give_way(InstanceId id, const std::string& error);
  void move_to(const CompositionPtr& composition, const Fallbacks::Remedy& remedy);

  /// By instance of the next composition: whether its results in this turn still hold.
  std::vector<bool> done_after(const Transfer& transfer, const Composition& next,
                               const Fallbacks::Remedy& remedy) const;
  /// Drops the events of those that will play the turn again.
  void keep_events_of(const std::vector<bool>& done, const Transfer& transfer);

  /// The movers never play a turn again, so of theirs only what a watcher might read is kept.
  void choose_past();
  void keep_past();
  /// The store gets the turn's lanes as they were before it, and `past_` those that it has now.
  void swap_in_past();

  Rack& rack_;
  Kind kind_ = Kind::step;
  std::vector<Range> runs_;  // The lanes of the turn that was played last.
  std::vector<Range> running_;
  std::vector<Range> ended_;
  std::vector<bool> done_;  // By instance: it has had this turn.
  /// By instance: who gives way if it fails. That is itself, one that it reads, or no_id.
  std::vector<InstanceId> answerable_;
  bool moved_ = false;
  std::size_t earlier_events_ = 0;            // Those of the rack that are not of this turn.
  std::vector<std::vector<std::byte>> past_;  // By signal.
  std::vector<bool> is_kept_;                 // By signal.
  bool keeps_all_ = false;
  bool past_is_chosen_ = false;
};

}  // namespace envrack::host
