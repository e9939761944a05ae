#include "check/overrun_watch.hpp"

#include <cstring>

#include "check/frames.hpp"

namespace envrack::host {
namespace {

constexpr auto overrun_pattern = [] {
  std::array<unsigned char, LaneStore::least_padding> bytes{};
  // As a real number it is tiny, so that adding to it changes it.
  bytes.fill(0x1B);
  return bytes;
}();

}  // namespace

void OverrunWatch::before(const LaneStore& store, InstanceId id, const envrack_lanes& lanes) {
  const Composition& composition = store.composition();
  const std::vector<Port>& ports = composition.instances[id]->ports;
  covered_.resize(ports.size());
  for (std::size_t handle = 0; handle < ports.size(); ++handle) {
    auto& [address, hidden] = covered_[handle];
    address = static_cast<unsigned char*>(lanes.columns[handle]) +
              lanes.end * composition.signals[ports[handle].signal].bytes;
    std::memcpy(hidden.data(), address, hidden.size());
    std::memcpy(address, overrun_pattern.data(), hidden.size());
  }
}

std::string OverrunWatch::after(const LaneStore& store, InstanceId id) {
  const Composition& composition = store.composition();
  SignalId overrun = no_id;
  // Backwards, since two handles may stand for one signal.
  for (std::size_t handle = covered_.size(); handle-- > 0;) {
    const auto& [address, hidden] = covered_[handle];
    if (std::memcmp(address, overrun_pattern.data(), hidden.size()) != 0) {
      overrun = composition.instances[id]->ports[handle].signal;
    }
    std::memcpy(address, hidden.data(), hidden.size());
  }
  if (overrun == no_id) return "";
  return kit::concat("it wrote past the end of ", signal_in_words(composition, overrun),
                     ", outside its declared shape, ", composition.signals[overrun].type_text(),
                     ", or beyond the lanes of the call; write only lanes begin <= i < end");
}

}  // namespace envrack::host
