#include "runtime/live/persistence.hpp"

#include <algorithm>
#include <cstring>
#include <set>
#include <utility>

#include <envrack/ext/persist.h>
#include <envrack/kit/time.hpp>

#include "core/error.hpp"
#include "runtime/columns/longer_table.hpp"
#include "runtime/rack.hpp"
#include "runtime/step/pipeline.hpp"

namespace envrack::host {
namespace {

using kit::concat;
using kit::format_time;

constexpr Range the_lane{0, 1};
constexpr const char* or_afresh = ", or give another path to start afresh";

void require_for_persist(bool holds, const std::string& why) {
  if (!holds) throw InputError("persist: " + why);
}

void require_keepable(const Composition& composition) {
  for (const auto& instance : composition.instances) {
    require_for_persist(
        !instance->is_external(),
        instance->label() + " acts on the world outside, and keeps its own state; remove this");
    require_for_persist(can_save_objects(*instance), instance->label() + " cannot save its state");
  }
  for (const SignalId action : composition.actions) {
    require_for_persist(
        composition.instances[composition.signals[action].owner]->entry.kind == ENVRACK_KIND_ACTION,
        "this env takes its actions itself, so no row can be played without one");
  }
}

/// Refuses a rack that cannot be kept.
std::vector<std::string> live_tables_of_env(const Composition& composition, std::size_t lanes) {
  require_keepable(composition);
  const Instance& env = composition.env();
  std::vector<std::string> names;
  for (const auto* tables : {&env.tables_read, &env.tables}) {
    for (const auto& [name, table] : *tables) {
      if (is_open(*table)) names.push_back(name);
    }
  }
  require_for_persist(
      !names.empty() && composition.clock(),
      "the env does not play on live data; remove this, and use a checkpoint if you need one");
  require_for_persist(lanes == 1, "it keeps one lane, so use one");
  return names;
}

std::map<std::string, std::string> lasting_constants(const Composition& composition) {
  constexpr std::string_view prefix = ENVRACK_PERSIST_SAME_PREFIX;
  std::map<std::string, std::string> found;
  for (const auto& [name, value] : composition.constants) {
    if (name.starts_with(prefix)) found[name.substr(prefix.size())] = value->json();
  }
  return found;
}

std::vector<std::string> staged_action(const LaneStore& store) {
  std::vector<std::string> parts;
  for (const SignalId id : store.composition().actions) {
    parts.emplace_back(reinterpret_cast<const char*>(store.staged(id)),
                       store.composition().signals[id].bytes);
  }
  return parts;
}

}  // namespace

Persistence::Persistence(Rack& rack)
    : rack_(rack),
      tables_(live_tables_of_env(rack.composition(), rack.lanes())),
      file_(rack.composition().contents.persist) {}

void Persistence::require_fit(const Composition& next) const {
  require_keepable(next);
  for (const std::string& name : tables_) {
    if (!next.tables.contains(name))
      file_.refuse(concat("a swap cannot drop the table '", name, "'"));
  }
}

bool Persistence::resume() {
  sent_.clear();
  std::optional<PersistedState> kept = file_.read();
  if (!kept) return false;
  const Listeners& listeners = rack_.options().listeners;
  catch_up(*rack_.store_, listeners, kept->time);
  catch_up(*rack_.store_, listeners);
  require_same_data(*kept);
  try {
    rack_.resume_from(kept->snapshot);
  } catch (const InputError& error) {
    file_.refuse(error.what() + std::string(or_afresh));
  }
  try {
    sent_ = std::move(kept->action);
    rack_.store_->column<std::int64_t>(own::episode)[0] = 0;  // Each process counts its own.
    rack_.notify(concat(file_.name(), ": going on from ", format_time(kept->time)));
    play_missed_rows();
    // The reset that follows then begins the first.
    if (rack_.status(0) == LaneStatus::ended)
      rack_.store_->column<std::int64_t>(own::episode)[0] = -1;
    settle();
  } catch (...) {
    rack_.store_->status()[0] = LaneStatus::idle;
    throw;
  }
  return rack_.status(0) == LaneStatus::running;
}

void Persistence::require_same_data(const PersistedState& kept) const {
  const Composition& composition = rack_.composition();
  for (const auto& [name, value] : lasting_constants(composition)) {
    if (!kept.constants.contains(name) || kept.constants.at(name) == value) continue;
    file_.refuse(concat("it was begun with the ", name, " ", kept.constants.at(name), ", not ",
                        value, "; put that back", or_afresh));
  }
  for (const auto& [name, then] : kept.bookmarks) {
    if (then.hashes.empty() || std::ranges::count(tables_, name) == 0) continue;
    const Bookmark now = Bookmark::in(*composition.tables.at(name), kept.time);
    if (!now.hashes.contains(then.hashes.rbegin()->first)) {
      file_.refuse(concat("it stands at ", format_time(kept.time), ", and the table '", name,
                          "' has no row for then; give the source a history that reaches it",
                          or_afresh));
    }
    // A source may have revised a row or two. Other data has none in common.
    if (std::ranges::none_of(then.hashes, [&](const auto& row) {
          return now.hashes.contains(row.first) && now.hashes.at(row.first) == row.second;
        })) {
      file_.refuse(concat("it was made on other data than the table '", name,
                          "' holds; put that source back", or_afresh));
    }
    if (now.rows != then.rows && !composition.constants.contains(ENVRACK_PERSIST_FINDS_ROW)) {
      file_.refuse(concat("the table '", name, "' no longer starts where it did, and this env ",
                          "cannot find its place again; start the source's history at a date"));
    }
  }
}

void Persistence::play_missed_rows() {
  time_before_reset_.reset();
  if (rack_.status(0) == LaneStatus::idle) return;
  bool ended = rack_.status(0) == LaneStatus::ended;
  std::size_t missed = 0;
  std::set<std::string> endings;
  for (bool moves = true; moves && has_later_row();) {
    const std::int64_t before = time();
    const bool decided = !sent_.empty();
    if (decided) stage_sent_action();
    play_on_hand(decided ? Attendance::does_not_wait : Attendance::unattended);
    moves = time() != before;
    missed += moves && !decided ? 1 : 0;
    ended = ended || rack_.status(0) == LaneStatus::ended;
    for (const std::string& reason : rack_.end_reasons(0)) endings.insert(reason);
  }
  if (ended) rack_.store_->status()[0] = LaneStatus::ended;
  if (missed > 0) {
    rack_.notify(concat("persist: ", missed, missed == 1 ? " row" : " rows", " up to ",
                        format_time(time()), " came with nobody to decide, and had no action"));
  }
  if (!endings.empty()) {
    rack_.notify("persist: meanwhile the episode ended: " +
                 kit::join(std::vector<std::string>(endings.begin(), endings.end())));
  }
  time_before_reset_ = time();
}

void Persistence::play_on_hand(Attendance attendance) {
  LaneStore& store = *rack_.store_;
  const Listeners& listeners = rack_.options().listeners;
  if (listeners.cancelled && listeners.cancelled()) throw Interrupted("interrupted");
  store.zero({own::terminated, own::truncated}, the_lane);
  if (attendance == Attendance::unattended) {  // Whatever shows the last action goes on doing so.
    for (const SignalId id : store.composition().actions) {
      store.copy(id, store.column(id), store.staged(id), the_lane);
    }
  }
  rack_.takes_turns();
  rack_.on_caller([&](Worker& worker) {
    move_live(store, worker, {the_lane}, listeners, attendance);
    Pipeline pipeline(store, worker);
    for (const InstanceId id : store.composition().plan.watchers) {
      pipeline.step_watcher(id, {&the_lane, 1});
    }
    pipeline.finish_step(the_lane);
    idle_live(store, worker, {the_lane}, listeners);
  });
}

void Persistence::finish_reset() {
  const Composition& composition = rack_.composition();
  if (time_before_reset_.value_or(time()) != time() || has_later_row()) {
    const bool grows = std::ranges::all_of(
        tables_, [&](const std::string& name) { return is_open(*composition.tables.at(name)); });
    file_.refuse(concat("an episode would start at ", format_time(time()), ", in the past; ",
                        grows ? "let the env start on the newest row, and give it no end"
                              : "the live data has ended"));
  }
  settle();
}

void Persistence::begin_step() {
  attendance_ = Attendance::waits;
  if (!sent_.empty()) {
    const bool differs = staged_action(*rack_.store_) != sent_;
    stage_sent_action();
    if (differs) {
      rack_.notify(concat("persist: an action had been sent at ", format_time(time()),
                          " before the restart, so it stands and this one is dropped"));
    }
    return;
  }
  // A prompt decision costs no request to the source.
  if (std::chrono::system_clock::now() - shown_at_ > std::chrono::seconds(10)) {
    catch_up(*rack_.store_, rack_.options().listeners);
  }
  if (!has_later_row()) return save(staged_action(*rack_.store_));
  attendance_ = Attendance::unattended;
  rack_.notify(concat("persist: the action of ", format_time(time()),
                      " is dropped, since the next row has already come"));
}

void Persistence::stage_sent_action() {
  const std::vector<std::string> parts = std::exchange(sent_, {});
  const Composition& composition = rack_.composition();
  for (std::size_t index = 0; index < composition.actions.size(); ++index) {
    const SignalId id = composition.actions[index];
    if (index >= parts.size() || parts[index].size() != composition.signals[id].bytes) {
      file_.refuse(concat("its action has another form; put the action back", or_afresh));
    }
    std::memcpy(rack_.store_->staged(id), parts[index].data(), parts[index].size());
  }
  rack_.on_caller([this](Worker& /*worker*/) { rack_.validate_actions({}); });
}

void Persistence::settle() {
  save(sent_);
  shown_at_ = std::chrono::system_clock::now();
}

void Persistence::save(const std::vector<std::string>& action) const {
  if (rack_.status(0) == LaneStatus::idle) return;
  const Composition& composition = rack_.composition();
  PersistedState state{time(), {}, lasting_constants(composition), rack_.save_lanes(false), action};
  for (const std::string& name : tables_) {
    state.bookmarks[name] = Bookmark::in(*composition.tables.at(name), state.time);
  }
  file_.write(state);
}

bool Persistence::has_later_row() const {
  return std::ranges::all_of(tables_, [this](const std::string& name) {
    const envrack_table& table = rack_.composition().tables.at(name)->view();
    return table.rows > 0 && table.known_at[table.rows - 1] > time();
  });
}

std::int64_t Persistence::time() const {
  return rack_.column<std::int64_t>(rack_.composition().clock().value_or(0))[0];
}

}  // namespace envrack::host
