// Finds a component that writes just past the lanes of its call, in any signal and any stage.
#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <vector>

#include "runtime/worker.hpp"

namespace envrack::host {

/// During a call it puts a pattern in place of what follows the call's last lane: the next lanes'
/// values, or the padding. So it suits only a rack with one thread.
class OverrunWatch final : public CallWatcher {
 public:
  void before(const LaneStore& store, InstanceId id, const envrack_lanes& lanes) override;
  std::string after(const LaneStore& store, InstanceId id) override;

 private:
  using Bytes = std::array<unsigned char, LaneStore::least_padding>;

  struct Covered {
    unsigned char* address;
    Bytes hidden;
  };

  std::vector<Covered> covered_;  // By handle.
};

}  // namespace envrack::host
