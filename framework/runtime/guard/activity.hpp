// Which component a thread is in, so that a crash or a hang can be given a name.
#pragma once

#include <cstdint>

namespace envrack::host {

struct Instance;

enum class Stage : std::uint8_t {
  create,
  ready,
  destroy,
  reset,
  validate,
  act,
  advance,
  step,
  observe,
  idle,
  migrate,
  extension
};

/// "`step`". Any number gives some name, since it may come from a process that ran wild.
const char* stage_name(Stage stage);

struct Activity {
  const Instance* instance = nullptr;  // The one that was called last.
  Stage stage = Stage::create;
  bool running = false;
};

/// From now on this thread's calls are noted in `activity`, which another process may watch.
void note_calls_in(Activity& activity);

/// Marks this thread as being in a component, for as long as it lives. If the process crashes
/// meanwhile, a line on standard error names the component, and the crash then takes its course.
class InCall {
 public:
  InCall(const Instance& instance, Stage stage)
      : activity_(current != nullptr ? *current : watch_thread()), outer_(activity_) {
    activity_ = {&instance, stage, true};
  }
  InCall(const InCall&) = delete;
  InCall& operator=(const InCall&) = delete;
  ~InCall() {
    activity_.running = false;
    if (outer_.running) activity_ = outer_;
  }

 private:
  friend void note_calls_in(Activity& activity);
  static Activity& watch_thread();

  static inline thread_local Activity* current = nullptr;
  Activity& activity_;
  Activity outer_;
};

}  // namespace envrack::host
