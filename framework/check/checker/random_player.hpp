// Plays a composition at random, and records what its users would see. The manifest's policy is
// asked in every lane, and plays in those with an odd seed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "check/checker/recording.hpp"
#include "runtime/guard/write_watch.hpp"
#include "runtime/rack.hpp"

namespace envrack::host {

/// Tells the supervisor that nothing has hung.
void show_life();

/// A lane whose episode has ended resets on its next step. Derived signals go to buffers with
/// guards at both ends, and a write to a guard throws a Failure. On one thread, so does a write
/// past the end of any signal.
class RandomPlayer {
 public:
  RandomPlayer(const CompositionPtr& composition, std::size_t lanes, std::uint64_t seed = 0,
               std::size_t threads = 1, std::optional<std::uint32_t> vectors = {});

  Rack& rack() { return rack_; }
  /// A seed goes to lane 0, and the next ones to the others.
  void reset(std::optional<std::uint64_t> seed = {});
  /// Another `salt` plays other actions.
  void step(Mask mask = {}, std::uint64_t salt = 0);
  /// `blank` is what every byte of the buffers holds beforehand.
  void observe(unsigned char blank = 0);

  /// Those of the last step, while the rack records them.
  const std::vector<Event>& events() const { return events_; }
  /// For all lanes.
  const void* values(SignalId id) const;
  Digest digest(std::size_t lane) const;
  /// By lane: the present digest, and one for each step.
  std::vector<Recording> play(std::size_t steps);

 private:
  void ask_policy();
  void draw_actions(std::uint64_t salt);
  void step_alone(std::size_t lane, std::uint64_t salt);
  void check_guards() const;

  WriteWatch writes_;
  Rack rack_;
  std::vector<std::vector<unsigned char>> buffers_;  // By signal; empty unless it is derived.
  std::vector<Output> outputs_;
  std::vector<Event> events_;
  std::vector<std::string> chosen_;  // By part of the action: what the policy would do now.
};

}  // namespace envrack::host
