#include "runtime/guard/isolation.hpp"

#include <algorithm>
#include <cstring>
#include <mutex>
#include <thread>

#include "core/error.hpp"
#include "runtime/guard/shared_calls.hpp"

#ifdef __linux__
#include <sched.h>
#endif

namespace envrack::host {
namespace {

using kit::concat;
using namespace std::chrono_literals;

int present_core() {
#ifdef __linux__
  return sched_getcpu();
#else
  return -1;
#endif
}

void copy_runs(void* to, const void* from, std::size_t lane_bytes, Runs runs) {
  for (const Range run : runs) {
    std::memcpy(static_cast<std::byte*>(to) + run.begin * lane_bytes,
                static_cast<const std::byte*>(from) + run.begin * lane_bytes,
                (run.end - run.begin) * lane_bytes);
  }
}

/// Null if it can be isolated.
const char* obstacle_to_isolation(const Instance& instance) {
  if (!instance.is_watcher()) return "only features and rewards can be, and the policy";
  if (!can_fork) return "that needs Linux";
  if (instance.is_external()) return "it acts on the world outside";
  if (instance.code->info.path.empty()) return "it is not from a library, but from this process";
  if (!instance.keeps_objects()) return nullptr;
  return "it keeps lane objects, which would be lost with its process";
}

/// Such an id is no typo, and a later swap may bring it back.
bool was_swapped_out(const Composition& composition, const Composition* earlier,
                     const std::string& id) {
  if (earlier != nullptr) return std::ranges::count(earlier->contents.guard.isolate, id) > 0;
  Manifest unswapped = composition.manifest;
  unswapped.swaps.clear();
  return std::ranges::count(unswapped.entries(), id, &Entry::id) > 0;
}

}  // namespace

bool is_isolated(const Composition& composition, const Instance& instance) {
  const std::string& id = instance.entry.id;
  const bool from_library = !instance.code->info.path.empty();
  return std::ranges::any_of(composition.contents.guard.isolate, [&](const std::string& asked) {
    return id == asked || (from_library && id.starts_with(asked + "."));
  });
}

void check_isolation(const Composition& composition, const Composition* earlier) {
  std::vector<std::string> ids{"features", "reward", "policy"};
  for (const auto& instance : composition.instances) {
    if (instance->is_watcher() && !instance->is_policy()) ids.push_back(instance->entry.id);
    const char* obstacle =
        is_isolated(composition, *instance) ? obstacle_to_isolation(*instance) : nullptr;
    if (obstacle == nullptr) continue;
    throw InputError(concat("guard.isolate: ", instance->label(), " cannot be isolated, since ",
                            obstacle, "; name the others one by one"));
  }
  for (const std::string& asked : composition.contents.guard.isolate) {
    if (std::ranges::count(ids, asked) > 0 || was_swapped_out(composition, earlier, asked))
      continue;
    throw InputError("guard.isolate: " + kit::unknown_name("id", asked, ids));
  }
}

class Isolation::Process {
 public:
  Process(const Composition& composition, InstanceId id, std::size_t lanes, std::size_t workers)
      : shared(composition, id, lanes, workers),
        child_(ForkedChild::Streams::shared,
               [&] { serve_calls(shared, *composition.instances[id]); }),
        timeout_(composition.contents.guard.timeout),
        callers_(workers) {
    shared.pages().stop_sharing();
  }

  bool is_usable() const { return child_.is_ours() && fate_.empty(); }
  /// Why it ended.
  std::string fate() {
    const std::lock_guard lock(mutex_);
    return fate_;
  }

  /// Sends the call that the channel holds. Any status but ENVRACK_OK means that the child is gone.
  envrack_status ask(std::size_t worker, const envrack_lanes& lanes) {
    Channel& channel = shared.channel(worker);
    Caller& caller = callers_[worker];
    // A long call gains nothing from the caller's core, and two of them might have to share it.
    channel.core = caller.was_quick ? present_core() : -1;
    const std::uint32_t call = ++caller.calls;
    channel.asked = call;
    wake_sleeper(channel.asked);
    const auto patience = std::chrono::steady_clock::now() + 500us;
    do {
      caller.was_quick = channel.answered == call;
      if (caller.was_quick) return ENVRACK_OK;
      std::this_thread::yield();
    } while (std::chrono::steady_clock::now() < patience);
    channel.caller_sleeps = true;
    const envrack_status status = sleep_until_answer(channel, call, lanes);
    channel.caller_sleeps = false;
    return status;
  }

  const SharedCalls shared;

 private:
  struct alignas(64) Caller {
    std::uint32_t calls = 0;
    bool was_quick = true;
  };

  envrack_status sleep_until_answer(const Channel& channel, std::uint32_t call,
                                    const envrack_lanes& lanes) {
    Watchdog watchdog(timeout_);
    for (std::uint32_t seen = channel.answered; seen != call; seen = channel.answered) {
      // A step that is merely under way at Ctrl-C ends as usual.
      const bool cancelled = watchdog.waited() > 1s && lanes.cancelled(&lanes) != 0;
      if (has_ended(watchdog, cancelled)) return cancelled_ ? ENVRACK_CANCELLED : ENVRACK_FAILED;
      sleep_while(channel.answered, seen, 10ms);
    }
    return ENVRACK_OK;
  }

  bool has_ended(Watchdog& watchdog, bool cancelled) {
    const std::lock_guard lock(mutex_);
    if (fate_.empty()) fate_ = child_.ending();
    if (fate_.empty() && (cancelled || watchdog.has_expired())) {
      fate_ = cancelled ? "was interrupted" : watchdog.verdict();
      cancelled_ = cancelled;
      child_.kill();
    }
    return !fate_.empty();
  }

  ForkedChild child_;
  std::chrono::nanoseconds timeout_;
  std::vector<Caller> callers_;
  std::mutex mutex_;
  std::string fate_;
  std::atomic<bool> cancelled_ = false;
};

Isolation::Isolation(const Composition& composition, InstanceId id, std::size_t lanes,
                     std::size_t workers)
    : composition_(composition), id_(id), lanes_(lanes), workers_(workers) {
  revive();
}

Isolation::~Isolation() = default;

void Isolation::revive() {
  if (process_ && process_->is_usable()) return;
  process_ = std::make_unique<Process>(composition_, id_, lanes_, workers_);
}

envrack_status Isolation::call(std::size_t worker, Stage stage, envrack_stage function, Runs runs,
                               const envrack_lanes& lanes) {
  const SharedCalls& shared = process_->shared;
  copy_in(runs, lanes);
  std::ranges::copy(runs, shared.runs(worker));
  Channel& channel = shared.channel(worker);
  channel.function = function;
  channel.pass = lanes.pass;
  channel.vectors = lanes.vectors;
  channel.recording = lanes.recording;
  channel.run_count = runs.size();
  if (const envrack_status lost = process_->ask(worker, lanes); lost != ENVRACK_OK) {
    const std::string why = concat("it ", process_->fate(), " in ", stage_name(stage),
                                   cause_of_crash(), ". Its process has ended");
    return lanes.fail(&lanes, lost, ENVRACK_NO_LANE, why.c_str());
  }
  const envrack_status status = channel.status;
  deliver_mail(worker, status, lanes);
  if (status == ENVRACK_OK) copy_back(stage, runs, lanes);
  return status;
}

void Isolation::copy_in(Runs runs, const envrack_lanes& lanes) const {
  const SharedCalls& shared = process_->shared;
  copy_runs(shared.column(own::seed), lanes.seed, sizeof *lanes.seed, runs);
  copy_runs(shared.column(own::episode), lanes.episode, sizeof *lanes.episode, runs);
  copy_runs(shared.column(own::step), lanes.step, sizeof *lanes.step, runs);
  const std::vector<Port>& ports = composition_.instances[id_]->ports;
  for (std::size_t handle = 0; handle < ports.size(); ++handle) {
    const SignalInfo& signal = composition_.signals[ports[handle].signal];
    if (ports[handle].declared && signal.has(ENVRACK_SIGNAL_DERIVED)) continue;
    copy_runs(shared.column(ports[handle]), lanes.columns[handle], signal.bytes, runs);
  }
}

void Isolation::copy_back(Stage stage, Runs runs, const envrack_lanes& lanes) const {
  const std::vector<Port>& ports = composition_.instances[id_]->ports;
  for (std::size_t handle = 0; handle < ports.size() && stage != Stage::validate; ++handle) {
    const SignalInfo& signal = composition_.signals[ports[handle].signal];
    const bool writes = ports[handle].declared || ports[handle].access == ENVRACK_EDIT;
    if (!writes || signal.has(ENVRACK_SIGNAL_DERIVED) != (stage == Stage::observe)) continue;
    copy_runs(lanes.columns[handle], process_->shared.column(ports[handle]), signal.bytes, runs);
  }
}

void Isolation::deliver_mail(std::size_t worker, envrack_status status,
                             const envrack_lanes& lanes) const {
  const SharedCalls& shared = process_->shared;
  std::string_view mail(shared.mail(worker),
                        std::min(shared.channel(worker).mail_bytes, SharedCalls::mail_limit));
  const auto take = [&](std::size_t bytes) {
    std::string text(mail.substr(0, bytes));
    mail.remove_prefix(text.size());
    return text;
  };
  while (mail.size() >= sizeof(MessageHead)) {
    MessageHead head{};
    std::memcpy(&head, take(sizeof head).data(), sizeof head);
    const std::string name = take(head.name_bytes);
    const std::string text = take(head.text_bytes);
    if (head.kind == MessageHead::Kind::event) {
      lanes.emit(&lanes, head.lane, name.c_str(), text.c_str());
    } else if (head.kind == MessageHead::Kind::notice) {
      lanes.notice(&lanes, text.c_str());
    } else {
      lanes.fail(&lanes, status, head.lane, text.c_str());
    }
  }
}

std::string Isolation::cause_of_crash() const {
  const SignalId id = process_->shared.faulty_signal();
  if (id == no_id) return "";
  const std::string& name = composition_.signals[id].name;
  return process_->shared.is_writable(id)
             ? concat(", by writing past the end of '", name, "'")
             : concat(", by writing to '", name, "', which it may only read");
}

}  // namespace envrack::host
