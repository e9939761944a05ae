#include "runtime/live/live_step.hpp"

#include <algorithm>
#include <chrono>
#include <set>
#include <thread>

#include <envrack/kit/time.hpp>

#include "core/error.hpp"
#include "runtime/compose/composer.hpp"
#include "runtime/live/feed.hpp"
#include "runtime/step/pipeline.hpp"
#include "runtime/step/runs.hpp"

namespace envrack::host {
namespace {

using kit::concat;

constexpr std::int64_t no_time = INT64_MIN;

std::int64_t newest_time(const SharedTable& table) {
  const envrack_table& view = table.view();
  return view.rows > 0 && view.known_at != nullptr ? view.known_at[view.rows - 1] : no_time;
}

bool env_can_pass(const Composition& composition, std::int64_t time) {
  const Instance& env = composition.env();
  for (const auto* tables : {&env.tables_read, &env.tables}) {
    for (const auto& [name, table] : *tables) {
      if (is_open(*table) && newest_time(*table) <= time) return false;
    }
  }
  return true;
}

/// The live source that holds the env back most, and the table by which it does so.
struct Leader {
  std::shared_ptr<const Instance> source;
  std::string table;
};

Leader leader_of(const Composition& composition) {
  std::set<std::string> needed;
  for (const auto& [name, table] : composition.env().tables_read) needed.insert(name);
  Leader leader;
  std::int64_t earliest = INT64_MAX;
  // Backwards, since the env may read a live table through other sources.
  for (auto at = composition.instances.rbegin(); at != composition.instances.rend(); ++at) {
    for (const auto& [name, published] : (*at)->tables) {
      if (!needed.contains(name)) continue;
      for (const auto& [read, table] : (*at)->tables_read) needed.insert(read);
      const SharedTable& table = *composition.tables.at(name);
      if (!(*at)->feed || !is_open(table) || newest_time(table) >= earliest ||
          composition.options.replaced_tables.contains(name)) {
        continue;
      }
      earliest = newest_time(table);
      leader = {*at, name};
    }
  }
  return leader;
}

std::string wiring_of(const Composition& composition, const Instance& instance) {
  std::string text;
  for (const Port& port : instance.ports) {
    const SignalInfo& signal = composition.signals[port.signal];
    // A component may keep a signal over resets only for as long as its table is open.
    const std::uint32_t flags = signal.flags & ~std::uint32_t{ENVRACK_SIGNAL_KEPT};
    text += concat(port.signal, " ", signal.name, " ", signal.type_text(), " ", flags, ";");
  }
  return text;
}

void rebuild(LaneStore& store, const Feed::Tables& grown, const Listeners& listeners) {
  const CompositionPtr before = store.shared_composition();
  CompositionPtr after;
  try {
    after = Composer::compose_grown(*before, grown);
  } catch (const InputError& error) {
    throw Failure(concat("new rows cannot be taken up: ", error.what()));
  }
  for (InstanceId id = 0; id < before->instances.size(); ++id) {
    const Instance& was = *before->instances[id];
    if (wiring_of(*before, was) == wiring_of(*after, *after->instances.at(id))) continue;
    throw Failure(was.label() +
                  ": its signals change with new rows, so it cannot run on live data");
  }
  store.rebind(after);
  const std::vector<std::string> known = before->notices();
  for (const std::string& notice : after->notices()) {
    if (listeners.notice && std::ranges::find(known, notice) == known.end())
      listeners.notice(notice);
  }
}

/// Asks the leader for rows, and then the other sources for theirs up to the same moment. Returns
/// whether the leader had any.
bool take_up_rows(LaneStore& store, const Leader& leader, std::int64_t time, std::int64_t timeout,
                  const Listeners& listeners) {
  const Composition& composition = store.composition();
  Feed::Tables grown;
  if (leader.source) {
    grown = leader.source->feed->grow(*leader.source, composition, time, timeout, listeners);
    if (grown.empty() && timeout > 0) return false;
    time =
        newest_time(*(grown.contains(leader.table) ? grown : composition.tables).at(leader.table));
  }
  const bool led = !grown.empty();
  for (const auto& source : composition.instances) {
    if (!source->feed || source == leader.source) continue;
    grown.merge(source->feed->grow(*source, composition, time, 0, listeners));
  }
  if (!grown.empty()) rebuild(store, grown, listeners);
  return led;
}

class LiveStep {
 public:
  LiveStep(LaneStore& store, Worker& worker, const Listeners& listeners)
      : store_(store), worker_(worker), listeners_(listeners) {}

  void move(const std::vector<Range>& running, Attendance attendance) {
    for (const Range run : running) pipeline().begin_step(run);
    std::vector<Range> passing = running;
    for (std::uint32_t pass = 0; pass < store_.composition().passes && !passing.empty(); ++pass) {
      if (pass > 0 && !goes_on(passing, attendance)) break;
      worker_.set_pass(pass);
      for (const Range run : passing) {
        attendance == Attendance::unattended ? act_unattended(run) : pipeline().begin_pass(run);
      }
      wait(passing);
      passing = still_playing(passing);
      std::vector<Range> pending;
      for (const Range run : passing) {
        pipeline().finish_pass(run);
        for_each_run(
            run, [&](std::size_t lane) { return pipeline().is_pending(lane); },
            [&](Range again) { pending.push_back(again); });
      }
      passing = pending;
    }
    worker_.set_pass(0);
    for (const Range run : running) pipeline().refresh_movers(run);
  }

  void idle(const std::vector<Range>& lanes) {
    for (InstanceId id = 0; id < store_.composition().instances.size(); ++id) idle(id, lanes);
  }

 private:
  /// Made afresh each time, since it refers to the composition.
  Pipeline pipeline() { return {store_, worker_}; }

  std::int64_t time_of(const std::vector<Range>& lanes) const {
    const auto clock = store_.composition().clock();
    std::int64_t time = no_time;
    for (const Range run : clock ? lanes : std::vector<Range>()) {
      const auto* times = store_.column<std::int64_t>(clock.value_or(0));
      time = std::max(time, *std::max_element(times + run.begin, times + run.end));
    }
    return time;
  }

  bool goes_on(const std::vector<Range>& lanes, Attendance attendance) const {
    return attendance == Attendance::waits || (attendance == Attendance::does_not_wait &&
                                               env_can_pass(store_.composition(), time_of(lanes)));
  }

  void act_unattended(Range run) {
    const Composition& composition = store_.composition();
    const auto is_action = [&](InstanceId id) {
      return id != no_id && composition.instances[id]->entry.kind == ENVRACK_KIND_ACTION;
    };
    std::vector<SignalId> silenced;
    for (const InstanceId id : composition.plan.movers) {
      for (const Port& port : composition.instances[id]->ports) {
        const SignalInfo& signal = composition.signals[port.signal];
        if (!is_action(id) && is_action(signal.owner) && signal.view_of == no_id) {
          silenced.push_back(port.signal);
        }
      }
    }
    store_.zero(composition.plan.pending, run);
    store_.zero(silenced, run);
    for (const Plan::Call& call : std::span(composition.plan.pass).first(composition.plan.acts)) {
      if (is_action(call.instance)) continue;
      worker_.play(store_, call.instance, store_.addresses(), {&run, 1}, call.stage, call.function);
      store_.zero(silenced, run);  // A gate may have added to them, and it was not running either.
    }
  }

  void wait(const std::vector<Range>& lanes) {
    const std::int64_t time = time_of(lanes);
    if (!store_.composition().clock() || !leader_of(store_.composition()).source) {
      take_up_rows(store_, leader_of(store_.composition()), time, 0, listeners_);
      return;
    }
    while (!env_can_pass(store_.composition(), time)) {
      const Leader leader = leader_of(store_.composition());
      if (!leader.source) return;
      if (listeners_.cancelled && listeners_.cancelled()) {
        throw Interrupted("interrupted while waiting for " + leader.source->label());
      }
      if (take_up_rows(store_, leader, time, kit::second, listeners_)) continue;
      idle(lanes);
      // A source that returns at once must not make the rack spin.
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
  }

  /// Lets the env end the episodes that the rows which have come leave no room for.
  std::vector<Range> still_playing(const std::vector<Range>& lanes) {
    const InstanceId env = store_.composition().plan.movers.front();
    idle(env, lanes);
    const auto plays = [&](std::size_t lane) {
      return store_.column<std::uint8_t>(own::terminated)[lane] == 0 &&
             store_.column<std::uint8_t>(own::truncated)[lane] == 0;
    };
    std::vector<Range> playing;
    for (const Range run : lanes) {
      pipeline().note_endings(env, run);
      for_each_run(run, plays, [&](Range part) { playing.push_back(part); });
    }
    return playing;
  }

  void idle(InstanceId id, const std::vector<Range>& lanes) {
    const Instance& instance = *store_.composition().instances[id];
    const auto* calls = instance.extension<envrack_ext_live>(ENVRACK_EXT_LIVE);
    if (calls == nullptr || calls->idle == nullptr) return;
    if (instance.is_source() || lanes.empty()) return;
    worker_.play(store_, id, store_.addresses(), lanes, Stage::idle, calls->idle);
  }

  LaneStore& store_;
  Worker& worker_;
  const Listeners& listeners_;
};

}  // namespace

void catch_up(LaneStore& store, const Listeners& listeners, std::int64_t time) {
  take_up_rows(store, leader_of(store.composition()), time, 0, listeners);
}

CompositionPtr with_rows_of(const Composition& present, const CompositionPtr& next) {
  Feed::Tables grown;
  for (const auto& source : next->instances) {
    if (!source->feed || std::ranges::count(present.instances, source) == 0) continue;
    for (const auto& [name, published] : source->tables) {
      if (next->tables.at(name) != present.tables.at(name)) grown[name] = present.tables.at(name);
    }
  }
  if (grown.empty()) return next;
  return Composer::compose_grown(*next, grown);
}

void move_live(LaneStore& store, Worker& worker, const std::vector<Range>& running,
               const Listeners& listeners, Attendance attendance) {
  LiveStep(store, worker, listeners).move(running, attendance);
}

void idle_live(LaneStore& store, Worker& worker, const std::vector<Range>& running,
               const Listeners& listeners) {
  LiveStep(store, worker, listeners).idle(running);
}

}  // namespace envrack::host
