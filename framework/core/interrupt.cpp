#include "core/interrupt.hpp"

#include <atomic>
#include <csignal>
#include <cstdlib>

#include "core/error.hpp"
#include "core/files.hpp"

namespace envrack::host {
namespace {

std::atomic<bool> stop_wanted = false;

void on_signal([[maybe_unused]] int number) {
#ifdef _WIN32
  std::signal(number, on_signal);
#endif
  if (!stop_wanted.exchange(true)) return;
  OutputFile::abandon_drafts(false);
  std::_Exit(1);
}

}  // namespace

void catch_signals() {
#ifdef _WIN32
  for (const int number : {SIGINT, SIGTERM}) std::signal(number, on_signal);
#else
  struct sigaction action {};
  action.sa_handler = on_signal;
  for (const int number : {SIGINT, SIGTERM}) sigaction(number, &action, nullptr);
  // Under nohup it stays ignored.
  if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) sigaction(SIGHUP, &action, nullptr);
  for (const int number : {SIGPIPE, SIGXFSZ}) std::signal(number, SIG_IGN);
#endif
}

bool interrupted() { return stop_wanted; }

void throw_if_interrupted() {
  if (stop_wanted) throw Interrupted("interrupted");
}

}  // namespace envrack::host
