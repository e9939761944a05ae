// Asks the manifest's policy for the next action. ext/policy.h has the contract.
#include <algorithm>

#include <envrack/kit/time.hpp>

#include "core/error.hpp"
#include "runtime/rack.hpp"
#include "runtime/step/pipeline.hpp"
#include "runtime/step/runs.hpp"

namespace envrack::host {
namespace {

using kit::concat;

class PolicyTurn {
 public:
  PolicyTurn(LaneStore& store, Worker& worker)
      : store_(store),
        worker_(worker),
        policy_(store.composition().plan.policy),
        calls_(store.composition().policy()->calls()),
        mark_(store.column<std::int64_t>(policy_.mark)),
        step_(store.column<std::int64_t>(own::step)) {}

  void play(Range tile) {
    for (const SignalId id : store_.composition().actions) {
      store_.copy(id, store_.column(id), store_.staged(id), tile);
    }
    const auto play_run = [this](Range run) {
      if (calls_.reset == nullptr && policy_.backups.empty()) return act(run);
      reset_fresh(run);
      policy_.keeps_answers ? act_once(run) : act_from_backup(run);
    };
    split_by_status(store_, tile, {}, play_run, skip);
  }

 private:
  bool was_asked(std::size_t lane) const { return mark_[lane] == step_[lane] + 1; }

  void mark(Range run) {
    for (std::size_t lane = run.begin; lane < run.end; ++lane) mark_[lane] = step_[lane] + 1;
  }

  void act(Range run) {
    worker_.play(store_, policy_.instance, store_.addresses(), {&run, 1}, Stage::act, calls_.act);
  }

  void reset_fresh(Range run) {
    for_each_run(
        run, [this](std::size_t lane) { return mark_[lane] == 0; },
        [this](Range fresh) {
          Pipeline(store_, worker_).reset_instance(policy_.instance, {&fresh, 1});
        });
  }

  void act_from_backup(Range run) {
    const auto put_back = [this](Range again) {
      for (const auto& [state, copy] : policy_.backups) {
        store_.copy(state, store_.column(copy), store_.column(state), again);
      }
    };
    for_each_run(
        run, [this](std::size_t lane) { return was_asked(lane); }, put_back);
    for (const auto& [state, copy] : policy_.backups) {
      store_.copy(state, store_.column(state), store_.column(copy), run);
    }
    mark(run);
    act(run);
  }

  void act_once(Range run) {
    const auto answer = [this](Range first) {
      act(first);
      mark(first);
      for (const auto& [action, copy] : policy_.backups) {
        store_.copy(action, store_.staged(action), store_.column(copy), first);
      }
    };
    for_each_run(
        run, [this](std::size_t lane) { return !was_asked(lane); }, answer);
    for (const auto& [action, copy] : policy_.backups) {
      store_.copy(action, store_.column(copy), store_.staged(action), run);
    }
  }

  LaneStore& store_;
  Worker& worker_;
  const Plan::PolicyDuties& policy_;
  const envrack_component& calls_;
  std::int64_t* mark_;
  const std::int64_t* step_;
};

}  // namespace

void Rack::ask_policy(Observed observed) {
  check_call({});
  if (composition().policy() == nullptr) {
    throw InputError(R"(policy: the manifest has none; add "policy": {"type": ...})");
  }
  require_started({}, true);
  takes_turns() ? turns_.ask_policy() : play_policy(observed);
  tell_of_cold_policy();
}

void Rack::play_policy(Observed observed) {
  if (composition().policy() == nullptr) {
    culprit_ = no_id;
    throw Failure("the policy has failed and given way, and there was none before it");
  }
  const Instance& policy = *composition().policy();
  const bool on_any_thread = (policy.calls().flags & ENVRACK_COMPONENT_CALLER_THREAD) == 0;
  const auto play_tile = [&](Worker& worker, Range tile) {
    for (const InstanceId id : composition().plan.policy.observers) {
      if (observed == Observed::in_place && std::ranges::count(store_->current.observers, id) > 0)
        continue;
      Pipeline(*store_, worker).observe_into(id, nullptr, tile);
    }
    if (on_any_thread) PolicyTurn(*store_, worker).play(tile);
  };
  on_tiles(std::ref(play_tile));
  const auto finish = [&](Worker& worker) {
    if (!on_any_thread) PolicyTurn(*store_, worker).play({0, lanes()});
    validate_actions({});
  };
  try {
    on_caller(std::ref(finish));
  } catch (const ActionError& refusal) {
    culprit_ = composition().plan.policy.instance;
    throw InputError(concat(policy.label(), ": its action is refused: ", refusal.what()));
  }
}

void Rack::tell_of_cold_policy() {
  const Instance& policy = *composition().policy();
  if (told_of_cold_policy_ || policy.warm_time == INT64_MIN) return;
  const SignalId clock = composition().plan.policy.clock;
  if (clock == no_id) return;
  const auto* time = column<std::int64_t>(clock);
  const std::int64_t earliest = *std::min_element(time, time + lanes());
  if (earliest >= policy.warm_time) return;
  told_of_cold_policy_ = true;
  const char* never = composition().live ? "the data is still too short" : "the data is too short";
  notify(concat(policy.label(), ": it is played at ", kit::format_time(earliest), ", but ",
                policy.warm_time == INT64_MAX ? concat(never, " for the history that it needs")
                                              : "has the history that it needs only from " +
                                                    kit::format_time(policy.warm_time),
                ". Episodes do not wait for a policy; start them later, or shorten what it needs"));
}

}  // namespace envrack::host
