// What stands behind an envrack_rack. embed.h has each call's contract, and here a failure throws.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <set>
#include <string>

#include <envrack/embed.h>

#include "runtime/columns/lent_signal.hpp"
#include "runtime/rack.hpp"

namespace envrack::host::embed {

class EmbeddedRack {
 public:
  explicit EmbeddedRack(const envrack_options& options);

  const envrack_signal* signal_at(std::size_t index) const;
  const envrack_signal* find_signal(std::string_view name) const;
  std::string describe() const;

  void read(const char* name, envrack_type type, void* values, std::uint64_t count);
  void write(const char* name, envrack_type type, const void* values, std::uint64_t count);

  void reset(const std::uint8_t* lanes, const std::uint64_t* seeds);
  void ask_policy();
  void step(const std::uint8_t* lanes);

  /// Both return the report, as JSON.
  std::string swap(const Edit& edit, const SwapOptions& options);
  std::string reload(const SwapOptions& options);

  std::string snapshot() { return rack_.snapshot(); }
  void restore(std::string_view bytes);

  /// Call it after any other call, failed or not: the rack may have moved to another composition by
  /// itself, as it does when it undoes a swap.
  void follow_rack();

 private:
  struct Place {
    SignalId id;
    const LentSignal* lent;
  };

  SignalId fitting(const char* name, envrack_type type, const void* values,
                   std::uint64_t count) const;
  Mask mask_of(const std::uint8_t* lanes) const { return {lanes, lanes ? rack_.lanes() : 0}; }
  bool has_same_signals() const;
  void list_signals();
  void take_up_composition();
  void take_up_lanes();
  std::string after_swap(const SwapReport& report);

  Rack rack_;
  std::weak_ptr<const Composition> followed_;
  std::deque<LentSignal> lent_;  // It only grows until a swap, since the caller holds pointers.
  std::vector<Place> signals_;
  std::map<std::string, Place, std::less<>> by_name_;
  std::vector<Output> derived_;  // All that are public, so that any signal can be read.
  bool observed_ = false;        // Whether those are up to date.
  std::vector<SignalId> unwritten_;
  std::set<std::string> told_;  // The composition's notices that the caller has had.
};

}  // namespace envrack::host::embed
