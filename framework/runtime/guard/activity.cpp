#include "runtime/guard/activity.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>

#include "core/files.hpp"
#include "runtime/instance.hpp"

#ifdef _WIN32
#include <io.h>
#include <windows.h>
#else
#include <pthread.h>
#include <unistd.h>

#include <csignal>
#endif

namespace envrack::host {
namespace {

/// Names the component, and saves what a run has played. Safe in a signal handler.
void note_crash(const Activity* activity) {
  if (activity == nullptr || !activity->running) return;
  const Entry& entry = activity->instance->entry;
  const char* advice = activity->instance->is_watcher()
                           ? ". To survive that, list it in the manifest's guard.isolate\n"
                           : ". `envrack check` may find the fault\n";
  for (const char* part : {"envrack: error: ", entry.place.c_str(), " (", entry.type.c_str(),
                           ") crashed in ", stage_name(activity->stage), advice}) {
    if (write(2, part, static_cast<unsigned>(std::strlen(part))) < 0) break;
  }
  OutputFile::abandon_drafts(true);  // Nothing is written while a component runs.
}

#ifdef _WIN32

thread_local Activity thread_activity;

Activity& start_watching_thread() {
  static const LPTOP_LEVEL_EXCEPTION_FILTER earlier =
      SetUnhandledExceptionFilter([](EXCEPTION_POINTERS* crash) -> LONG {
        note_crash(&thread_activity);
        return earlier != nullptr ? earlier(crash) : EXCEPTION_CONTINUE_SEARCH;
      });
  return thread_activity;
}

#else

constexpr std::array crash_signals{SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
std::array<struct sigaction, crash_signals.size()> earlier_handlers;
// Not a thread_local, whose first use in a thread may allocate.
pthread_key_t activity_key;

void on_crash(int number, siginfo_t* details, void* context) {
  auto* activity = static_cast<Activity*>(pthread_getspecific(activity_key));
  note_crash(activity);
  // The next handler may abort, which is no second crash.
  if (activity != nullptr) activity->running = false;
  const auto index = std::ranges::find(crash_signals, number) - crash_signals.begin();
  const struct sigaction& earlier = earlier_handlers[static_cast<std::size_t>(index)];
  if ((earlier.sa_flags & SA_SIGINFO) != 0) return earlier.sa_sigaction(number, details, context);
  sigaction(number, &earlier, nullptr);
  // A fault happens again by itself, and so leaves a core file of the right place.
  if (details->si_code <= 0) raise(number);
}

bool install_crash_handlers() {
  if (pthread_key_create(&activity_key, nullptr) != 0) return false;
  struct sigaction action {};
  action.sa_sigaction = on_crash;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  for (std::size_t i = 0; i < crash_signals.size(); ++i) {
    sigaction(crash_signals[i], &action, &earlier_handlers[i]);
  }
  return true;
}

class WatchedThread {
 public:
  WatchedThread() {
    static const bool installed = install_crash_handlers();
    stack_t present{};
    if (!installed || pthread_setspecific(activity_key, &activity) != 0 ||
        sigaltstack(nullptr, &present) != 0 || (present.ss_flags & SS_DISABLE) == 0) {
      return;
    }
    // An endless recursion leaves the handler no room on the thread's own stack.
    spare_stack_ = std::make_unique_for_overwrite<char[]>(spare_bytes);
    const stack_t spare{.ss_sp = spare_stack_.get(), .ss_flags = 0, .ss_size = spare_bytes};
    sigaltstack(&spare, nullptr);
  }
  WatchedThread(const WatchedThread&) = delete;
  WatchedThread& operator=(const WatchedThread&) = delete;
  ~WatchedThread() {
    stack_t present{};
    const stack_t none{.ss_sp = nullptr, .ss_flags = SS_DISABLE, .ss_size = 0};
    if (spare_stack_ && sigaltstack(nullptr, &present) == 0 &&
        present.ss_sp == spare_stack_.get()) {
      sigaltstack(&none, nullptr);
    }
  }

  Activity activity;

 private:
  static constexpr std::size_t spare_bytes = std::size_t{128} << 10U;
  std::unique_ptr<char[]> spare_stack_;
};

Activity& start_watching_thread() {
  thread_local WatchedThread thread;
  return thread.activity;
}

#endif

}  // namespace

const char* stage_name(Stage stage) {
  constexpr std::array names{"`create`",   "`ready`", "`destroy`", "`reset`",
                             "`validate`", "`act`",   "`advance`", "`step`",
                             "`observe`",  "`idle`",  "`migrate`", "an extension"};
  return names[std::min(static_cast<std::size_t>(stage), names.size() - 1)];
}

void note_calls_in(Activity& activity) { InCall::current_ = &activity; }

Activity& InCall::watch_thread() { return *(current_ = &start_watching_thread()); }

}  // namespace envrack::host
