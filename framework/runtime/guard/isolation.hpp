// Runs one feature or reward in a process of its own. That process gets copies of the signals, and
// only the component's own come back, for the lanes of a call that succeeded.
#pragma once

#include <memory>
#include <span>

#include "runtime/guard/activity.hpp"
#include "runtime/step/lane_store.hpp"

namespace envrack::host {

/// Whether the manifest's guard asks for it.
bool is_isolated(const Composition& composition, const Instance& instance);
/// Refuses an id that names nothing, and a component that cannot be isolated.
void check_isolation(const Composition& composition, const Composition* earlier);

class Isolation {
 public:
  /// The composition must outlive it.
  Isolation(const Composition& composition, InstanceId id, std::size_t lanes, std::size_t workers);
  Isolation(const Isolation&) = delete;
  Isolation& operator=(const Isolation&) = delete;
  ~Isolation();

  /// Starts a new process if the last one failed, or is another's. No call may be under way.
  void revive();

  /// Plays a stage on each run, as if it were called here with `lanes`. Workers may call at once.
  envrack_status call(std::size_t worker, Stage stage, envrack_stage function, Runs runs,
                      const envrack_lanes& lanes);

 private:
  class Process;

  void copy_in(Runs runs, const envrack_lanes& lanes) const;
  void copy_back(Stage stage, Runs runs, const envrack_lanes& lanes) const;
  void deliver_mail(std::size_t worker, envrack_status status, const envrack_lanes& lanes) const;
  std::string cause_of_crash() const;

  const Composition& composition_;
  InstanceId id_;
  std::size_t lanes_;
  std::size_t workers_;
  std::unique_ptr<Process> process_;
};

}  // namespace envrack::host
