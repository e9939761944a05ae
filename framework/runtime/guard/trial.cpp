#include "runtime/guard/trial.hpp"

#include <algorithm>
#include <array>
#include <new>

#include "core/error.hpp"
#include "runtime/compose/plugin_vetting.hpp"
#include "runtime/guard/activity.hpp"
#include "runtime/guard/forked_child.hpp"
#include "runtime/guard/isolation.hpp"

namespace envrack::host {
namespace {

using kit::concat;

/// What a trial's child leaves for its parent.
struct TrialLog {
  enum Outcome : std::uint32_t { unfinished, passed, refused, failed };

  std::atomic<std::uint32_t> outcome = unfinished;
  Activity activity;
  std::array<char, 8192> error{};
};

void log_trial(TrialLog& log, const std::function<void()>& work) {
  note_calls_in(log.activity);
  TrialLog::Outcome outcome = TrialLog::passed;
  try {
    work();
  } catch (const std::exception& error) {
    std::string_view(error.what()).copy(log.error.data(), log.error.size() - 1);
    const bool refused = dynamic_cast<const InputError*>(&error) != nullptr;
    outcome = refused ? TrialLog::refused : TrialLog::failed;
  }
  log.outcome = outcome;
  wake_sleeper(log.outcome);
}

/// Says how the child ended, or nothing if it got as far as an outcome.
std::string await_trial(ForkedChild& child, const TrialLog& log, std::chrono::nanoseconds timeout,
                        const std::function<bool()>& cancelled) {
  Watchdog watchdog(timeout);
  for (;;) {
    std::string ending = child.ending();
    child.last_words();
    if (log.outcome != TrialLog::unfinished) return "";
    if (!ending.empty()) return ending;
    if (watchdog.has_expired()) return watchdog.verdict();
    if (cancelled && cancelled()) throw Interrupted("interrupted while a plugin was on trial");
    sleep_while(log.outcome, TrialLog::unfinished, std::chrono::milliseconds(2));
  }
}

}  // namespace

bool is_untried(const Composition& earlier, const Instance& instance) {
  const LoadedComponent& code = *instance.code;
  if (code.info.path.empty()) return false;
  bool rebuilt = false;
  for (const auto& old : earlier.instances) {
    const bool same_build = old->code->library_hash == code.library_hash;
    if (same_build && old->entry.kind == instance.entry.kind &&
        old->entry.type == instance.entry.type &&
        old->parameters.essential == instance.parameters.essential) {
      return false;
    }
    rebuilt = rebuilt || (!same_build && old->code->info.path == code.info.path);
  }
  return rebuilt || !is_shipped(code.info.path);
}

bool may_run_in_copy(const Instance& instance) {
  const bool interpreted = instance.code->info.path.empty() &&
                           (instance.calls().flags & ENVRACK_COMPONENT_CALLER_THREAD) != 0;
  return !interpreted && !instance.is_external();
}

std::optional<TrialFailure> try_in_child(const Composition& composition,
                                         const std::function<void()>& work,
                                         const std::function<bool()>& cancelled) {
  const SharedPages pages(sizeof(TrialLog));
  TrialLog& log = *new (pages.data()) TrialLog;
  ForkedChild child(ForkedChild::Streams::kept, [&] { log_trial(log, work); });
  const std::string ending = await_trial(child, log, composition.contents.guard.timeout, cancelled);
  if (log.outcome == TrialLog::passed) return std::nullopt;
  const bool hung = child.ending().empty();
  child.kill();

  const auto found = std::ranges::find_if(
      composition.instances, [&](const auto& one) { return one.get() == log.activity.instance; });
  const Instance* last = found != composition.instances.end() ? found->get() : nullptr;
  const char* stage = stage_name(log.activity.stage);
  TrialFailure failure{"", last != nullptr ? last->entry.id : "", log.outcome == TrialLog::refused,
                       !ending.empty()};
  if (ending.empty()) {
    log.error.back() = '\0';
    failure.message = log.error.data();
    if (last != nullptr && failure.message.starts_with(last->label())) {
      failure.message.insert(last->label().size(), concat(", in ", stage));
    }
    return failure;
  }
  failure.message = last == nullptr ? "the trial " + ending
                    : log.activity.running
                        ? concat(last->label(), ": it ", ending, " in ", stage)
                        : concat(last->label(), ": the trial ", ending, " just after its ", stage);
  std::string words = child.last_words();
  words.erase(words.find_last_not_of(" \n") + 1);
  if (!words.empty()) failure.message += "\nIt last printed: " + words;
  if (hung) {
    failure.message +=
        "\nIf it is only slow, raise guard.timeout. If it cannot work after a fork, as with OpenMP "
        "or a GPU, set guard.trial to false";
  }
  return failure;
}

void try_call_first(const Seat& seat, Model& model, const Composition* earlier,
                    void (*call)(const Seat&, Model&)) {
  Composition& composition = seat.composition;
  const Instance& instance = seat.instance;
  const bool doubted =
      is_isolated(composition, instance) || (earlier != nullptr && is_untried(*earlier, instance));
  if (!can_fork || !composition.contents.guard.trial || !doubted || !may_run_in_copy(instance))
    return;
  const auto work = [&] {
    composition.options.cancelled = {};
    try {
      call(seat, model);
    } catch (const Error&) {
      return;  // The parent meets the same error, and reports it.
    }
    const InCall marker(instance, Stage::destroy);
    if (model.made && instance.calls().destroy != nullptr) instance.calls().destroy(model.pointer);
  };
  if (const auto failure = try_in_child(composition, work, composition.options.cancelled)) {
    throw Failure(failure->message + "\nThat was a trial in a child process, and changed nothing");
  }
}

}  // namespace envrack::host
