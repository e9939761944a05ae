// Keeps a rack's one lane in a file, and goes on from it. ext/persist.h has the contract.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "runtime/live/live_step.hpp"
#include "runtime/live/state_file.hpp"

namespace envrack::host {

class Rack;

class Persistence {
 public:
  /// Refuses a rack that cannot be kept, and a file that is in use.
  explicit Persistence(Rack& rack);

  /// Refuses a composition to swap to that could not be kept in the same way.
  void require_fit(const Composition& next) const;

  /// Goes on from the file, if there is one, up to the newest row. Returns whether the lane is then
  /// within an episode. If it throws, the file is as it was.
  bool resume();

  /// These two surround every reset, since the env may move the lane to the newest row.
  void play_missed_rows();
  void finish_reset();

  /// Writes down the staged action, before the step waits for its row.
  void begin_step();
  Attendance attendance() const { return attendance_; }

  /// Writes down the lane as the caller is about to see it.
  void settle();

 private:
  void save(const std::vector<std::string>& action) const;
  void require_same_data(const PersistedState& kept) const;
  void stage_sent_action();
  void play_on_hand(Attendance attendance);
  bool has_later_row() const;
  std::int64_t time() const;

  Rack& rack_;
  std::vector<std::string> tables_;  // The live ones that the env reads or publishes.
  StateFile file_;
  /// An action that an earlier process sent, and whose row has not come yet.
  std::vector<std::string> sent_;
  Attendance attendance_ = Attendance::waits;
  std::optional<std::int64_t> time_before_reset_;
  /// By the clock that also runs while the machine sleeps.
  std::chrono::system_clock::time_point shown_at_;
};

}  // namespace envrack::host
