#include "runtime/guard/shared_calls.hpp"

namespace envrack::host {
namespace {

std::size_t rounded_up(std::size_t bytes, std::size_t unit) {
  return (bytes + unit - 1) / unit * unit;
}

}  // namespace

SharedCalls::SharedCalls(const Composition& composition, InstanceId id, std::size_t lanes,
                         std::size_t workers)
    : signals_(composition.signals.size()),
      workers_(workers),
      pages_(lay_out(composition, id, lanes)) {}

std::size_t SharedCalls::lay_out(const Composition& composition, InstanceId id, std::size_t lanes) {
  worker_area_bytes_ =
      rounded_up(sizeof(Channel) + (lanes / 2 + 1) * sizeof(Range), page_) + mail_limit;
  places_.resize(2 * signals_);
  std::vector<std::size_t> shared{own::seed, own::episode, own::step};
  for (const Port& port : composition.instances[id]->ports) shared.push_back(place_of(port));
  std::size_t next = worker_area(workers_);
  for (const std::size_t place : shared) {
    const SignalInfo& signal = composition.signals[place % signals_];
    if (places_[place].end != 0) continue;
    // A column is aligned as in the rack, and ends as near to the next page as that allows.
    const std::size_t bytes = rounded_up(signal.bytes * lanes, 64);
    const std::size_t end = next + rounded_up(bytes, page_);
    const bool is_own = signal.owner == id && signal.view_of == no_id;
    places_[place] = {end - bytes, end, is_own || place >= signals_};
    next = end + page_;
  }
  return next;
}

void SharedCalls::protect() const {
  for (const Place& place : places_) {
    if (place.end == 0) continue;
    // The rack pads its columns, so reading a little past one is harmless there too.
    pages_.forbid_writes(place.writable ? place.end : place.offset / page_ * page_,
                         place.end + page_);
  }
}

SignalId SharedCalls::faulty_signal() const {
  const auto offset =
      reinterpret_cast<std::uintptr_t>(fault()) - reinterpret_cast<std::uintptr_t>(pages_.data());
  for (SignalId id = 0; id < places_.size(); ++id) {
    const Place& place = places_[id];
    if (place.end != 0 && offset >= place.offset && offset < place.end + page_)
      return id % signals_;
  }
  return no_id;
}

}  // namespace envrack::host
