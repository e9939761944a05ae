#include "cli/run/runner.hpp"

#include <algorithm>
#include <thread>
#include <utility>

#include <nlohmann/json.hpp>

#include "cli/run/checkpoint.hpp"
#include "cli/text_layout.hpp"
#include "core/error.hpp"
#include "core/interrupt.hpp"

namespace envrack::host::cli {

using kit::concat;

namespace {

void refuse_positions(const PlannedSwap& swap) {
  for (const Edit& edit : swap.edits) {
    const KeyPath steps = edit.steps();
    if (steps.size() < 2 || steps[0] != "reward" ||
        steps[1].find_first_not_of("0123456789") != std::string::npos)
      continue;
    throw InputError(
        edit.path +
        ": a term has given way, so this position may hold another; pick terms by name");
  }
}

}  // namespace

void to_json(Json& json, const UndoneSwap& undone) {
  json = {{"step", undone.step}, {"id", undone.id}, {"error", undone.error}};
}

void from_json(const Json& json, UndoneSwap& undone) {
  json.at("step").get_to(undone.step);
  json.at("id").get_to(undone.id);
  json.at("error").get_to(undone.error);
}

Runner::Runner(const RunPlan& plan, const RunnerOptions& options, Rack& rack, ActionSource& policy,
               Recorder& recorder)
    : plan_(plan),
      options_(options),
      rack_(rack),
      policy_(policy),
      recorder_(recorder),
      last_step_(std::min<std::uint64_t>(plan.steps, policy.length().value_or(UINT64_MAX))),
      playing_(rack.lanes(), 1),
      ended_(rack.lanes()),
      lanes_playing_(rack.lanes()) {
  if (options.watch) {
    watcher_.emplace(rack.composition());
    log_info("watching the manifest and its libraries");
  }
  want_outputs();
}

void Runner::want_outputs() {
  outputs_.clear();
  for (const SignalId id : recorder_.signals()) outputs_.push_back({id});
  for (const SignalId id : EpisodeStatistics::signals_in(rack_.composition()))
    outputs_.push_back({id});
}

void Runner::resume(const RunResult& so_far) {
  resumed_ = true;
  result_ = so_far;
  policy_.skip(so_far.steps);
  // A lane with episodes left is reset in the step that ends one.
  for (std::size_t lane = 0; lane < rack_.lanes(); ++lane) {
    if (rack_.status(lane) != LaneStatus::ended) continue;
    playing_[lane] = 0;
    --lanes_playing_;
  }
  rack_.observe(outputs_);
}

void Runner::play() {
  if (!resumed_) {
    rack_.reset({}, {}, outputs_);
    recorder_.lanes_moved({});
  }
  while (lanes_playing_ > 0 && result_.steps < last_step_) {
    wait_for_turn();
    result_.interrupted = interrupted();
    if (options_.checkpoints != nullptr) write_checkpoint();
    if (result_.interrupted) break;
    make_planned_swaps();
    step();
    if (bar_.due()) show_progress();
  }
  for (std::size_t lane = 0; lane < rack_.lanes(); ++lane) {
    const bool has_begun = rack_.column<std::int64_t>(own::step)[lane] > 0;
    if (rack_.status(lane) == LaneStatus::running && has_begun) close_episode(lane);
  }
  if (next_swap_ < plan_.swaps.size()) {
    log_warning(concat("the run ended after ", result_.steps, " steps, before the swap at step ",
                       plan_.swaps[next_swap_].step));
  }
  count_time();
}

void Runner::write_checkpoint() {
  if (!result_.interrupted && !options_.checkpoints->is_due(result_.steps)) return;
  count_time();
  options_.checkpoints->write(rack_, recorder_, result_, next_swap_);
}

void Runner::count_time() {
  const Clock::time_point before = std::exchange(counted_, Clock::now());
  result_.seconds += std::chrono::duration<double>(counted_ - before).count();
}

void Runner::step() {
  const Mask playing = lanes_playing_ == rack_.lanes() ? Mask() : Mask(playing_);
  policy_.choose(rack_);
  note_reverts();
  try {
    rack_.step(playing, {.current = outputs_});
  } catch (const Error&) {
    record_reverts();
    throw;
  }
  note_reverts();
  recorder_.lanes_moved(playing);
  ++result_.steps;
  result_.lane_steps += lanes_playing_;

  bool any_ended = false;
  for (std::size_t lane = 0; lane < rack_.lanes(); ++lane) {
    ended_[lane] = 0;
    if (playing_[lane] == 0 || rack_.status(lane) != LaneStatus::ended) continue;
    close_episode(lane);
    const auto played =
        static_cast<std::uint64_t>(rack_.column<std::int64_t>(own::episode)[lane]) + 1;
    if (played == plan_.episodes) {
      playing_[lane] = 0;
      --lanes_playing_;
    } else {
      ended_[lane] = 1;
      any_ended = true;
    }
  }
  if (!any_ended || (result_.steps == last_step_ && !plan_.cut_short)) return;
  rack_.reset(ended_, {}, outputs_);
  note_reverts();
  recorder_.lanes_moved(ended_);
}

void Runner::close_episode(std::size_t lane) {
  result_.statistics.add(rack_, lane);
  recorder_.episode_over(lane);
}

void Runner::wait_for_turn() {
  take_up_changes();
  if (options_.pace.count() == 0) return;
  // Short naps, so that Ctrl-C and edits are noticed during a long wait.
  while (Clock::now() < next_turn_ && !interrupted()) {
    std::this_thread::sleep_until(
        std::min(next_turn_, Clock::now() + std::chrono::milliseconds(50)));
    take_up_changes();
  }
  next_turn_ = Clock::now() + options_.pace;
}

void Runner::make_planned_swaps() {
  while (next_swap_ < plan_.swaps.size() && plan_.swaps[next_swap_].step <= result_.steps) {
    const CompositionPtr before = rack_.shared_composition();
    const PlannedSwap& swap = plan_.swaps[next_swap_++];
    SwapReport report;
    try {
      if (terms_moved_ && options_.replay == nullptr) refuse_positions(swap);
      const CompositionPtr next =
          recompose(*before, swap.applied_to(before->manifest), before->options);
      if (options_.replay != nullptr) options_.replay->verify(*next, next_swap_);
      report = rack_.swap(next, options_.swap);
    } catch (const InputError& error) {
      // It was rehearsed, but may build on a swap that has been undone since.
      if (result_.reverts.empty()) throw;
      warn_not_swapped(error);
      continue;
    }
    note_swap(*before, report);
  }
}

void Runner::take_up_changes() {
  if (!watcher_ || !watcher_->changed(rack_.composition())) return;
  const CompositionPtr before = rack_.shared_composition();
  SwapReport report;
  try {
    report = rack_.reload(options_.swap);
  } catch (const Error& error) {
    return warn_not_swapped(error);
  }
  note_swap(*before, report);
}

void Runner::warn_not_swapped(const Error& error) const {
  log_warning(concat("step ", result_.steps,
                     ": not swapped, and the run goes on as it was: ", error.what()));
}

void Runner::note_swap(const Composition& before, const SwapReport& report) {
  ++result_.swaps;
  recorder_.swapped(result_.steps, before);
  want_outputs();
  rack_.observe(outputs_);
  note_reverts();
  std::vector<std::string> parts;
  for (const auto& [verb, places] :
       {std::pair{"started ", &report.started}, std::pair{"reloaded ", &report.reloaded},
        std::pair{"migrated ", &report.migrated}, std::pair{"removed ", &report.removed}}) {
    if (!places->empty()) parts.push_back(verb + kit::join(*places));
  }
  log_info(concat("step ", result_.steps, ": swapped: ",
                  parts.empty() ? "all state carried over" : kit::join(parts, "; ")));
  if (plan_.policy != of_manifest && std::ranges::count(report.started, "policy") > 0) {
    log_warning("policy: this run did not begin with the manifest's, and so does not play it");
  }
  const std::vector<std::string> known = before.notices();
  for (const std::string& notice : rack_.composition().notices()) {
    if (std::find(known.begin(), known.end(), notice) == known.end()) log_info(notice);
  }
}

void Runner::note_reverts() {
  while (rack_.has_reverted()) {
    record_reverts();
    want_outputs();
    rack_.observe(outputs_);
  }
}

void Runner::record_reverts() {
  const std::vector<Revert> reverts = rack_.take_reverts();
  if (reverts.empty()) return;
  Json causes = Json::array();
  for (const Revert& revert : reverts) {
    result_.reverts.push_back({result_.steps, revert.id, revert.error});
    causes.push_back({{"id", revert.id}, {"error", revert.error}});
    terms_moved_ =
        terms_moved_ || revert.before->plan.terms.size() != revert.after->plan.terms.size();
  }
  recorder_.swapped(result_.steps, *reverts.front().before, &causes);
}

void Runner::show_progress() {
  const auto episodes = static_cast<double>(result_.statistics.episodes);
  const double wanted = static_cast<double>(plan_.episodes) * static_cast<double>(rack_.lanes());
  const double share = std::max(
      episodes / wanted, static_cast<double>(result_.steps) / static_cast<double>(last_step_));
  bar_.draw(share, concat(format_number(episodes), " episodes, ",
                          format_number(static_cast<double>(result_.lane_steps)), " steps, reward ",
                          format_number(rack_.column<double>(own::reward)[0])));
}

}  // namespace envrack::host::cli
