// The memory through which a rack calls an isolated component. The child can write to some of it,
// so the parent believes nothing that it finds there.
#pragma once

#include <atomic>
#include <cstdint>
#include <vector>

#include "runtime/guard/forked_child.hpp"
#include "runtime/step/lane_store.hpp"

namespace envrack::host {

/// What the component asked of the host during a call. Two texts follow, each with its zero.
struct MessageHead {
  enum class Kind : std::uint32_t { event, notice, failure };

  Kind kind;
  std::uint32_t lane;
  std::uint32_t name_bytes;
  std::uint32_t text_bytes;
};

/// Between one worker of the rack and one thread of the child.
struct alignas(128) Channel {
  std::atomic<std::uint32_t> asked;     // Counts calls.
  std::atomic<std::uint32_t> answered;  // Equals `asked` when the call is over.
  std::atomic<bool> caller_sleeps;

  envrack_stage function;
  int core;  // Where to run, or -1 for anywhere.
  std::uint32_t pass;
  std::uint32_t vectors;
  std::uint32_t recording;
  std::size_t run_count;

  envrack_status status;
  std::size_t mail_bytes;
};

class SharedCalls {
 public:
  static constexpr std::size_t mail_limit = std::size_t{64} << 20U;

  SharedCalls(const Composition& composition, InstanceId id, std::size_t lanes,
              std::size_t workers);

  const SharedPages& pages() const { return pages_; }
  std::size_t workers() const { return workers_; }
  Channel& channel(std::size_t worker) const { return *at<Channel>(worker_area(worker)); }
  Range* runs(std::size_t worker) const { return at<Range>(worker_area(worker) + sizeof(Channel)); }
  char* mail(std::size_t worker) const { return at<char>(worker_area(worker + 1) - mail_limit); }
  /// The address that the child could not reach, if that is how it crashed.
  const void*& fault() const { return *at<const void*>(0); }

  /// A copy of one of the component's signals, of one that it reads, or of the lanes' seed, episode
  /// or step.
  template <class T = std::byte>
  T* column(SignalId id) const {
    return at<T>(places_[id].offset);
  }
  /// A policy writes the next action apart from the last one, which it may be reading.
  std::byte* column(const Port& port) const {
    return at<std::byte>(places_[place_of(port)].offset);
  }
  bool is_writable(SignalId id) const {
    return places_[id].writable || places_[signals_ + id].writable;
  }
  /// In the child: forbids writing to the signals of others, and to the page after each signal.
  void protect() const;
  /// The signal in or just after which `fault()` lies, or no_id.
  SignalId faulty_signal() const;

 private:
  struct Place {
    std::size_t offset = 0;
    std::size_t end = 0;  // Of its last page. 0 for a signal that is not shared.
    bool writable = false;
  };

  /// Returns the size of it all.
  std::size_t lay_out(const Composition& composition, InstanceId id, std::size_t lanes);
  std::size_t worker_area(std::size_t worker) const { return page_ + worker * worker_area_bytes_; }
  template <class T>
  T* at(std::size_t offset) const {
    return static_cast<T*>(static_cast<void*>(pages_.data() + offset));
  }

  std::size_t place_of(const Port& port) const {
    return port.signal + (port.access == ENVRACK_EDIT ? signals_ : 0);
  }

  std::size_t page_ = SharedPages::page_size();
  std::size_t signals_;
  std::size_t workers_;
  std::size_t worker_area_bytes_ = 0;  // A channel, its runs and its mail.
  std::vector<Place> places_;          // By signal, and then again for those that are edited.
  SharedPages pages_;
};

/// The child's side: answers calls until it is killed.
void serve_calls(const SharedCalls& shared, const Instance& instance);

}  // namespace envrack::host
