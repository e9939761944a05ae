// One thread's way into components: the host's side of lanes.h.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <exception>
#include <functional>
#include <string>
#include <vector>

#include "runtime/guard/isolation.hpp"
#include "runtime/step/lane_store.hpp"

namespace envrack::host {

/// A record that a component sent.
struct Event {
  std::size_t lane;
  std::int64_t episode;
  std::int64_t step;
  std::string name;
  std::string json;
  InstanceId sender = no_id;  // In the composition of that moment.
};

/// Sees every call into a component, on the thread that makes it.
class CallWatcher {
 public:
  virtual ~CallWatcher() = default;
  virtual void before(const LaneStore& store, InstanceId id, const envrack_lanes& lanes) = 0;
  /// What the call did wrong, which then fails it, or nothing.
  virtual std::string after(const LaneStore& store, InstanceId id) = 0;
};

/// How a rack's caller hears from components and stops them. All run on the calling thread only,
/// and none may throw.
struct Listeners {
  std::function<void(const std::string&)> notice{};
  std::function<bool()> cancelled{};
  /// The last failure of a component is about to be dealt with, and may never reach the caller.
  std::function<void()> recovering{};
  CallWatcher* calls = nullptr;
};

class alignas(64) Worker {
 public:
  /// Worker 0 is the calling thread. `stopping` passes its cancellation on to the others.
  Worker(std::size_t index, std::uint32_t vectors, const Listeners& listeners,
         std::atomic<bool>& stopping);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() = default;

  /// Gives `function` the envrack_lanes of this instance and range. Throws what it reports, under
  /// the component's name.
  template <class Function>
  void call(const LaneStore& store, InstanceId id, const LaneStore::Addresses& addresses,
            Range range, const Function& function, Stage stage = Stage::extension) {
    instance_ = store.composition().instances[id].get();
    last_called_ = id;
    if (!muted_.empty() && std::ranges::count(muted_, instance_) > 0) return;
    lanes_.begin = static_cast<std::uint32_t>(range.begin);
    lanes_.end = static_cast<std::uint32_t>(range.end);
    lanes_.columns = addresses[id].data();
    lanes_.seed = store.column<std::uint64_t>(own::seed);
    lanes_.episode = store.column<std::int64_t>(own::episode);
    lanes_.step = store.column<std::int64_t>(own::step);
    lanes_.stream = instance_->stream;
    lanes_.objects = store.objects[id] ? store.objects[id]->objects.data() : nullptr;
    lanes_.scratch = store.scratch(index_, id);
    if (listeners_->calls != nullptr) listeners_->calls->before(store, id, lanes_);
    envrack_status status = ENVRACK_FAILED;
    try {
      const InCall marker(*instance_, stage);
      status = function(instance_->model, &lanes_);
    } catch (...) {
      fail(ENVRACK_FAILED, ENVRACK_NO_LANE, escaped_exception);
    }
    if (listeners_->calls != nullptr) ask_watcher(store, id);
    if (status != ENVRACK_OK || status_ != ENVRACK_OK) throw_failure(status);
  }

  /// The same for a stage and several runs, in the component's own process if it has one.
  void play(const LaneStore& store, InstanceId id, const LaneStore::Addresses& addresses, Runs runs,
            Stage stage, envrack_stage function) {
    Isolation* isolation = store.isolation(id);
    if (isolation == nullptr) {
      for (const Range run : runs) call(store, id, addresses, run, function, stage);
      return;
    }
    const auto send = [&](const void* /*model*/, const envrack_lanes* lanes) {
      return isolation->call(index_, stage, function, runs, *lanes);
    };
    call(store, id, addresses, {runs.front().begin, runs.back().end}, send, stage);
  }

  /// Calls of these instances do nothing from now on.
  void mute(const std::vector<const Instance*>& instances) { muted_ = instances; }
  bool recording() const { return lanes_.recording != 0; }
  std::uint32_t vectors() const { return lanes_.vectors; }
  void set_pass(std::uint32_t pass) { lanes_.pass = pass; }
  void set_recording(bool recording) { lanes_.recording = recording ? 1 : 0; }
  /// Keeps the exception that is being handled, for the calling thread.
  void keep_error(std::size_t tile);
  /// Whether the caller wants to stop.
  bool cancelled() noexcept;

  std::vector<Event> events;
  std::vector<std::string> notices;  // Waiting for the calling thread.
  std::exception_ptr error;          // From the lowest tile that failed on this worker.
  std::size_t error_tile = 0;
  InstanceId culprit = no_id;          // The one that was called last before the error.
  LaneStore::Addresses row_addresses;  // Working memory for observe_flat.
  std::vector<Range> turn_runs;        // And for a turn.

 private:
  envrack_status fail(envrack_status status, std::uint32_t lane, const char* message) noexcept;
  void emit(std::uint32_t lane, const char* name, const char* json) noexcept;
  void notice(const char* text) noexcept;
  void ask_watcher(const LaneStore& store, InstanceId id);
  [[noreturn]] void throw_failure(envrack_status returned);

  // Apart from what the calling thread reads after each job.
  alignas(64) std::size_t index_;
  const Listeners* listeners_;
  std::atomic<bool>* stopping_;
  envrack_lanes lanes_{};
  const Instance* instance_ = nullptr;
  InstanceId last_called_ = no_id;
  std::vector<const Instance*> muted_;
  envrack_status status_ = ENVRACK_OK;
  std::string message_;
};

/// "lane 3, episode 0, step 17"
std::string moment_of(std::size_t lane, std::int64_t episode, std::int64_t step);

/// A sink that appends to a string.
envrack_sink sink_into(std::string& bytes);

}  // namespace envrack::host
