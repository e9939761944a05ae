#include "runtime/step/lane_store.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <utility>

#include "core/error.hpp"
#include "core/memory.hpp"
#include "runtime/guard/isolation.hpp"
#include "runtime/guard/trial.hpp"
#include "runtime/machine.hpp"

namespace envrack::host {
namespace {

using kit::concat;

constexpr std::size_t cache_line = 64;
// A tile's signals should stay in a core's second-level cache from the first stage to the last.
constexpr std::size_t tile_bytes = std::size_t{384} << 10U;
constexpr std::size_t widest_tile = 256;
// Components that work on packs of lanes waste part of any narrower tile.
constexpr std::size_t full_pack = 16;
constexpr std::size_t light_lane_bytes = 2048;

/// The lanes of a tile, which are a power of two. A call costs about as much as twenty light lanes.
/// So a large rack of light lanes gets tiles wider than that cache, while each thread still has two
/// tiles. An observation that is never read again does not count toward the width.
std::size_t tile_width(const Composition& composition, std::size_t lanes, std::size_t threads) {
  std::size_t all = 0;
  std::size_t read_again = 0;
  for (const SignalInfo& signal : composition.signals) {
    if (signal.owner != no_id && signal.owner == composition.plan.policy.instance) continue;
    all += signal.bytes;
    if (!signal.has(ENVRACK_SIGNAL_DERIVED) || !signal.has(ENVRACK_SIGNAL_FINITE))
      read_again += signal.bytes;
  }
  const std::size_t least = std::clamp<std::size_t>(lanes / threads, 1, full_pack);
  const std::size_t narrow = std::clamp(tile_bytes / all, least, widest_tile);
  const std::size_t room = (read_again <= light_lane_bytes ? 8 : 2) * tile_bytes;
  return std::bit_floor(std::max(narrow, std::min(room / read_again, lanes / (2 * threads))));
}

bool is_staged(const SignalInfo& signal) {
  return signal.has(ENVRACK_SIGNAL_ACTION | ENVRACK_SIGNAL_SETTING);
}

/// An odd number of cache lines, so that the columns of one tile do not fight over cache sets.
std::size_t padded(std::size_t bytes) {
  return (((bytes + LaneStore::least_padding + cache_line - 1) / cache_line) | 1U) * cache_line;
}

/// Observations count twice, since a caller holds the last while the next are written.
void require_rack_memory(const Composition& composition, std::size_t lanes, std::size_t total) {
  const SignalInfo* largest = composition.signals.data();
  for (const SignalInfo& signal : composition.signals) {
    if (signal.has(ENVRACK_SIGNAL_OBSERVED)) total += signal.bytes * lanes;
    if (signal.bytes > largest->bytes) largest = &signal;
  }
  require_memory(total, concat("lanes: ", lanes, lanes == 1 ? " lane" : " lanes"),
                 concat("use fewer lanes, or smaller signals: the largest is '", largest->name,
                        "', with ", largest->bytes, " bytes a lane"));
}

const envrack_ext_scratch* scratch_calls(const Instance& instance) {
  return instance.extension<envrack_ext_scratch>(ENVRACK_EXT_SCRATCH);
}

}  // namespace

LaneObjects::LaneObjects(CompositionPtr composition, InstanceId instance, std::size_t lanes)
    : closer(std::move(composition)),
      closer_id(instance),
      objects(lanes),
      generation(fork_generation()) {}

LaneObjects::~LaneObjects() {
  const Instance& instance = *closer->instances[closer_id];
  if (instance.is_external() && generation != fork_generation()) return;
  const auto* calls = instance.extension<envrack_ext_lane_object>(ENVRACK_EXT_LANE_OBJECT);
  const InCall marker(instance, Stage::extension);
  for (void* object : objects) {
    if (object != nullptr) calls->close(instance.model, object);
  }
}

LaneStore::LaneStore(CompositionPtr composition, std::size_t lanes, std::size_t threads,
                     Purpose purpose)
    : objects(composition->instances.size()),
      composition_(std::move(composition)),
      lanes_(lanes),
      memory_(nullptr, std::free),
      settings_(composition_->signals_with(ENVRACK_SIGNAL_SETTING)) {
  allocate();
  addresses_ = addresses_in(columns_);
  std::vector<void*> proposed = columns_;
  for (const SignalId id : composition_->actions) proposed[id] = staged_[id];
  proposed_addresses_ = addresses_in(proposed);
  for (Target* target : {&current, &stepped}) {
    *target = {columns_, addresses_, {}, {}};
    target->observers.reserve(addresses_.size());
    target->copies.reserve(columns_.size());
    target->asked.reserve(columns_.size());
  }

  if (composition_->has(ENVRACK_COMPONENT_CALLER_THREAD | ENVRACK_COMPONENT_EXTERNAL)) {
    tile_ = lanes;
  } else if (!composition_->has(ENVRACK_COMPONENT_HEAVY)) {
    tile_ = tile_width(*composition_, lanes, threads);
  }
  const std::size_t workers = std::min(threads, (lanes + tile_ - 1) / tile_);
  isolations_.resize(composition_->instances.size());
  for (InstanceId id = 0; id < isolations_.size() && purpose == Purpose::play; ++id) {
    if (!is_isolated(*composition_, *composition_->instances[id])) continue;
    isolations_[id] = std::make_unique<Isolation>(*composition_, id, lanes, workers);
    isolates_ = true;
  }
  open_scratch(workers, purpose);
}

LaneStore::~LaneStore() { close_scratch(); }

void LaneStore::rebind(CompositionPtr composition) {
  // The new scratch is made first, so that a failure changes nothing.
  LaneStore donor(std::move(composition), lanes_, workers());
  composition_.swap(donor.composition_);
  scratch_.swap(donor.scratch_);
  isolations_.swap(donor.isolations_);
  for (const auto& held : objects) {
    if (held) held->closer = composition_;
  }
}

void LaneStore::allocate() {
  std::size_t total = 0;
  for (const SignalInfo& signal : composition_->signals) {
    const std::size_t copies = is_staged(signal) ? 2 : 1;
    sizes_.push_back(signal.bytes);
    bytes_per_lane_ += copies * signal.bytes;
    total += copies * padded(signal.bytes * lanes_);
  }
  const std::size_t alignment = total < large_page ? cache_line : large_page;
  total = (total / alignment + 2) * alignment;
  // Pages that are never touched cost nothing, such as those of an observation that always goes to
  // the caller's arrays.
  require_rack_memory(*composition_, lanes_, total);
  memory_.reset(std::calloc(total, 1));
  if (!memory_) throw std::bad_alloc();
  prefer_large_pages(memory_.get(), total);
  void* aligned = memory_.get();
  auto* next = static_cast<std::byte*>(std::align(alignment, 1, aligned, total));
  const auto take = [&](const SignalInfo& signal) {
    return std::exchange(next, next + padded(signal.bytes * lanes_));
  };
  for (const SignalInfo& signal : composition_->signals) {
    columns_.push_back(take(signal));
    staged_.push_back(is_staged(signal) ? take(signal) : nullptr);
  }
}

LaneStore::Addresses LaneStore::addresses_in(const std::vector<void*>& columns) const {
  Addresses all;
  for (const auto& instance : composition_->instances) {
    std::vector<void*>& by_handle = all.emplace_back();
    for (const Port& port : instance->ports) {
      const bool proposes = instance->is_policy() && port.access == ENVRACK_EDIT;
      by_handle.push_back(proposes ? staged_[port.signal] : columns[port.signal]);
    }
  }
  return all;
}

void LaneStore::open_scratch(std::size_t workers, Purpose purpose) {
  scratch_.assign(workers, std::vector<void*>(addresses_.size()));
  for (InstanceId id = 0; id < addresses_.size(); ++id) {
    const Instance& instance = *composition_->instances[id];
    if (purpose == Purpose::trial && !may_run_in_copy(instance)) continue;
    // The views and the migration of an isolated component still run here, on the first worker.
    const bool runs_here = instance.extension<void>(ENVRACK_EXT_VIEW) != nullptr ||
                           instance.extension<void>(ENVRACK_EXT_MIGRATE) != nullptr;
    const std::size_t needed = !isolations_[id] ? workers : runs_here ? 1 : 0;
    const InCall marker(instance, Stage::extension);
    const auto* calls = scratch_calls(instance);
    for (std::size_t worker = 0; calls != nullptr && worker < needed; ++worker) {
      scratch_[worker][id] = calls->open(instance.model);
      if (scratch_[worker][id] != nullptr) continue;
      close_scratch();
      throw Failure(concat(instance.label(), ": ", no_scratch));
    }
  }
}

void LaneStore::close_scratch() {
  for (const std::vector<void*>& by_instance : scratch_) {
    for (InstanceId id = 0; id < by_instance.size(); ++id) {
      const Instance& instance = *composition_->instances[id];
      if (by_instance[id] != nullptr)
        scratch_calls(instance)->close(instance.model, by_instance[id]);
    }
  }
}

void LaneStore::aim(Target& target, std::span<const Output> outputs, bool observe) const {
  // Writing the same again would take it out of the other threads' caches.
  if (target.observes == observe && std::ranges::equal(outputs, target.asked)) return;
  target.observes.reset();
  const Composition& composed = *composition_;
  target.observers.clear();
  target.copies.clear();
  for (const InstanceId id : composed.plan.observers) {
    for (const SignalId signal : composed.plan.duties[id].derived) target.columns[signal] = nullptr;
  }
  for (const Output& output : outputs) {
    if (!composed.signals.at(output.signal).has(ENVRACK_SIGNAL_DERIVED)) {
      if (output.data != nullptr) target.copies.push_back(output);
    } else if (output.data != nullptr || target.columns[output.signal] == nullptr) {
      target.columns[output.signal] =
          output.data != nullptr ? output.data : columns_[output.signal];
    }
  }
  for (const InstanceId id : composed.plan.observers) {
    bool wanted = false;
    const std::vector<Port>& ports = composed.instances[id]->ports;
    for (std::size_t handle = 0; handle < ports.size(); ++handle) {
      const SignalInfo& signal = composed.signals[ports[handle].signal];
      if (!ports[handle].declared || !signal.has(ENVRACK_SIGNAL_DERIVED)) continue;
      void*& address = target.columns[ports[handle].signal];
      wanted = wanted || address != nullptr || (observe && signal.has(ENVRACK_SIGNAL_OBSERVED));
      if (address == nullptr) address = columns_[ports[handle].signal];
      target.addresses[id][handle] = address;
    }
    if (wanted) target.observers.push_back(id);
  }
  target.asked.assign(outputs.begin(), outputs.end());
  target.observes = observe;
}

}  // namespace envrack::host
