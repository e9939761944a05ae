// Lanes of one composition, stepped together.
#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "runtime/guard/fallbacks.hpp"
#include "runtime/guard/turns.hpp"
#include "runtime/step/lane_store.hpp"
#include "runtime/step/thread_pool.hpp"
#include "runtime/step/worker.hpp"

namespace envrack::host {

class Persistence;

inline constexpr std::size_t most_lanes = std::size_t{1} << 22U;
inline constexpr std::size_t most_threads = 1024;

enum class Autoreset {
  disabled,   // Stepping a lane whose episode has ended is an error.
  next_step,  // Its next step ignores the action and resets it.
  same_step,  // The step that ends the episode also resets it.
};

struct RackOptions {
  std::size_t lanes = 1;
  std::size_t threads = 0;  // 0: one a core, within a container's quota.
  std::uint64_t seed = 0;   // Lane i has seed + i, until a reset brings another.
  Autoreset autoreset = Autoreset::disabled;
  std::optional<std::uint32_t> vectors{};  // A cap, as ENVRACK_VECTORS_*.
  Listeners listeners{};
};

/// Outputs are written for every lane, masked or not, and the rack never reads them back.
struct Outputs {
  /// As the call leaves them. An observation that is not listed goes to the rack's own column.
  std::span<const Output> current{};
  /// As the step left them, before a same-step reset. Derived signals are written only for lanes
  /// whose episode has ended.
  std::span<const Output> stepped{};
  /// If given, it gets the whole observation as the call leaves it, as one row of floats a lane.
  /// Observations then need not be left in the rack's own columns.
  float* flat = nullptr;
};

struct SwapOptions {
  bool allow_space_change = false;
  /// Lets in a component whose warm-up reaches back further than a running lane's history.
  bool allow_cold = false;
  bool keep_a_policy = false;  // Refuses a composition that has none.
};

/// Where the last reset, step or observation put the derived signals that it was asked for.
enum class Observed {
  anywhere,
  in_place,  // In the rack's own columns, and there has been no swap or restore since.
};

/// What a swap did to each component's state, by the ids of their entries.
struct SwapReport {
  std::vector<std::string> kept;
  std::vector<std::string> migrated;
  std::vector<std::string> started;
  std::vector<std::string> removed;
  std::vector<std::string> reloaded;  // Any component whose state moved to a rebuilt library.
  std::map<std::string, std::string> reasons;  // Why each of `started` could not keep its state.
  bool spaces_changed = false;
};

/// A swap that the rack has undone by itself, since a component that came with it failed.
struct Revert {
  std::string id;  // Of the entry that failed.
  std::string error;
  std::vector<std::string>
      gave_way;  // That entry and any that had to go with it; none if it only started afresh.
  std::vector<Edit> edits{};  // To the manifest. None if only a library went back.
  CompositionPtr before{};
  CompositionPtr after{};
};

/// One thread at a time may use a rack. A call that is refused leaves every lane as it was; after a
/// component fails in a step or a reset, every lane needs a reset.
class Rack {
 public:
  explicit Rack(CompositionPtr composition, RackOptions options = {});
  Rack(const Rack&) = delete;
  Rack& operator=(const Rack&) = delete;
  ~Rack();

  /// A swap replaces it, and with it every SignalId and column address. If it is live, any reset or
  /// step may replace it too, but those stay as they are. See also take_reverts().
  const Composition& composition() const { return store_->composition(); }
  const CompositionPtr& shared_composition() const { return store_->shared_composition(); }
  const RackOptions& options() const { return options_; }
  std::size_t lanes() const { return store_->lanes(); }
  std::size_t threads() const { return store_->workers(); }
  std::uint32_t vectors() const { return vectors_; }
  std::size_t bytes_per_lane() const { return store_->bytes_per_lane(); }

  template <class T = void>
  const T* column(SignalId id) const {
    return store_->column<T>(id);
  }
  LaneStatus status(std::size_t lane) const { return store_->status()[lane]; }
  /// The endings that are raised, by their declared names.
  std::vector<std::string> end_reasons(std::size_t lane) const;

  /// Fill each action's buffer, for all lanes, and then call step().
  template <class T = void>
  T* action_buffer(SignalId id) {
    return static_cast<T*>(static_cast<void*>(store_->staged(id)));
  }
  /// Has the manifest's policy fill those buffers. If that throws, the lanes can still go on.
  void ask_policy(Observed observed = Observed::anywhere);
  /// Reads one element of an action from a number or a label. Throws an ActionError.
  double parse_action(std::size_t lane, SignalId id, const std::string& text);
  /// `values` holds one for every lane; each takes it up at its next reset.
  void set_setting(SignalId id, const void* values, Mask mask = {});

  /// `seeds` is empty, or has an entry a lane. A seed restarts that lane's count of episodes.
  void reset(Mask mask = {}, std::span<const std::optional<std::uint64_t>> seeds = {},
             std::span<const Output> outputs = {}, float* flat = nullptr);
  void step(Mask mask = {}, const Outputs& outputs = {});
  void observe(std::span<const Output> outputs = {}, float* flat = nullptr);

  std::vector<std::string> view_formats() const;
  /// From the first component that has the format.
  std::string view(std::size_t lane, const std::string& format);

  /// Gives a component's model and these lanes to `function`, for an ability that the rack does not
  /// itself use. Throws what the component reports.
  void call(InstanceId id, Range range,
            const std::function<envrack_status(const void*, const envrack_lanes*)>& function);

  void record_events(bool recording);
  /// Those since the last call, by lane and then in the order sent.
  std::vector<Event> take_events();

  /// Moves to another composition, or throws and changes nothing. The env, the action and the
  /// exchanges must carry their state over; a feature or a reward that cannot starts afresh.
  SwapReport swap(CompositionPtr next, const SwapOptions& options = {});
  SwapReport swap(const Edit& edit, const SwapOptions& options = {});
  /// Takes up rebuilt libraries and an edited manifest file.
  SwapReport reload(const SwapOptions& options = {});

  /// Under `"on_failure": "revert"`, a reset, a step or an observation may undo a swap. It still
  /// fills the outputs that it was given, but afterwards all is as after any swap.
  bool has_reverted() const { return !reverts_.empty(); }
  std::vector<Revert> take_reverts() { return std::exchange(reverts_, {}); }

  std::string snapshot();
  /// Refuses a snapshot that is damaged, or was made with other components, data or lane count.
  void restore(std::string_view snapshot);
  std::unique_ptr<Rack> clone();

 private:
  friend class Persistence;
  friend class SwapTrial;
  friend class Turns;

  /// It has no store yet.
  Rack(RackOptions options, Purpose purpose);
  std::unique_ptr<LaneStore> new_store(CompositionPtr composition) const;
  void adopt(std::unique_ptr<LaneStore> store);
  /// A snapshot. The hashes that name its data take a pass over every table that has grown.
  std::string save_lanes(bool names_data);
  /// Like restore(), on tables that have moved on. Watchers that do not fit start afresh.
  void resume_from(std::string_view snapshot);
  void notify(const std::string& text) const;
  void check_call(Mask mask) const;
  void require_started(Mask mask, bool may_have_ended) const;
  /// Whether the next call is played in turns. If so, it makes the isolated components ready.
  bool takes_turns();
  void validate_actions(Mask mask);
  void play_policy(Observed observed);
  void tell_of_cold_policy();
  void take_seeds(Range range, Mask mask, std::span<const std::optional<std::uint64_t>> seeds);
  void step_tile(Worker& worker, Range tile, Mask mask);
  void keep_stepped(Worker& worker, Range tile);
  void show_tile(Worker& worker, Range tile, float* flat);
  template <class Work>
  void for_each_tile(const Work& work);
  void on_tiles(const Turns::Work& work);
  /// For work on the calling thread alone.
  void on_caller(const std::function<void(Worker&)>& work);
  void collect_from_workers();
  /// If `work` throws, every lane needs a reset.
  template <class Work>
  void change_lanes(const Work& work);

  RackOptions options_;
  Purpose purpose_;
  std::uint32_t vectors_;
  std::uint64_t generation_;
  std::atomic<bool> stopping_ = false;
  std::unique_ptr<LaneStore> store_;
  std::deque<Worker> workers_;
  std::vector<Event> events_;
  std::unique_ptr<ThreadPool> pool_;
  Turns turns_{*this};
  Fallbacks fallbacks_;
  std::unique_ptr<Persistence> persistence_;
  std::vector<Revert> reverts_;
  InstanceId culprit_ = no_id;  // The one that was called last before the latest error.
  bool told_of_cold_policy_ = false;
};

}  // namespace envrack::host
