// Finds a component that writes just past the lanes of its call, or to a signal that it only reads.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "runtime/step/worker.hpp"

namespace envrack::host {

/// During a call it puts a pattern in place of what follows the call's last lane: the next lanes'
/// values, or the padding. So it suits only a rack with one thread, and no flattened observation.
class WriteWatch final : public CallWatcher {
 public:
  WriteWatch() = default;
  /// Watches only the entries with these ids.
  explicit WriteWatch(std::vector<std::string> ids) : only_(std::move(ids)) {}

  void before(const LaneStore& store, InstanceId id, const envrack_lanes& lanes) override;
  std::string after(const LaneStore& store, InstanceId id) override;

 private:
  struct Covered {
    unsigned char* end;  // Of the call's lanes.
    std::array<unsigned char, LaneStore::least_padding> hidden;
    std::vector<unsigned char> input;  // The lanes' values, if it may only read them.
  };

  std::optional<std::vector<std::string>> only_;
  std::vector<Covered> covered_;  // By handle.
};

}  // namespace envrack::host
