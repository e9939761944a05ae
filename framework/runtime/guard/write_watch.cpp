#include "runtime/guard/write_watch.hpp"

#include <algorithm>
#include <cstring>

namespace envrack::host {
namespace {

constexpr auto overrun_pattern = [] {
  std::array<unsigned char, LaneStore::least_padding> bytes{};
  // As a real number it is tiny, so that adding to it changes it.
  bytes.fill(0x1B);
  return bytes;
}();

bool may_write(const Instance& instance, SignalId signal) {
  return std::ranges::any_of(instance.ports, [&](const Port& port) {
    return port.signal == signal && (port.declared || port.access == ENVRACK_EDIT);
  });
}

}  // namespace

void WriteWatch::before(const LaneStore& store, InstanceId id, const envrack_lanes& lanes) {
  const Composition& composition = store.composition();
  const Instance& instance = *composition.instances[id];
  const bool watched = !only_ || std::ranges::count(*only_, instance.entry.id) > 0;
  covered_.resize(watched ? instance.ports.size() : 0);
  for (std::size_t handle = 0; handle < covered_.size(); ++handle) {
    auto& [end, hidden, input] = covered_[handle];
    const SignalId signal = instance.ports[handle].signal;
    const std::size_t bytes = composition.signals[signal].bytes;
    end = static_cast<unsigned char*>(lanes.columns[handle]) + lanes.end * bytes;
    input.assign(may_write(instance, signal) ? end : end - (lanes.end - lanes.begin) * bytes, end);
    std::memcpy(hidden.data(), end, hidden.size());
    std::memcpy(end, overrun_pattern.data(), hidden.size());
  }
}

std::string WriteWatch::after(const LaneStore& store, InstanceId id) {
  const Composition& composition = store.composition();
  SignalId overrun = no_id;
  SignalId changed = no_id;
  // Backwards, since two handles may stand for one signal.
  for (std::size_t handle = covered_.size(); handle-- > 0;) {
    const auto& [end, hidden, input] = covered_[handle];
    const SignalId signal = composition.instances[id]->ports[handle].signal;
    if (!std::equal(overrun_pattern.begin(), overrun_pattern.end(), end)) overrun = signal;
    if (!std::equal(input.begin(), input.end(), end - input.size())) changed = signal;
    std::memcpy(end, hidden.data(), hidden.size());
  }
  if (overrun != no_id) {
    return kit::concat("it wrote past the end of ", composition.signal_in_words(overrun),
                       ", outside its declared shape, ", composition.signals[overrun].type_text(),
                       ", or beyond the lanes of the call; write only lanes begin <= i < end");
  }
  if (changed == no_id) return "";
  return kit::concat("it wrote to ", composition.signal_in_words(changed),
                     ", which it may only read; keep what it computes in a signal of its own");
}

}  // namespace envrack::host
