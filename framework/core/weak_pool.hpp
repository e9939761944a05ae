// Lets any thread find the objects of a type that others are using. It keeps none of them alive.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/fork.hpp"

namespace envrack::host {

template <class T>
class WeakPool {
 public:
  using Pointer = std::shared_ptr<const T>;

  /// The oldest first.
  static std::vector<Pointer> find(const std::string& key) {
    std::vector<Pointer> found;  // It outlives the lock, since it may come to be their last owner.
    const std::lock_guard lock(process_mutex());
    for (auto [at, end] = state().members.equal_range(key); at != end; ++at) {
      if (Pointer member = at->second.lock()) found.push_back(std::move(member));
    }
    return found;
  }

  static void add(const std::string& key, const Pointer& member) {
    const std::lock_guard lock(process_mutex());
    auto& [members, sweep_at] = state();
    members.emplace(key, member);
    if (members.size() < sweep_at) return;
    std::erase_if(members, [](const auto& named) { return named.second.expired(); });
    sweep_at = 2 * members.size() + 16;
  }

  /// Adds `made`, and gives the oldest member that is `same`. So threads that have each made one
  /// end up with a single one.
  template <class Same>
  static Pointer share(const std::string& key, const Pointer& made, const Same& same) {
    add(key, made);
    for (const Pointer& member : find(key)) {
      if (member == made || same(*member)) return member;
    }
    return made;
  }

  /// Where the key says all that there is to compare.
  static Pointer share(const std::string& key, const Pointer& made) {
    return share(key, made, [](const T& /*member*/) { return true; });
  }

 private:
  struct State {
    std::multimap<std::string, std::weak_ptr<const T>> members;
    std::size_t sweep_at = 0;
  };

  /// It is never destroyed, since other threads may still compose while the process exits.
  static State& state() {
    static auto* const one = new State();
    return *one;
  }
};

}  // namespace envrack::host
