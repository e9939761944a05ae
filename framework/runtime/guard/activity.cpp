#include "runtime/guard/activity.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "core/files.hpp"
#include "runtime/compose/instance.hpp"

#ifdef _WIN32
#include <io.h>
#include <windows.h>
#else
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <csignal>
#endif

namespace envrack::host {
namespace {

/// If the thread was in a component, names it, saves what a run has played, and gives true. Safe in
/// a signal handler.
bool note_death(const Activity* activity, const char* deed) {
  if (activity == nullptr || !activity->running) return false;
  const Entry& entry = activity->instance->entry;
  const bool isolable = activity->instance->is_watcher() && activity->stage < Stage::migrate;
  for (const char* part :
       {"envrack: error: ", entry.place.c_str(), " (", entry.type.c_str(), ") ", deed, " in ",
        stage_name(activity->stage), isolable ? ". To survive that, list " : ". Check ",
        entry.id.c_str(),
        isolable ? " in the manifest's guard.isolate\n" : " with `envrack check`\n"}) {
    if (write(2, part, static_cast<unsigned>(std::strlen(part))) < 0) break;
  }
  OutputFile::abandon_drafts(true);  // Nothing is written while a component runs.
  return true;
}

thread_local Activity thread_activity;

#ifdef _WIN32

Activity& start_watching_thread() {
  static const LPTOP_LEVEL_EXCEPTION_FILTER earlier =
      SetUnhandledExceptionFilter([](EXCEPTION_POINTERS* crash) -> LONG {
        note_death(&thread_activity, "crashed");
        return earlier != nullptr ? earlier(crash) : EXCEPTION_CONTINUE_SEARCH;
      });
  return thread_activity;
}

#else

constexpr std::array crash_signals{SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
std::array<struct sigaction, crash_signals.size()> earlier_handlers;
// Not a thread_local, whose first use in a thread may allocate.
pthread_key_t activity_key;
pid_t watched_process = 0;  // A plugin may fork, and exit in its child.

void on_crash(int number, siginfo_t* details, void* context) {
  auto* activity = static_cast<Activity*>(pthread_getspecific(activity_key));
  note_death(activity, "crashed");
  // The next handler may abort, which is no second crash.
  if (activity != nullptr) activity->running = false;
  const auto index = std::ranges::find(crash_signals, number) - crash_signals.begin();
  const struct sigaction& earlier = earlier_handlers[static_cast<std::size_t>(index)];
  // Such a handler may deal with the fault, as a JVM's does, and then this one must stay.
  const bool lasts =
      (static_cast<unsigned>(earlier.sa_flags) & (SA_SIGINFO | SA_RESETHAND)) == SA_SIGINFO &&
      earlier.sa_handler != SIG_DFL && earlier.sa_handler != SIG_IGN;
  if (lasts) return earlier.sa_sigaction(number, details, context);
  sigaction(number, &earlier, nullptr);
  // A fault happens again by itself, and so leaves a core file of the right place.
  if (details->si_code <= 0) raise(number);
}

/// Or a plugin's exit(0) would pass for the run's success.
void on_process_exit() {
  const auto* activity = static_cast<const Activity*>(pthread_getspecific(activity_key));
  if (getpid() != watched_process || !note_death(activity, "called exit()")) return;
  std::fflush(stdout);
  _exit(1);
}

bool install_crash_handlers() {
  if (pthread_key_create(&activity_key, nullptr) != 0) return false;
  watched_process = getpid();
  std::atexit(on_process_exit);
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
    if (!installed || pthread_setspecific(activity_key, &thread_activity) != 0 ||
        sigaltstack(nullptr, &present) != 0 || (present.ss_flags & SS_DISABLE) == 0) {
      return;
    }
    // An endless recursion leaves the handler no room on the thread's own stack.
    spare_stack_ =
        mmap(nullptr, spare_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (spare_stack_ == MAP_FAILED) return;
    const stack_t spare{.ss_sp = spare_stack_, .ss_flags = 0, .ss_size = spare_bytes};
    sigaltstack(&spare, nullptr);
  }
  WatchedThread(const WatchedThread&) = delete;
  WatchedThread& operator=(const WatchedThread&) = delete;
  ~WatchedThread() {
    stack_t present{};
    const stack_t none{.ss_sp = nullptr, .ss_flags = SS_DISABLE, .ss_size = 0};
    if (spare_stack_ == MAP_FAILED) return;
    if (sigaltstack(nullptr, &present) == 0 && present.ss_sp == spare_stack_)
      sigaltstack(&none, nullptr);
    munmap(spare_stack_, spare_bytes);
  }

 private:
  static constexpr std::size_t spare_bytes = std::size_t{128} << 10U;
  void* spare_stack_ = MAP_FAILED;
};

Activity& start_watching_thread() {
  thread_local const WatchedThread thread;
  return thread_activity;
}

#endif

}  // namespace

const char* stage_name(Stage stage) {
  constexpr std::array names{"`create`",   "`ready`", "`destroy`", "`reset`",
                             "`validate`", "`act`",   "`advance`", "`step`",
                             "`observe`",  "`idle`",  "`migrate`", "an extension"};
  return names[std::min(static_cast<std::size_t>(stage), names.size() - 1)];
}

void note_calls_in(Activity& activity) { InCall::current = &activity; }

Activity& InCall::watch_thread() { return *(current = &start_watching_thread()); }

}  // namespace envrack::host
