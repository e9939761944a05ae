// The memory of one rack: a column for each signal, and the objects that components keep.
#pragma once

#include <cstddef>
#include <cstring>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include <envrack/envrack.h>

#include "runtime/composition.hpp"

namespace envrack::host {

/// Lanes begin <= i < end.
struct Range {
  std::size_t begin;
  std::size_t end;
};

/// In rising order, and none empty.
using Runs = std::span<const Range>;

/// A rack on trial is itself in a child process, so it isolates nothing.
enum class Purpose { play, trial };

class Isolation;

// The same words serve a component in this process and in its own.
inline constexpr const char* escaped_exception = "it let an exception cross the C boundary";
inline constexpr const char* no_scratch = "it could not make its working memory";

/// One byte a lane, nonzero for those that take part. Empty means all.
using Mask = std::span<const std::uint8_t>;
inline bool takes_part(Mask mask, std::size_t lane) { return mask.empty() || mask[lane] != 0; }

/// Asks for a signal's values for all lanes. With no `data`, they stay in the rack's own column.
struct Output {
  SignalId signal;
  void* data = nullptr;
  bool ended_only = false;  // Lanes whose episode goes on need not be written.

  bool operator==(const Output&) const = default;
};

/// One component's objects, by lane. Stores share them when a swap carries them over.
struct LaneObjects {
  LaneObjects(CompositionPtr composition, InstanceId instance, std::size_t lanes);
  LaneObjects(const LaneObjects&) = delete;
  LaneObjects& operator=(const LaneObjects&) = delete;
  ~LaneObjects();

  CompositionPtr closer;  // Holds the model that closes them.
  InstanceId closer_id;
  std::vector<void*> objects;
  std::uint64_t generation;
};

class LaneStore {
 public:
  /// By instance and then by handle: what `envrack_lanes.columns` points to.
  using Addresses = std::vector<std::vector<void*>>;

  /// Where the outputs of one reset, step or observation go. aim() fills it in.
  struct Target {
    std::vector<void*> columns;  // By signal; only derived signals leave their own column.
    Addresses addresses;
    std::vector<InstanceId> observers;  // Those whose derived signals are wanted.
    std::vector<Output> copies;
    std::vector<Output> asked{};  // What it was last aimed at.
    std::optional<bool> observes{};
  };

  /// So many bytes after the last lane of each column belong to no signal.
  static constexpr std::size_t least_padding = 256;

  /// All signals start at zero. Lane objects are not opened yet.
  LaneStore(CompositionPtr composition, std::size_t lanes, std::size_t threads,
            Purpose purpose = Purpose::play);
  LaneStore(const LaneStore&) = delete;
  LaneStore& operator=(const LaneStore&) = delete;
  ~LaneStore();

  const Composition& composition() const { return *composition_; }
  const CompositionPtr& shared_composition() const { return composition_; }
  std::size_t lanes() const { return lanes_; }
  std::size_t tile() const { return tile_; }
  std::size_t workers() const { return scratch_.size(); }
  std::size_t bytes_per_lane() const { return bytes_per_lane_; }

  template <class T = std::byte>
  T* column(SignalId id) const {
    return static_cast<T*>(columns_[id]);
  }
  LaneStatus* status() const { return column<LaneStatus>(own::status); }
  /// Where the caller puts an action or a setting before the rack takes it up. Null for others.
  std::byte* staged(SignalId id) const { return static_cast<std::byte*>(staged_[id]); }
  const std::vector<SignalId>& settings() const { return settings_; }

  const Addresses& addresses() const { return addresses_; }
  /// The same, with the staged actions in place of the last ones played.
  const Addresses& proposed_addresses() const { return proposed_addresses_; }
  void* scratch(std::size_t worker, InstanceId id) const { return scratch_[worker][id]; }
  /// Null for a component that runs in this process.
  Isolation* isolation(InstanceId id) const { return isolations_[id].get(); }
  bool isolates() const { return isolates_; }

  void copy(SignalId id, const void* from, void* to, Range range) const {
    const std::size_t bytes = sizes_[id];
    std::memcpy(static_cast<std::byte*>(to) + range.begin * bytes,
                static_cast<const std::byte*>(from) + range.begin * bytes,
                (range.end - range.begin) * bytes);
  }
  void zero(const std::vector<SignalId>& ids, Range range) const {
    for (const SignalId id : ids) {
      std::memset(column(id) + range.begin * sizes_[id], 0, (range.end - range.begin) * sizes_[id]);
    }
  }

  /// Points a target at `outputs`, without allocating. With `observe`, the whole observation is
  /// wanted too.
  void aim(Target& target, std::span<const Output> outputs, bool observe) const;

  /// Goes on with other models of the same signals. Every SignalId and address stays as it is.
  void rebind(CompositionPtr composition);

  Target current;                                     // For Outputs::current.
  Target stepped;                                     // For Outputs::stepped.
  std::vector<std::shared_ptr<LaneObjects>> objects;  // By instance; null where there are none.

 private:
  void allocate();
  Addresses addresses_in(const std::vector<void*>& columns) const;
  void open_scratch(std::size_t workers, Purpose purpose);
  void close_scratch();

  CompositionPtr composition_;
  std::size_t lanes_;
  std::size_t tile_ = 1;
  std::size_t bytes_per_lane_ = 0;
  std::unique_ptr<void, void (*)(void*)> memory_;
  std::vector<std::size_t> sizes_;
  std::vector<void*> columns_;
  std::vector<void*> staged_;
  std::vector<SignalId> settings_;
  Addresses addresses_;
  Addresses proposed_addresses_;
  std::vector<std::vector<void*>> scratch_;
  std::vector<std::unique_ptr<Isolation>> isolations_;  // By instance.
  bool isolates_ = false;
};

}  // namespace envrack::host
