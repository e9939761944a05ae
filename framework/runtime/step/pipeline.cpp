#include "runtime/step/pipeline.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "runtime/columns/values.hpp"
#include "runtime/step/runs.hpp"

namespace envrack::host {

using kit::concat;

void Pipeline::reset(Range range) {
  reset_movers(range);
  for (const InstanceId id : plan_.watchers) reset_instance(id, {&range, 1});
  finish_reset(range);
}

void Pipeline::begin_reset(Range range) {
  store_.zero(carries_over(range) ? plan_.cleared_if_persisting : plan_.cleared, range);
  for (const SignalId id : store_.settings()) {
    store_.copy(id, store_.staged(id), store_.column(id), range);
  }
  auto* episode = store_.column<std::int64_t>(own::episode);
  for (std::size_t i = range.begin; i < range.end; ++i) ++episode[i];
}

void Pipeline::reset_movers(Range range) {
  begin_reset(range);
  for (const InstanceId id : plan_.movers) {
    if (id == plan_.movers.front() || !carries_over(range)) {
      reset_instance(id, {&range, 1});
    } else {
      fill_views(plan_.duties[id].initial_views, range);
      fill_views(plan_.duties[id].previous_views, range);
    }
  }
  // An env's observation may draw on those that were reset after it.
  refresh_movers(range);
}

void Pipeline::finish_reset(Range range) {
  std::fill(store_.status() + range.begin, store_.status() + range.end, LaneStatus::running);
}

void Pipeline::reset_instance(InstanceId id, Runs runs) {
  call(id, Stage::reset, instance(id).calls().reset, runs);
  for (const Range range : runs) {
    if (instance(id).is_watcher()) refresh(id, range);
    fill_views(plan_.duties[id].initial_views, range);
    fill_views(plan_.duties[id].previous_views, range);
  }
}

void Pipeline::refresh_movers(Range range) {
  for (const InstanceId id : plan_.movers) refresh(id, range);
}

void Pipeline::refresh(InstanceId id, Range range) {
  const Plan::Duties& duties = plan_.duties[id];
  for (const SignalId signal : duties.scanned_state) {
    require_finite(signal, store_.column(signal), range);
  }
  if (duties.is_read) observe_into(id, nullptr, range);
}

std::size_t Pipeline::first_bad_element(SignalId action, Range range) const {
  const SignalInfo& signal = store_.composition().signals[action];
  return first_out_of_bounds(signal, store_.staged(action), range.begin * signal.count,
                             range.end * signal.count);
}

bool Pipeline::accepts_all(Range range) const {
  const std::vector<SignalId>& actions = store_.composition().actions;
  return plan_.validators.empty() && std::all_of(actions.begin(), actions.end(), [&](SignalId id) {
           return first_bad_element(id, range) == no_id;
         });
}

void Pipeline::validate(Range range) {
  for (const SignalId id : store_.composition().actions) {
    const SignalInfo& action = store_.composition().signals[id];
    const std::size_t bad = first_bad_element(id, range);
    if (bad == no_id) continue;
    std::string value;
    append_element(value, action.type, store_.staged(id), bad);
    throw ActionError(concat(action.element_name(bad % action.count), " of lane ",
                             bad / action.count, " is ", value, "; give ", allowed_values(action)));
  }
  try {
    for (const Plan::Call& validator : plan_.validators) {
      worker_.play(store_, validator.instance, store_.proposed_addresses(), {&range, 1},
                   validator.stage, validator.function);
    }
  } catch (const InputError& refusal) {
    throw ActionError(refusal.what());
  }
}

void Pipeline::step(Range range) {
  move(range);
  for (const InstanceId id : plan_.watchers) step_watcher(id, {&range, 1});
  finish_step(range);
}

void Pipeline::move(Range range) {
  begin_step(range);
  run_pass(range);
  if (!plan_.pending.empty()) run_pending_passes(range);
  refresh_movers(range);
}

void Pipeline::begin_step(Range range) {
  fill_views(plan_.previous_views, range);
  for (const SignalId id : store_.composition().actions) {
    store_.copy(id, store_.staged(id), store_.column(id), range);
  }
  store_.zero(plan_.zeroed_each_step, range);
  auto* step = store_.column<std::int64_t>(own::step);
  for_each_lane(range, [=](std::size_t i) { ++step[i]; });
}

void Pipeline::step_watcher(InstanceId id, Runs runs) {
  call(id, Stage::step, instance(id).calls().step, runs);
  for (const Range range : runs) {
    note_endings(id, range);
    refresh(id, range);
  }
}

void Pipeline::require_finite_term(InstanceId id, Runs runs) const {
  for (const Plan::Term& term : plan_.terms) {
    if (store_.composition().signals[term.signal].owner != id) continue;
    for (const Range range : runs) require_finite(term.signal, store_.column(term.signal), range);
  }
}

void Pipeline::finish_step(Range range) {
  add_up_rewards(range);

  const auto* terminated = store_.column<std::uint8_t>(own::terminated);
  const auto* truncated = store_.column<std::uint8_t>(own::truncated);
  LaneStatus* status = store_.status();
  const auto* reward = store_.column<double>(own::reward);
  auto* total = store_.column<double>(own::episode_return);
  for_each_lane(range, [=](std::size_t i) {
    total[i] += reward[i];
    status[i] = (terminated[i] | truncated[i]) != 0 ? LaneStatus::ended : LaneStatus::running;
  });
}

void Pipeline::run_pass(Range range) {
  begin_pass(range);
  finish_pass(range);
}

void Pipeline::begin_pass(Range range) {
  store_.zero(plan_.pending, range);
  for (const Plan::Call& next : std::span(plan_.pass).first(plan_.acts)) {
    call(next.instance, next.stage, next.function, {&range, 1});
  }
}

void Pipeline::finish_pass(Range range) {
  for (const Plan::Call& next : std::span(plan_.pass).subspan(plan_.acts)) {
    call(next.instance, next.stage, next.function, {&range, 1});
  }
  for (const InstanceId id : plan_.movers) note_endings(id, range);
}

bool Pipeline::is_pending(std::size_t lane) const {
  const auto raised = [&](SignalId id) { return store_.column<std::uint8_t>(id)[lane] != 0; };
  return std::any_of(plan_.pending.begin(), plan_.pending.end(), raised) &&
         !raised(own::terminated) && !raised(own::truncated);
}

void Pipeline::run_pending_passes(Range range) {
  const auto goes_on = [this](std::size_t lane) { return is_pending(lane); };
  for (std::uint32_t pass = 1; pass < store_.composition().passes && range.begin < range.end;
       ++pass) {
    if (pass % 4096 == 0 && worker_.cancelled()) {
      worker_.set_pass(0);
      throw Interrupted("interrupted");
    }
    worker_.set_pass(pass);
    Range active{range.end, range.begin};
    for_each_run(range, goes_on, [&](Range run) {
      run_pass(run);
      active = {std::min(active.begin, run.begin), run.end};
    });
    range = active;
  }
  worker_.set_pass(0);
}

void Pipeline::note_endings(InstanceId id, Range range) const {
  for (const SignalId ending : plan_.duties[id].endings) {
    const bool terminates = store_.composition().signals[ending].has(ENVRACK_SIGNAL_TERMINATES);
    const auto* raised = store_.column<std::uint8_t>(ending);
    auto* ended = store_.column<std::uint8_t>(terminates ? own::terminated : own::truncated);
    for_each_lane(range, [=](std::size_t i) { ended[i] |= raised[i] != 0 ? 1 : 0; });
  }
}

void Pipeline::add_up_rewards(Range range) const {
  auto* reward = store_.column<double>(own::reward);
  std::fill(reward + range.begin, reward + range.end, 0.0);
  for (const Plan::Term& term : plan_.terms) {
    const auto* value = store_.column<double>(term.signal);
    const double weight = term.weight;
    for_each_lane(range, [=](std::size_t i) { reward[i] += weight * value[i]; });
  }
  // A term that is not finite makes the sum so, whatever its weight.
  if (first_not_finite(ENVRACK_F64, reward, range.begin, range.end) != no_id) {
    for (const Plan::Term& term : plan_.terms) {
      require_finite(term.signal, store_.column(term.signal), range);
    }
    require_finite(own::reward, reward, range);
  }
}

void Pipeline::fill_views(const std::vector<SignalId>& views, Range range) const {
  for (const SignalId id : views) {
    const SignalId viewed = store_.composition().signals[id].view_of;
    store_.copy(id, store_.column(viewed), store_.column(id), range);
  }
}

void Pipeline::copy_out(const LaneStore::Target& target, Range range) const {
  bool some_ended_only = false;
  for (const Output& output : target.copies) {
    some_ended_only = some_ended_only || output.ended_only;
    if (!output.ended_only)
      store_.copy(output.signal, store_.column(output.signal), output.data, range);
  }
  if (!some_ended_only) return;
  const auto copy_ended = [&](Range ended) {
    for (const Output& output : target.copies) {
      if (output.ended_only)
        store_.copy(output.signal, store_.column(output.signal), output.data, ended);
    }
  };
  split_by_status(store_, range, {}, skip, copy_ended);
}

void Pipeline::observe(const LaneStore::Target& target, Range range) {
  for (const InstanceId id : target.observers) observe_into(id, &target, range);
}

void Pipeline::observe_into(InstanceId id, const LaneStore::Target* target, Range range) {
  worker_.play(store_, id, target != nullptr ? target->addresses : store_.addresses(), {&range, 1},
               Stage::observe, instance(id).calls().observe);
  for (const SignalId signal : plan_.duties[id].derived) {
    if (store_.composition().signals[signal].has(ENVRACK_SIGNAL_FINITE)) continue;
    require_finite(signal, target != nullptr ? target->columns[signal] : store_.column(signal),
                   range);
  }
}

void Pipeline::require_finite(SignalId id, const void* values, Range range) const {
  const SignalInfo& signal = store_.composition().signals[id];
  const std::size_t from = range.begin * signal.count;
  const std::size_t to = range.end * signal.count;
  const bool scans_flags = signal.reported_above_one && !*signal.reported_above_one;
  const std::size_t bad = scans_flags ? first_out_of_bounds(signal, values, from, to)
                                      : first_not_finite(signal.type, values, from, to);
  if (bad == no_id) return;
  const std::size_t lane = bad / signal.count;
  std::string fault =
      concat(signal.owner == no_id ? "reward" : instance(signal.owner).label(), ", ",
             moment_of(lane, store_.column<std::int64_t>(own::episode)[lane],
                       store_.column<std::int64_t>(own::step)[lane]),
             ": ", signal.element_name(bad % signal.count), " is ");
  append_element(fault, signal.type, values, bad);
  if (!scans_flags) {
    throw Failure(fault + ", and must be finite; check its parameters and what it reads");
  }
  // No error, since the first release ran such plugins, and traces and flat rows have the number.
  if (signal.reported_above_one->exchange(true)) return;
  worker_.notices.push_back(
      fault +
      ", but a uint8_t with no bounds is a flag, and Python shows it as True; "
      "for an image or a count, declare it with low 0 and high 255");
}

const envrack_ext_lane_object* Pipeline::object_calls(InstanceId id) const {
  return instance(id).extension<envrack_ext_lane_object>(ENVRACK_EXT_LANE_OBJECT);
}

void Pipeline::open_objects(InstanceId id) {
  const auto* calls = object_calls(id);
  if (calls == nullptr) return;
  store_.objects[id] =
      std::make_shared<LaneObjects>(store_.shared_composition(), id, store_.lanes());
  for (std::size_t lane = 0; lane < store_.lanes(); ++lane) {
    worker_.call(store_, id, store_.addresses(), {lane, lane + 1}, calls->open);
  }
}

bool can_save_objects(const Instance& instance) {
  const auto* calls = instance.extension<envrack_ext_lane_object>(ENVRACK_EXT_LANE_OBJECT);
  return calls == nullptr || (calls->save != nullptr && calls->load != nullptr);
}

std::string Pipeline::save_object(InstanceId id, std::size_t lane) {
  std::string bytes;
  const envrack_sink sink = sink_into(bytes);
  if (const auto* calls = object_calls(id)) {
    worker_.call(store_, id, store_.addresses(), {lane, lane + 1},
                 [&](const void* model, const envrack_lanes* lanes) {
                   return calls->save(model, lanes, &sink);
                 });
  }
  return bytes;
}

void Pipeline::load_object(InstanceId id, std::size_t lane, std::string_view bytes) {
  if (const auto* calls = object_calls(id)) {
    worker_.call(store_, id, store_.addresses(), {lane, lane + 1},
                 [&](const void* model, const envrack_lanes* lanes) {
                   return calls->load(model, lanes, bytes.data(), bytes.size());
                 });
  }
}

}  // namespace envrack::host
