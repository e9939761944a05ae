// The checks that look at one run by itself.
#include <algorithm>
#include <cfenv>
#include <cmath>
#include <cstdio>
#include <limits>

#include "check/checker/checks.hpp"
#include "check/checker/random_player.hpp"
#include "core/error.hpp"
#include "core/hash.hpp"
#include "runtime/columns/values.hpp"

namespace envrack::host {
namespace {

using kit::concat;

std::string rounded(double value) {
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), "%.4g", value);
  return text.data();
}

void require_bounds(RandomPlayer& player) {
  const Rack& rack = player.rack();
  const std::vector<SignalInfo>& signals = rack.composition().signals;
  for (SignalId id = 0; id < signals.size(); ++id) {
    const SignalInfo& signal = signals[id];
    if (!signal.is_public() || signal.has(ENVRACK_SIGNAL_ACTION | ENVRACK_SIGNAL_SETTING)) continue;
    const void* values = player.values(id);
    const std::size_t bad = first_out_of_bounds(signal, values, 0, rack.lanes() * signal.count);
    if (bad == no_id) continue;
    std::string value;
    append_element(value, signal.type, values, bad);
    throw Failure(concat("at step ", rack.column<std::int64_t>(own::step)[bad / signal.count], ", ",
                         rack.composition().signal_in_words(id), " holds ", value,
                         signal.count > 1 ? concat(" in element ", bad % signal.count) : "",
                         ", but is declared as ", allowed_values(signal)));
  }
}

void record_step(Survey& survey, const Rack& rack) {
  ++survey.steps;
  for (std::size_t lane = 0; lane < rack.lanes(); ++lane) {
    const std::int64_t step = rack.column<std::int64_t>(own::step)[lane];
    if (step == 0) continue;
    for (auto& [id, values] : survey.rewards) values.add(rack.column<double>(id)[lane]);
    if (rack.status(lane) != LaneStatus::ended) continue;
    survey.lengths.add(static_cast<double>(step));
    for (const std::string& reason : rack.end_reasons(lane)) ++survey.end_reasons[reason];
  }
}

/// Enough to walk through all the data.
std::size_t step_limit(const Composition& composition) {
  std::size_t rows = 0;
  for (const auto& table : composition.tables) {
    rows = std::max<std::size_t>(rows, table.second->view().rows);
  }
  return 100'000 + rows;
}

/// By signal, a hash of each column that holds state.
Digest state_of(const Rack& rack) {
  Digest state(rack.composition().signals.size());
  for (const SignalId id : rack.composition().plan.stored) {
    const std::size_t size = rack.composition().signals[id].bytes * rack.lanes();
    state[id] = hash_bytes({rack.column<char>(id), size});
  }
  return state;
}

}  // namespace

Verdict check_outputs(CheckContext& context) {
  Survey& survey = context.survey;
  survey.rewards[own::reward] = {};
  for (const Plan::Term& term : context.composition->plan.terms) survey.rewards[term.signal] = {};
  RandomPlayer player(context.composition, context.lanes());
  require_bounds(player);
  const Deadline time;
  const std::size_t limit = step_limit(*context.composition);
  const std::size_t least = context.heavy() ? context.steps() : 5 * context.steps();
  while (survey.steps < least ||
         (survey.lengths.count() < context.lanes() && survey.steps < limit)) {
    player.step();
    require_bounds(player);
    record_step(survey, player.rack());
    survey.out_of_time = time.passed();
    if (survey.out_of_time) break;
  }
  return {Status::ok, concat("finite, and within shapes and bounds, over ", survey.steps,
                             " random steps of ", context.lanes(), " lanes")};
}

Verdict check_episodes(CheckContext& context) {
  const Survey& survey = context.survey;
  const Distribution& lengths = survey.lengths;
  if (lengths.count() == 0 && survey.out_of_time) {
    return {Status::skipped, concat("none ended in the ", survey.steps,
                                    " steps that there was time for; shorten them with --set")};
  }
  if (lengths.count() == 0) {
    return {Status::failed, concat("none ended in ", survey.steps,
                                   " steps; raise a signal that terminates or truncates")};
  }
  std::vector<std::string> reasons;
  for (const auto& [reason, count] : survey.end_reasons)
    reasons.push_back(concat(reason, " ", count));
  return {Status::ok, concat(lengths.count(), " ended, after ", lengths.lowest(), " to ",
                             lengths.highest(), " steps (", kit::join(reasons), ")")};
}

Verdict check_rewards(CheckContext& context) {
  const Distribution& sum = context.survey.rewards.at(own::reward);
  Verdict verdict{Status::ok,
                  concat("mean ", rounded(sum.mean()), ", deviation ", rounded(sum.deviation()),
                         ", from ", rounded(sum.lowest()), " to ", rounded(sum.highest()))};
  // Terms come before their sum, so that the one at fault is named.
  for (auto at = context.survey.rewards.rbegin(); at != context.survey.rewards.rend(); ++at) {
    const auto& [id, values] = *at;
    const std::string name = context.composition->signal_in_words(id);
    const double largest = std::max(-values.lowest(), values.highest());
    if (largest > std::numeric_limits<float>::max()) {
      return {Status::failed,
              concat(name, " reaches ", rounded(largest),
                     " in size, which is infinite as a trainer's float32; scale or cap it")};
    }
    if (values.lowest() == values.highest() && verdict.status == Status::ok) {
      verdict = {Status::warning, concat(verdict.detail, "; ", name, " was always ",
                                         rounded(values.lowest()), " under random actions")};
    }
  }
  return verdict;
}

Verdict check_float_mode(CheckContext& /*context*/) {
  if (std::fegetround() != FE_TONEAREST) {
    return {Status::failed, "a plugin changed the rounding mode; put it back before returning"};
  }
  const volatile double smallest = std::numeric_limits<double>::min();
  const volatile double subnormal = smallest / 2;
  if (subnormal * 2 != smallest) {
    return {Status::failed,
            "a plugin made this process flush tiny numbers to zero; build it without -ffast-math"};
  }
  return {Status::ok, "rounding and subnormal numbers are as they were"};
}

Verdict check_observe(CheckContext& context) {
  const Composition& composition = *context.composition;
  if (composition.signals_with(ENVRACK_SIGNAL_DERIVED).empty()) {
    return {Status::skipped, "no component has a derived signal"};
  }
  RandomPlayer player(context.composition, context.lanes());
  for (std::size_t step = 0; step < context.steps(); ++step, player.step()) {
    const Digest before = state_of(player.rack());
    player.observe(0);
    const std::vector<Recording> first = player.play(0);
    const Digest after = state_of(player.rack());
    if (before != after) {
      const auto id =
          std::mismatch(before.begin(), before.end(), after.begin()).first - before.begin();
      return {Status::failed, concat("observing changed ", composition.signal_in_words(id),
                                     "; change state only in `reset` and `step`")};
    }
    player.observe(1);
    const std::string found = difference(composition, first, player.play(0));
    if (found.empty()) continue;
    return {Status::failed, concat("observed again into another buffer, ", found,
                                   "; write every element, and from state alone")};
  }
  return {Status::ok, "it fills every element, repeats itself and changes no state"};
}

}  // namespace envrack::host
